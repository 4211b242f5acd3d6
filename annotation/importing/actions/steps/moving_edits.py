"""Giving a moved study what was done to its corpus on the site, once its rows are in."""

from collections import Counter

from django.db.models import QuerySet
from django.utils import timezone

from annotation.common.batches import batches
from annotation.corpus.formats.setup import Setup
from annotation.corpus.models import CorpusImport, Derivation, LeftOut, Proposition
from annotation.labelling.actions.leaving_out import leave_out
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.models import Item, Mark
from annotation.study.settings.actions import MOST_SHOWN_COLUMNS, change_settings
from annotation.study.settings.queries import showable_columns

# Under this key of `CorpusImport.study`: the first and last of their ids.
MARKS = "marks"


def take_edits(corpus_import: CorpusImport, setup: Setup) -> None:
    """The caller holds the project's lock, and saves the import."""
    project = corpus_import.project
    named = {key for each in setup.left_out for key in (each.id, each.after)}
    named.update((it.id for it in setup.marks), (it.id for it in setup.known), *setup.origins)
    ids: dict[str, int] = {}
    for batch in batches(named):
        rows = Proposition.stored.filter(project=project, external_id__in=batch)
        ids.update(rows.values_list("external_id", "id"))
    # Those with answers came as rows.
    for reason in LeftOut:
        answered = [ids[it.id] for it in setup.left_out if it.id in ids and it.reason == reason]
        leave_out(project, answered, reason)
    _add_left_out(corpus_import, setup, ids)
    Derivation.objects.bulk_create(
        Derivation(proposition_id=ids[made], origin_id=ids[origin])
        for made, origin in setup.origins
        if made in ids and origin in ids
    )
    _add_marks(corpus_import, setup, ids)
    _add_known(setup, ids)
    if setup.shown_columns is not None:
        known = {*showable_columns(project), *corpus_import.columns}
        shown = [name for name in setup.shown_columns if name in known]
        change_settings(project, shown_columns=shown[:MOST_SHOWN_COLUMNS])


def _add_known(setup: Setup, ids: dict[str, int]) -> None:
    given = {(ids[it.id], it.type): it.explanation for it in setup.known if it.id in ids}
    for batch in batches({pk for pk, _ in given}):
        items = Item.objects.filter(proposition__in=batch)
        KnownAnswer.objects.bulk_create(
            KnownAnswer(item_id=pk, type_id=type_id, explanation=given[proposition, key])
            for pk, type_id, proposition, key in items.values_list(
                "id", "type", "proposition", "type__key"
            )
            if (proposition, key) in given
        )


def _add_left_out(corpus_import: CorpusImport, setup: Setup, ids: dict[str, int]) -> None:
    """The new rows' ids are their order, so each goes between its predecessor and the next."""
    project, given = corpus_import.project, [it for it in setup.left_out if it.id not in ids]
    first = project.propositions.order_by("id").values_list("id", flat=True).first() or 1
    counts, rows = Counter(each.after for each in given), []
    placed: Counter[str] = Counter()
    for each in given:
        placed[each.after] += 1
        start = ids.get(each.after, first - 1)
        rows.append(
            Proposition(
                project=project,
                corpus_import=corpus_import,
                external_id=each.id,
                left_out=each.reason,
                position=start + placed[each.after] / (counts[each.after] + 1),
                **{n: getattr(each, n) for n in ("text", "speaker", "group", "extra", "split")},
            )
        )
    ids.update((row.external_id, row.pk) for row in Proposition.stored.bulk_create(rows))


def _add_marks(corpus_import: CorpusImport, setup: Setup, ids: dict[str, int]) -> None:
    project, given = corpus_import.project, [each for each in setup.marks if each.id in ids]
    people = {
        name: project.members.get_or_create(name=name, user=None, is_participant=False)[0]
        for name in {name for each in given for name in (each.annotator, each.ruled_by)} - {""}
    }
    marks = Mark.objects.bulk_create(
        Mark(
            project=project,
            proposition_id=ids[each.id],
            member=people[each.annotator],
            status=each.status,
            note=each.note,
            ruled_by=people.get(each.ruled_by),
            ruled_at=None if each.status == Mark.Status.OPEN else timezone.now(),
            reason=each.reason,
        )
        for each in given
    )
    if marks:
        corpus_import.study[MARKS] = [marks[0].pk, marks[-1].pk]


def untouched_marks(corpus_import: CorpusImport) -> QuerySet[Mark]:
    """Those that came with the study, and on which nobody here has ruled."""
    marks = corpus_import.project.marks.filter(ruled_by__user=None)
    return marks.filter(pk__range=corpus_import.study.get(MARKS, (0, 0)))


def remove_marks(corpus_import: CorpusImport) -> set[int]:
    """Returns the ids of the members whom they named."""
    marks = untouched_marks(corpus_import)
    named = {pk for pair in marks.values_list("member", "ruled_by") for pk in pair if pk}
    marks.delete()
    return named
