"""The columns that propositions can be grouped by: speaker, group, and any imported one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import orjson
from django.db.models import F, Func, TextField, Value
from numpy.typing import NDArray

from annotation.analyses.queries.arrays import JsonList, corpus_version, ids_in, resized
from annotation.analyses.queries.kept import kept
from annotation.analyses.stats.sampling import Mask
from annotation.common.errors import Refusal
from annotation.corpus.queries import column_names
from annotation.projects.models import Project

SPEAKER, GROUP = "speaker", "group"
ABSENT = -1
SAMPLED_ROWS = 1000


class ExtraValue(Func):
    """Django's own key lookup would read a header such as `2016` as a list index."""

    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "(SELECT CAST(value AS TEXT) FROM JSON_EACH(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "(%(expressions)s::text)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=" ->> ")


@dataclass(frozen=True)
class CorpusColumn:
    # How many propositions have each value, commonest first. An empty cell is no value.
    sizes: dict[str, int]
    codes: dict[str, int]
    code_by_id: NDArray[np.int32]

    def having(self, values: Iterable[str], size: int) -> Mask:
        is_wanted = np.zeros(len(self.codes) + 1, dtype=bool)  # the last index is for ABSENT
        is_wanted[[self.codes[value] for value in values if value in self.sizes]] = True
        return resized(is_wanted[self.code_by_id], size, False)

    def among(self, propositions: Mask) -> "CorpusColumn":
        """The same column, counting only these propositions."""
        coded = resized(self.code_by_id, len(propositions), ABSENT)[propositions]
        return replace(self, sizes=_sizes(self.codes, coded[coded != ABSENT]))

    def matching(self, words: str) -> list[str]:
        words = words.casefold()
        return [value for value in self.sizes if words in value.casefold()]


def column_of(project: Project, name: str) -> CorpusColumn:
    if name not in (names := column_names(project)):
        raise Refusal(f"The corpus has no column “{name}”. It has: {', '.join(names)}.")
    return read_column(project, name)


def read_column(project: Project, name: str) -> CorpusColumn:
    """A column that no import holds any longer is empty."""
    return _read(project, name, corpus_version(project))


def sample_values(project: Project, name: str) -> set[str]:
    """The values in some of the rows, at a cost that does not grow with the corpus."""
    return set(project.propositions.values_list(_cell(name), flat=True)[:SAMPLED_ROWS]) - {"", None}


def _cell(name: str) -> F | Func:
    return F(name) if name in (SPEAKER, GROUP) else ExtraValue("extra", Value(name))


@kept(in_memory=16)
def _read(project: Project, name: str, version: object) -> CorpusColumn:
    lists = project.propositions.aggregate(ids=JsonList("id"), cells=JsonList(_cell(name)))
    ids, cells = ids_in(lists["ids"]), orjson.loads(lists["cells"])
    # Sorted, so that values of equal size come in the same order from every database.
    codes = {value: code for code, value in enumerate(sorted(set(cells), key=str))}
    coded = np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))
    code_by_id = np.full(ids.max(initial=0) + 1, ABSENT, dtype=np.int32)
    code_by_id[ids] = coded
    return CorpusColumn(_sizes(codes, coded), codes, code_by_id)


def _sizes(codes: dict[str, int], coded: NDArray[np.int32]) -> dict[str, int]:
    counts, values = np.bincount(coded), list(codes)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ranked = zip(map(values.__getitem__, order.tolist()), counts[order].tolist(), strict=True)
    return {value: count for value, count in ranked if value}
