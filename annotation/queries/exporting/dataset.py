from functools import partial

from annotation.formats.dataset import Dataset
from annotation.models import Project, Split
from annotation.queries.exporting.answers import raw_answers
from annotation.queries.exporting.entries import Entries
from annotation.queries.exporting.names import Names
from annotation.queries.exporting.selection import Selection
from annotation.queries.imports import extra_columns, types_of


def dataset_of(project: Project, selection: Selection | None = None) -> Dataset:
    selection = selection or Selection()
    entries = Entries(project, selection, Names(project, selection.pseudonyms))
    return Dataset(
        name=project.name,
        types=types_of(project),
        extra_columns=extra_columns(project),
        has_links=entries.has_links,
        splits=selection.splits or (Split.values if project.split_at else [""]),
        entries=entries,
        answers=partial(raw_answers, entries),
        card=lambda: "",
        offsets=selection.offsets,
    )
