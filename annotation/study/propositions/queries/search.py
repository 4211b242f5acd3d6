"""Searching and filtering a project's propositions, a page at a time."""

from dataclasses import dataclass, replace
from itertools import pairwise

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.lookups import LessThan

from annotation.common import seen
from annotation.common.errors import Refusal
from annotation.common.files.sources import is_storable
from annotation.common.search import containing
from annotation.corpus.context import REPLACED
from annotation.corpus.models import Derivation, LeftOut, Proposition
from annotation.corpus.queries import corpus_order
from annotation.labelling.models import Assignment, Item, Origin, State
from annotation.labelling.queries.answered import answered_among
from annotation.labelling.queries.item_counts import ALL_SPLITS, count_of, items_in
from annotation.projects.models import Member
from annotation.questions.answer import ANSWERED, Answer
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from annotation.questions.shown import word_for
from annotation.questions.spec import Spec
from annotation.study.propositions.queries.edits import left_out_state
from annotation.study.propositions.queries.history import hidden_items

PAGE_SIZE = 50
# Counting every match would cost a whole scan, so counting stops here.
MOST_COUNTED = 1000
# Up to this many items are looked up from their side. With more, a page fills soon anyway.
FEW_ITEMS = 20_000
MAX_SEARCH = 200
BEFORE_ALL = -(2**31)
# These two are for the questions that are answered yes or no.
LABELS = {YES: True, NO: False}
STATUSES = {
    YES: "Yes",
    NO: "No",
    State.FINAL.value: "Any final label",
    Origin.VOTED.value: Origin.VOTED.label,
    Origin.MACHINE.value: "Given by the machine",
    State.DISPUTED.value: "Disputed",
    State.OPEN.value: "Queued",
    State.WAITING.value: "Not queued",
}
# No other final item lacks a `label`. Each has its question's default.
BY_MACHINE = Q(state=State.FINAL, label=None)
LEFT_OUT_CHOICES = {"also": "Shown too", "only": "Only these"}


@dataclass(frozen=True)
class PropositionFilter:
    # A part of the text, or a whole id.
    search: str = ""
    # A part of the speaker's name or group.
    speaker: str = ""
    split: str = ""
    # A type's key. With none, `status` may hold for any type.
    type: str = ""
    # One of STATUSES.
    status: str = ""
    # The name of the type's option that is the final label.
    option: str = ""
    # One of LEFT_OUT_CHOICES.
    left_out: str = ""


@dataclass(frozen=True)
class TypeStatus:
    type: PropositionType
    # One of the states, and the final label in words.
    status: str = State.WAITING
    label: str = ""
    # Whether the label stands out: it is not the default, and there is one.
    is_notable: bool = False


@dataclass(frozen=True)
class PropositionRow:
    proposition: Proposition
    cells: list[TypeStatus]
    can_edit: bool
    is_derived: bool
    # The id of the next row, if the two look as if they can be merged.
    merges_with: int | None

    @property
    def can_put_back(self) -> bool:
        return self.proposition.left_out not in ("", *REPLACED)

    @property
    def state(self) -> seen.State:
        return left_out_state(self.proposition)


@dataclass(frozen=True)
class PropositionPage:
    rows: list[PropositionRow]
    # The matches from this page on, in the direction of paging; at most MOST_COUNTED + 1.
    counted: int
    # What to pass as `before` and `after` for the neighbouring pages, if there are any.
    before: int | None
    after: int | None


def find_propositions(viewer: Member, wanted: PropositionFilter) -> QuerySet[Proposition]:
    """In corpus order."""
    typed = wanted.search + wanted.speaker
    if max(len(wanted.search), len(wanted.speaker)) > MAX_SEARCH or not is_storable(typed):
        raise Refusal(f"A search takes at most {MAX_SEARCH} printable characters.")
    found = viewer.project.propositions.all()
    if wanted.left_out:
        hidden = [LeftOut.UNDONE, ""] if wanted.left_out == "only" else [LeftOut.UNDONE]
        found = Proposition.stored.filter(project=viewer.project).exclude(left_out__in=hidden)
    found = found.order_by(*corpus_order(viewer.project))
    if wanted.search:
        found = found.filter(containing("text", wanted.search) | Q(external_id=wanted.search))
    if wanted.speaker:
        found = found.filter(
            containing("speaker", wanted.speaker) | containing("group", wanted.speaker)
        )
    if wanted.split:
        found = found.filter(split=wanted.split)
    if wanted.status or wanted.type or wanted.option:
        found = _with_status(found, viewer, wanted)
    return found


def proposition_page(
    viewer: Member,
    wanted: PropositionFilter,
    after: int | None = None,
    before: int | None = None,
    edited: int | None = None,
) -> PropositionPage:
    """Paged from a row, so that the last page costs no more than the first.

    The one that was just `edited` is on the page whatever the filter, so that it can be undone.
    """
    stored = Proposition.stored.filter(project=viewer.project)
    edge = before or after or BEFORE_ALL
    start = stored.filter(pk=edge).first() if before or after else None
    ids = _onwards(
        find_propositions(viewer, wanted), start.place if start else (edge, edge), bool(before)
    )
    has_more = len(ids) > PAGE_SIZE
    page = ids[:PAGE_SIZE][:: -1 if before else 1]
    has_earlier, has_later = (has_more, True) if before else (bool(after), has_more)
    shown = Proposition.stored.filter(pk__in=[*page, edited or 0]).exclude(left_out=LeftOut.UNDONE)
    rows = sorted(
        (it for it in shown if it.project_id == viewer.project_id), key=lambda it: it.place
    )
    is_whole = replace(wanted, left_out="") == PropositionFilter()
    return PropositionPage(
        _rows(viewer, rows, is_whole),
        counted=len(ids),
        before=page[0] if page and has_earlier else None,
        after=page[-1] if page and has_later else None,
    )


