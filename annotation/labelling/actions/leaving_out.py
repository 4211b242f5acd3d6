"""Taking propositions out of the corpus, putting them back, and replacing them by new ones.

Nothing is deleted. The default managers of `Proposition`, `Link` and `Item` pass over what is left
out, and its items hold no label and no work. Callers hold the project's lock.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import NamedTuple

from django.db import transaction
from django.db.models import CharField, Count, Exists, F, Min, OuterRef, Q, Subquery, Value
from django.db.models.functions import Cast, Concat

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.corpus.models import Derivation, LeftOut, Link, Proposition, Split
from annotation.labelling.actions.items import ensure_items, outdate_counts, queue_blind, settle
from annotation.labelling.actions.leases import release
from annotation.labelling.adjudication.models import DisputeLease
from annotation.labelling.audits.actions import wake_audits
from annotation.labelling.models import (
    LEFT_OUT,
    SAMPLED,
    Assignment,
    Item,
    Judgment,
    Mark,
    Queue,
    State,
)
from annotation.labelling.queries.free_items import BLIND_QUEUES
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Project, Role

# What a new proposition's id may take of its origins' ids, which leaves room for a suffix.
LONGEST_STEM = 200
SHORT_ID = 12
# The parts of a split lie close together, so that the last one can be split again and again.
WIDEST_STEP = 1 / 64
NO_QUEUE = {
    **dict.fromkeys(("round", "owner", "routing", "run", "probability", "confidence")),
    **{"queue": "", "machine_option": "", "wanted": 0, "is_audit": False},
}


class Replacement(NamedTuple):
    """Several origins and one text are a merge, one and several a split, else a rewording."""

    # In corpus order.
    origins: Sequence[Proposition]
    texts: Sequence[str]

    @property
    def reason(self) -> LeftOut:
        if len(self.origins) > 1:
            return LeftOut.MERGED
        return LeftOut.SPLIT if len(self.texts) > 1 else LeftOut.REWORDED


def leave_out(project: Project, ids: Collection[int], reason: LeftOut) -> None:
    """Their answers stay, and their items remember their queues."""
    for batch in batches(ids):
        items = Item.objects.filter(proposition__in=batch)
        assignments = Assignment.objects.filter(item__in=items)
        release(assignments)
        assignments.filter(status=Assignment.Status.DONE).update(status=LEFT_OUT)
        DisputeLease.objects.filter(item__in=items).update(lease_until=None)
        items.update(
            state=LEFT_OUT,
            option="",
            label=None,
            origin="",
            dispute="",
            guideline_version=None,
            unassigned=0,
        )
        Proposition.objects.filter(pk__in=batch).update(left_out=reason)
    _note_change(project, ids)


def put_back(project: Project, ids: Collection[int]) -> None:
    """Undo `leave_out`. For an origin, undo `replace`: its successors go, and all their origins
    return. Whether those successors have answers is for the caller to ask.
    """
    made = {new for new, _ in _derivations("origin", ids)}
    if _derivations("origin", made):
        raise Refusal("What was made from this proposition has been edited since. Undo that first.")
    follows = {old: new for new, old in _derivations("proposition", made)}
    ids = {*ids, *follows}
    successors = Derivation.objects.filter(origin=OuterRef("pk")).order_by("id")
    for batch in batches(ids):
        rows = Proposition.stored.filter(pk__in=batch)
        rows.exclude(left_out=LeftOut.UNDONE).update(left_out="")
        # The corpus may have been split since the edit.
        split = Subquery(successors.values("proposition__split")[:1])
        rows.filter(Exists(successors), split="").update(split=split)
        _return_items(project, batch)
        upheld = Mark.objects.filter(proposition__in=batch, status=Mark.Status.UPHELD)
        upheld.update(status=Mark.Status.REJECTED, ruled_by=None, reason="")
    _join_blind_work(project, ids, follows)
    leave_out(project, made, LeftOut.UNDONE)
    # An answer may still be on its way to one of these, so the rows stay. Their ids are freed.
    freed = Concat("external_id", Value("~"), Cast("id", CharField()))
    for batch in batches(made):
        Derivation.objects.filter(proposition__in=batch).delete()
        Proposition.stored.filter(pk__in=batch).update(left_out=LeftOut.UNDONE, external_id=freed)
    _note_change(project, ids)


def _derivations(end: str, ids: Iterable[int]) -> list[tuple[int, int]]:
    """(proposition, origin) of those that have one of the ids at this end, the oldest last."""
    rows = Derivation.objects.order_by("-id").values_list("proposition", "origin")
    return [row for batch in batches(ids) for row in rows.filter(**{f"{end}__in": batch})]


def replace(project: Project, replacements: Sequence[Replacement]) -> list[list[Proposition]]:
    """For each replacement, its new propositions. They take their first origin's place.

    In heldout they wait to be scored, as newly imported ones do.
    """
    ids = _new_ids(project, replacements)
    made = [
        [
            _successor(each.origins, text, next(ids), position)
            for text, position in zip(each.texts, _positions(each), strict=True)
        ]
        for each in replacements
    ]
    Proposition.objects.bulk_create((new for some in made for new in some), batch_size=500)
    pairs = list(zip(replacements, made, strict=True))
    successors = {old.pk: [new.pk for new in some] for each, some in pairs for old in each.origins}
    Derivation.objects.bulk_create(
        Derivation(origin_id=old, proposition_id=new)
        for old, some in successors.items()
        for new in some
    )
    _inherit_links(successors)
    follows = {new.pk: each.origins[0].pk for each, some in pairs for new in some}
    _join_blind_work(project, follows, follows)
    for reason in {each.reason for each in replacements}:
        origins = [old.pk for each in replacements if each.reason == reason for old in each.origins]
        leave_out(project, origins, reason)
    return made


def _successor(
    origins: Sequence[Proposition], text: str, external_id: str, position: float
) -> Proposition:
    first, last = origins[0], origins[-1]
    extra = last.extra | {name: cell for name, cell in first.extra.items() if cell != ""}
    if last.extra.get("end"):  # a transcript's time
        extra["end"] = last.extra["end"]
    inherited = ("project_id", "speaker", "group", "split", "chance", "corpus_import_id")
    return Proposition(
        **{name: getattr(first, name) for name in inherited},
        external_id=external_id,
        text=text,
        extra=first.extra | extra,
        position=position,
    )


def _new_ids(project: Project, replacements: Sequence[Replacement]) -> Iterator[str]:
    """12 and 13 merge into 12+13, 12 splits into 12a and 12b, and is reworded as 12r."""
    wanted = [name for each in replacements for name in _names(each)]
    # Also the ids of an import that is arriving.
    stored = Proposition._base_manager.filter(project=project).values_list("external_id", flat=True)
    taken = {name for batch in batches(wanted) for name in stored.filter(external_id__in=batch)}
    for name in wanted:
        if name in taken:
            others = (f"{name}-{number}" for number in count(2))
            name = next(
                it for it in others if it not in taken and not stored.filter(external_id=it)
            )
        taken.add(name)
        yield name


def _names(replacement: Replacement) -> list[str]:
    ids = [each.external_id for each in replacement.origins]
    if replacement.reason == LeftOut.MERGED:
        # A merge of merges is named by its ends.
        ids = [ids[0].split("+")[0], ids[-1].split("+")[-1]]
    stem, parts = "+".join(ids)[:LONGEST_STEM], len(replacement.texts)
    if replacement.reason == LeftOut.MERGED:
        return [stem]
    # A letter would be lost at the end of an id that an import has made up.
    stem += "-" if len(stem) > SHORT_ID else ""
    if parts == 1:
        return [f"{stem}r"]
    suffixes = ascii_lowercase if parts <= 26 else [f".{n + 1}" for n in range(parts)]
    return [stem + suffix for suffix in suffixes[:parts]]


def _positions(replacement: Replacement) -> list[float]:
    first, parts = replacement.origins[0], len(replacement.texts)
    start = first.place[0]
    if parts == 1:
        return [start]
    end = math.floor(start) + 1
    between = Proposition.stored.filter(
        project=first.project_id, position__gt=start, position__lt=end
    )
    end = between.aggregate(next=Min("position"))["next"] or end
    return [start + min((end - start) / parts, WIDEST_STEP) * number for number in range(parts)]


def _inherit_links(successors: Mapping[int, Sequence[int]]) -> None:
    """Also those whose other end is left out, since that may be put back."""
    for batch in batches(successors, 400):
        links = Link.stored.filter(Q(premise__in=batch) | Q(claim__in=batch))
        Link.objects.bulk_create(
            [
                Link(premise_id=premise, claim_id=claim, kind=kind, corpus_import_id=source)
                for *ends, kind, source in links.values_list(
                    "premise", "claim", "kind", "corpus_import"
                )
                for premise, claim in product(*([end, *successors.get(end, ())] for end in ends))
                if premise != claim
            ],
            ignore_conflicts=True,
        )


def _return_items(project: Project, ids: Sequence[int]) -> None:
    """To their queues, except those that were closed, or whose k was changed, meanwhile."""
    project.refresh_from_db(fields=["overlap"])
    Item.stored.filter(proposition__in=ids, proposition__left_out="", state=LEFT_OUT).update(
        state=State.WAITING,
        split=Subquery(Proposition.objects.filter(pk=OuterRef("proposition")).values("split")),
    )
    items = Item.objects.filter(proposition__in=ids)
    answered = Assignment.objects.filter(item__in=items, status=LEFT_OUT)
    answered.update(status=Assignment.Status.DONE, draft=None)
    is_closed = Q(queue__in=BLIND_QUEUES) & ~Q(queue=F("split"))
    is_closed |= Q(queue=Queue.TRAINING, round=None)
    is_closed |= Q(routing__isnull=False) & ~Q(routing__in=current_routings(project).values())
    unanswered = items.filter(~Exists(Judgment.given.filter(item=OuterRef("pk"))))
    unanswered.filter(is_closed, audit_place=None).update(**NO_QUEUE)
    unanswered.filter(SAMPLED, queue="").update(queue=Queue.ANNOTATE, wanted=1)
    unanswered.filter(queue__in=BLIND_QUEUES).update(wanted=project.overlap)
    items.filter(wanted__gt=project.overlap, answered__lt=F("wanted")).update(
        wanted=project.overlap
    )
    team = [each for each in project.members.all() if each.has_role(Role.ANNOTATOR)]
    items.exclude(owner__in=team).update(owner=None)
    settle(items)


def _join_blind_work(project: Project, ids: Collection[int], follows: Mapping[int, int]) -> None:
    """Waiting items join eval if it is open, and the round of the proposition that they follow."""
    project.refresh_from_db(fields=["overlap"])
    is_eval_open = items_in(project, queues=[Queue.EVAL]).exists()
    for batch in batches(ids):
        blind = Proposition.objects.filter(pk__in=batch, split__in=[Split.TRAINING, Split.EVAL])
        ensure_items(project, blind)
        leaders = {pk: follows.get(pk, pk) for pk in batch}
        in_rounds = Item.stored.filter(proposition__in=leaders.values(), round__isnull=False)
        rounds = dict(in_rounds.values_list("proposition", "round"))
        joining = defaultdict(list)
        for pk, leader in leaders.items():
            joining[rounds.get(leader)].append(pk)
        for training_round in project.rounds.filter(pk__in=rounds.values()):
            items = Item.objects.filter(proposition__in=joining[training_round.pk])
            queue_blind(project, items.filter(split=Split.TRAINING), Queue.TRAINING, training_round)
        if is_eval_open:
            items = Item.objects.filter(proposition__in=batch, split=Split.EVAL)
            queue_blind(project, items, Queue.EVAL)


def _note_change(project: Project, ids: Collection[int]) -> None:
    if not ids:
        return
    Project.objects.filter(pk=project.pk).update(corpus_edits=F("corpus_edits") + 1)
    if any(Judgment.given.filter(item__proposition__in=each).exists() for each in batches(ids)):
        outdate_counts(project)
    transaction.on_commit(lambda: wake_audits(project), robust=True)
    training = items_in(project, splits=[Split.TRAINING])
    sizes = dict(training.values_list("round").annotate(Count("proposition", distinct=True)))
    for each in project.rounds.all():
        if each.size != sizes.get(each.pk, 0):
            each.size = sizes.get(each.pk, 0)
            each.save(update_fields=["size"])
