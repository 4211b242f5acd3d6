"""The project's propositions and the files' rows, as numbers that take little memory."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import F
from numpy.typing import NDArray

from annotation.common.runs import ids_of, runs_of
from annotation.common.sql import fetch
from annotation.corpus.models import CorpusImport, Derivation, has_arrived
from annotation.importing.actions.steps.staging import Stage
from annotation.importing.contents import SPEAKER, Contents, Part
from annotation.projects.models import Project

Numbers = NDArray[np.int64]
READ_AT_ONCE = 5000
NOT_A_LETTER = re.compile(r"[\W_]+")
# A text as short as "Thank you very much." turns up in unrelated files.
STOCK_WORDS, STOCK_CHARACTERS = 4, 30
# Of the sets that have one text, and of those that have any.
HOLDERS_ASKED, LIKELY_SETS = 8, 10


def gist_of(text: str) -> str:
    return NOT_A_LETTER.sub("", text.casefold()) or text


@dataclass
class Material:
    """A file and its later versions."""

    key: str
    # The oldest first.
    versions: list[tuple[CorpusImport, Part]] = field(default_factory=list)
    # Those that its files had, less the wordings that a later version corrected.
    rows: Numbers = field(default_factory=lambda: numbers(()))
    # Also wordings that were replaced on the site, and what was made from its rows on the site.
    scope: Numbers = field(default_factory=lambda: numbers(()))

    @property
    def latest(self) -> Part:
        return self.versions[-1][1]


class Catalogue:
    """A row is an index into the columns here: the stored propositions, then the files' own.

    The rows of a file that have one id are one row here.
    """

    def __init__(self, project: Project | None, stage: Stage) -> None:
        self.project = project
        self.ids: list[str] = []
        # For each row of the files.
        self.file_of = array("q")
        # Hashes of the text, of its letters alone, and of the text with its speaker and group.
        self._hashes = array("q"), array("q"), array("q")
        self._is_stock = bytearray()
        self.positions: dict[int, float] = {}
        self.left_out: set[int] = set()
        self._from_map = bytearray()
        self.pks = self._read_stored(project) if project else numbers(())
        self.stored = len(self.pks)
        self.by_id = dict(zip(self.ids, range(self.stored), strict=True))
        self._has_id = bytearray(self.stored)
        self.of_file = self._read_staged(stage)
        self.texts, self.gists, self.sayings = (np.asarray(each) for each in self._hashes)
        self.has_id = np.frombuffer(self._has_id, dtype=bool)
        self.is_stock = np.frombuffer(self._is_stock, dtype=bool)
        self.from_map = np.frombuffer(self._from_map.ljust(len(self.ids), b"\0"), dtype=bool)
        self.successors: dict[int, list[int]] = defaultdict(list)
        derived = Derivation.objects.filter(origin__project=project).order_by("id")
        by_file = derived.exclude(proposition__corpus_import=F("origin__corpus_import"))
        by_file = by_file.filter(proposition__corpus_import__isnull=False)
        # A later version may correct these back, which makes a new proposition again.
        self._outdated = self.rows_of(by_file.values_list("origin", flat=True))
        for pair in derived.values_list("origin", "proposition"):
            if len(both := self.rows_of(pair)) == 2:
                self.successors[int(both[0])].append(int(both[1]))

    def rows_of(self, pks: Iterable[int]) -> Numbers:
        """In the order of their ids."""
        wanted = np.unique(numbers(pks))
        rows = np.searchsorted(self.pks, wanted[wanted <= self.pks[-1:].sum()])
        return rows[self.pks[rows] == wanted[: len(rows)]]

    def place(self, row: int) -> float:
        return self.positions.get(row, float(self.pks[row]))

    def materials(self, imports: Sequence[CorpusImport]) -> list[Material]:
        found: dict[str, Material] = {}
        for each in imports:
            for part in Contents.of(each).parts or [_only_part(each)]:
                material = found.setdefault(part.material, Material(part.material))
                material.versions.append((each, part))
        for material in found.values():
            rows = self.rows_of(pk for _, it in material.versions for pk in ids_of(it.propositions))
            material.rows = material.scope = rows
            if edited := self.successors and self.successors.keys() & rows.tolist():
                material.scope = np.union1d(rows, numbers(self._descendants(edited)))
                own, latest = set(rows.tolist()), set(ids_of(material.latest.propositions))
                corrected = [
                    row
                    for row in edited
                    if self.pks[row] not in latest and own.intersection(self.successors[row])
                ]
                material.rows = np.setdiff1d(rows, numbers(corrected))
                outdated = np.intersect1d(self._outdated, numbers(corrected))
                material.scope = np.setdiff1d(material.scope, outdated)
        return list(found.values())

    def _descendants(self, rows: Iterable[int]) -> Iterator[int]:
        waiting = list(rows)
        while waiting:
            made = self.successors.get(waiting.pop(), [])
            waiting += made
            yield from made

    def _add(self, key: str, text: str, speaker: str = "", group: str = "") -> None:
        self.ids.append(key)
        texts, gists, sayings = self._hashes
        text = text.strip()
        texts.append(hash(text))
        gists.append(hash(gist_of(text)))
        sayings.append(hash((text, speaker, group)))
        self._is_stock.append(len(text) <= STOCK_CHARACTERS and len(text.split()) <= STOCK_WORDS)

    def _read_stored(self, project: Project) -> Numbers:
        pks = array("q")
        # `+ 0` keeps the search on the ids, so that no page sorts the whole project.
        for pk, key, text, position, left_out, from_map in paged(
            f"""SELECT id, external_id, text, position, left_out, from_map
            FROM annotation_proposition WHERE project_id + 0 = %s AND {has_arrived("id")}
                AND id > %s ORDER BY id""",
            project.pk,
        ):
            if position is not None:
                self.positions[len(pks)] = position
            if left_out:
                self.left_out.add(len(pks))
            pks.append(pk)
            self._from_map.append(from_map)
            self._add(key, text)
        return np.asarray(pks)

    def _read_staged(self, stage: Stage) -> list[Numbers]:
        rows = [array("q") for _ in stage.files]
        seen: dict[tuple[int, int], set[str]] = defaultdict(set)
        for _, file, has_id, key, *saying in paged(
            """SELECT n, file, has_id, external_id, text, speaker, "group" FROM staged_row
            WHERE n > %s ORDER BY n"""
        ):
            if key not in (keys := seen[file, has_id]):
                # The stored string serves for both, which halves the room that ids take.
                keys.add(key := self.ids[self.by_id[key]] if key in self.by_id else key)
                rows[file].append(len(self.ids))
                self._has_id.append(has_id)
                self.file_of.append(file)
                self._add(key, *saying)
        return [np.asarray(each) for each in rows]


def _only_part(corpus_import: CorpusImport) -> Part:
    """For one that has no contents: all that is known of it is what it added."""
    own = corpus_import.propositions(manager="stored").filter(origins=None)
    runs = runs_of(own.values_list("id", flat=True))
    fields = [*corpus_import.columns, *[SPEAKER] * own.exclude(speaker="").exists()]
    return Part(corpus_import.file_name, str(corpus_import.pk), runs, fields)


class Shelf:
    """Sets of rows, to be searched by one number that each row has."""

    def __init__(self, sets: Sequence[Numbers], keys: Numbers) -> None:
        self.keys = keys
        self._sets = [rows[np.argsort(keys[rows], kind="stable")] for rows in sets]
        self._sorted = [keys[rows] for rows in self._sets]
        distinct = [np.unique(each) for each in self._sorted]
        every = np.concatenate([numbers(()), *distinct])
        order = np.argsort(every, kind="stable")
        self._every = every[order]
        self._holders = np.repeat(np.arange(len(sets)), numbers(map(len, distinct)))[order]

    def likely(self, rows: Numbers, before: int | None = None) -> list[int]:
        """The sets that have most of these rows' keys."""
        first, end = _ranges(self._every, self.keys[rows])
        asked = [
            self._holders[place[(first <= place) & (place < end)]]
            for step in range(min(HOLDERS_ASKED, (end - first).max(initial=0)))
            for place in (first + step, end - 1 - step)
        ]
        holders = np.concatenate([numbers(()), *asked])
        sets, votes = np.unique(
            holders if before is None else holders[holders < before], return_counts=True
        )
        return sets[np.argsort(votes, kind="stable")][::-1][:LIKELY_SETS].tolist()

    def like(self, rows: Numbers, number: int) -> Numbers:
        """The rows of one set that have any of these rows' keys."""
        first, end = _ranges(self._sorted[number], self.keys[rows])
        sizes = end - first
        steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return self._sets[number][np.repeat(first, sizes) + steps]


def _ranges(ascending: Numbers, keys: Numbers) -> tuple[Numbers, Numbers]:
    keys = np.unique(keys)
    return np.searchsorted(ascending, keys), np.searchsorted(ascending, keys, side="right")


def numbers(values: Iterable[int]) -> Numbers:
    return np.fromiter(values, dtype=np.int64)


def paged(query: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
    """The query is sorted by its first column, and its last parameter is where to go on from."""
    last = 0
    while page := fetch(f"{query} LIMIT {READ_AT_ONCE}", [*parameters, last]):
        yield from page
        last = page[-1][0]
