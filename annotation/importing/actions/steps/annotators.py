"""What a first plan shows about the annotators of some files, and how to read them for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

from annotation.common.batches import BATCH
from annotation.common.files.plan import Plan
from annotation.common.files.report import Unread
from annotation.common.sql import fetch
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.values import person_key
from annotation.importing.actions.steps.staging import Stage
from annotation.importing.contents import Contents
from annotation.importing.queries import stored_propositions
from annotation.projects.models import Project
from annotation.projects.queries import from_files

ROW_IDS = Unread("column", "id", "annotators have other ids for one text, so its words join them")
RATED_BEFORE = (
    "Another annotator has filled a column differently. Their values stay in it, and these are "
    "kept in a column with the annotator's name."
)
# A corrected copy may correct a few labels too.
SAME_PERSON_SHARE = 0.9


@dataclass(frozen=True)
class Rereading:
    drops_ids: bool = False
    personal_columns: frozenset[str] = field(default_factory=frozenset)

    def apply_to(self, reading: Reading) -> None:
        if self.drops_ids:
            reading.drops_ids = True
            reading.report.unread[ROW_IDS] += 1
        if self.personal_columns and (ahead := reading.ahead()):
            for each in (reading, ahead):
                each.found.personal.update(self.personal_columns)
            reading.report.warn(RATED_BEFORE, ", ".join(sorted(self.personal_columns)))


def rereading_for(project: Project | None, plan: Plan, stage: Stage, reading: Reading) -> Rereading:
    overlap = reading.annotators_overlap
    drops_ids = (
        len(stage.files) == 1
        and not reading.options.as_new
        and overlap.has_own_ids
        and overlap.is_widely_shared
        # Otherwise the project has these very ids.
        and bool(plan.totals["added"] or reading.report.rejected)
    )
    theirs = _columns_of_others(project, reading) if project else set()
    changes = (change for row in (plan.rows() if theirs else ()) for change in row.changes)
    return Rereading(drops_ids, frozenset(it.field for it in changes if it.old) & theirs)


def _columns_of_others(project: Project, reading: Reading) -> set[str]:
    """Those that annotators' files have filled, but none of these annotators' own."""
    if not (ours := reading.annotators.keys() - {""}):
        return set()
    theirs, own = set[str](), set[str]()
    standing = project.imports.filter(taken_back_at=None)
    for columns, people in standing.values_list("columns", "contents__people"):
        if people:
            (theirs if ours.isdisjoint(map(person_key, people)) else own).update(columns)
    return (theirs - own) & reading.columns.keys()


def former_names(project: Project | None, stage: Stage, version_of: int | None) -> dict[str, str]:
    """For each new name in a version, the name that it has dropped and whose labels it has."""
    ours = {name for file in stage.files.values() for name in file.part.annotators}
    if not (project and version_of and ours):
        return {}
    parts = Contents.of(project.imports.get(pk=version_of)).parts
    # A colleague's file is no copy, however well the two agree.
    copied = [it for it in parts if it.name in stage.files or not ours.isdisjoint(it.annotators)]
    gone = {name for part in copied for name in part.annotators} - ours
    fresh = ours - set(from_files(project).values_list("name", flat=True))
    if not (gone and fresh):
        return {}
    first = "SELECT external_id FROM staged_row GROUP BY external_id ORDER BY MIN(n)"
    ids = [key for (key,) in fetch(f"{first} LIMIT {BATCH}")]
    met, equal = _compare(project, stage, ids)
    return {
        new: old
        for (new, old), count in reversed(equal.most_common())
        if new in fresh and old in gone and count >= SAME_PERSON_SHARE * met[new, old]
    }


def _compare(
    project: Project, stage: Stage, ids: Sequence[str]
) -> tuple[Counter[tuple[str, str]], Counter[tuple[str, str]]]:
    """By staged and stored annotator: the items that both have labelled, and labelled alike."""
    stored = stored_propositions(project, ids)
    met, equal = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for row in stage.find(ids):
        before = stored[row.record.id].record.labels if row.record.id in stored else ()
        for new, old in product(row.record.labels, before):
            if new.type == old.type:
                met[new.annotator, old.annotator] += 1
                equal[new.annotator, old.annotator] += new.answer.value == old.answer.value
    return met, equal