def _onwards(found: QuerySet[Proposition], start: tuple[float, int], is_back: bool) -> list[int]:
    """The ids past a place, nearest first. Moved rows and the others each have their own index."""
    (position, pk), limit = start, MOST_COUNTED + 1
    past, sign = ("lt", "-") if is_back else ("gt", "")
    moved = found.filter(
        Q((f"position__{past}e", position)),
        Q((f"position__{past}", position)) | Q((f"pk__{past}", pk)),
        position__isnull=False,
    )
    places = list(
        moved.order_by(f"{sign}position", f"{sign}id").values_list("position", "id")[:limit]
    )
    others = found.filter(Q((f"pk__{past}e", int(position))), position=None).order_by(f"{sign}id")
    places += others.values_list("id", "id")[: limit + 1]
    ahead = [each for each in places if (each < start if is_back else each > start)]
    return [pk for _, pk in sorted(ahead, reverse=is_back)[:limit]]


def usual_status(spec: Spec) -> str:
    """What is listed of a question that was chosen with no status."""
    return YES if spec.is_binary else State.FINAL.value


def _has_label(types: list[PropositionType], status: str, wanted: PropositionFilter) -> Q:
    spec = types[0].spec
    if wanted.option:
        if not wanted.type or wanted.status not in ("", State.FINAL):
            raise Refusal("An option goes with its question's type, and with no other status.")
        key = spec.with_keys(Answer(ANSWERED, wanted.option)).value
        return Q(type=types[0], option=key) & _with_label(spec.is_positive(key))
    if status == Origin.VOTED:
        return Q(type__in=types, label__in=[True, False], origin=Origin.VOTED)
    if status == Origin.MACHINE:
        return Q(type__in=types) & BY_MACHINE
    if status == State.FINAL:
        return Q(type__in=types) & (Q(label__in=[True, False]) | BY_MACHINE)
    if wanted.type and not spec.is_binary:
        raise Refusal(f"{types[0].name} is not answered yes or no. Ask for an option instead.")
    return Q(type__in=[it for it in types if it.spec.is_binary]) & _with_label(LABELS[status])


def _with_label(is_positive: bool) -> Q:
    return Q(label__in=[True]) if is_positive else Q(label__in=[False]) | BY_MACHINE


def _with_status(
    found: QuerySet[Proposition], viewer: Member, wanted: PropositionFilter
) -> QuerySet[Proposition]:
    project = viewer.project
    types = [each for each in active_types(project) if wanted.type in ("", each.key)]
    if not types or wanted.status not in ("", *STATUSES):
        raise Refusal("This project has no such type or status.")
    status = State.FINAL if wanted.option else wanted.status or usual_status(types[0].spec)
    # A yes stands while its spans are disputed.
    is_label = status in (*LABELS, State.FINAL, Origin.MACHINE, Origin.VOTED)
    states = [State.FINAL, State.DISPUTED] if is_label else [status]
    condition = _has_label(types, status, wanted) if is_label else Q(type__in=types)
    if status != State.OPEN:
        held = viewer.assignments.filter(status=Assignment.Status.HELD)
        condition &= ~Q(pk__in=list(held.values_list("item", flat=True)))
    splits = [wanted.split] if wanted.split else ALL_SPLITS
    matching = items_in(project, splits=splits, states=states).filter(condition)
    own = Item.objects.filter(proposition=OuterRef("pk"))
    if matching[FEW_ITEMS:].exists():
        matches = Q(Exists(own.filter(condition, state__in=states)))
    else:
        matches = Q(pk__in=matching.values("proposition"))
    if status == State.WAITING:
        # A pair with no row is waiting too.
        others = [each for each in project.types.all() if each not in types]
        matches |= Q(LessThan(count_of(own.exclude(type__in=others)), len(types)))
    return found.filter(matches, left_out="")


def _rows(viewer: Member, rows: list[Proposition], is_whole: bool) -> list[PropositionRow]:
    """Rows are neighbours only if the list `is_whole`."""
    types, ids = active_types(viewer.project), [row.pk for row in rows]
    items = list(Item.objects.filter(proposition__in=ids))
    hidden = hidden_items(viewer, items)
    by_cell = {(each.proposition_id, each.type_id): each for each in items}
    in_corpus = [row for row in rows if not row.left_out]
    editable = {row.pk for row in in_corpus} - answered_among(ids)
    merges = {
        first.pk: second.pk
        for first, second in pairwise(in_corpus if is_whole else ())
        if second.pk in editable and (first.speaker, first.group) == (second.speaker, second.group)
    }
    derived = Derivation.objects.filter(proposition__in=ids).values_list("proposition", flat=True)
    return [
        PropositionRow(
            row,
            [_status(each, by_cell.get((row.pk, each.pk)), hidden) for each in types],
            can_edit=row.pk in editable,
            is_derived=row.pk in derived,
            merges_with=merges.get(row.pk),
        )
        for row in rows
    ]


def _status(of_type: PropositionType, item: Item | None, hidden: set[int]) -> TypeStatus:
    if item is None:
        return TypeStatus(of_type)
    if item.pk in hidden and item.state != State.WAITING:
        return TypeStatus(of_type, State.OPEN)
    if item.origin == Origin.MACHINE:
        return TypeStatus(of_type, State.FINAL, f"{word_for(of_type.spec, item.option)} (machine)")
    if item.label is None:
        return TypeStatus(of_type, item.state)
    spec = of_type.spec
    return TypeStatus(
        of_type, State.FINAL, word_for(spec, item.option), item.label and bool(spec.default)
    )
