"""Finding the tournaments among folders, zips and loose files."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from annotation.common.errors import Refusal
from annotation.common.files import workbooks
from annotation.common.files.json_objects import looks_like_json
from annotation.common.files.report import Report, Unread
from annotation.common.files.sources import Source
from skill.formats.records import storable
from skill.formats.results import columns_of
from skill.formats.room_columns import names_side, room_columns
from skill.formats.tabroom.entries import is_entry_list
from skill.formats.tabroom.order import in_order_of_play, is_round_name, natural
from skill.formats.tabroom.rounds import JUDGES, header_among, open_table

MAX_FILES = 5_000
BLANK = " \t\r\n\ufeff".encode()
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
DOCUMENTS = (".json", ".jsonl", ".xml")
LIST_NAME = re.compile("entr|field", re.IGNORECASE)
ROUND, ENTRIES, ALONE, NO_USE = "round", "entries", "alone", "no use"
NOT_READ = "It is neither a round (with Aff, Neg and Win) nor the entry list."


@dataclass
class Folder:
    """One tournament. Files that were uploaded loose give it no name."""

    name: str
    # By name, in the order of play.
    rounds: dict[str, Source] = field(default_factory=dict)
    entries: list[Source] = field(default_factory=list)


def stem_of(name: str) -> str:
    path = PurePosixPath(name)
    return path.stem if path.suffix.lower() in (*TABLES, ".zip") else path.name


@contextmanager
def gathered(
    sources: Sequence[Source], report: Report, is_named: bool
) -> Iterator[list[Source | Folder]]:
    """The tournaments, and the files that stand alone, in the order in which they were given.

    Loose rounds are a tournament if the user has named one.
    """
    with TemporaryDirectory() as scratch:
        finder = _Finder(Path(scratch), report)
        given: dict[object, list[Source]] = defaultdict(list)
        for number, source in enumerate(sources):
            top, is_inside, _ = source.name.partition("/")
            is_whole = not is_inside and (source.path.is_dir() or _is_archive(source))
            given[top if is_inside else number if is_whole else source.path.parent].append(source)
        placed: list[tuple[int, Source | Folder]] = []
        places = {id(source): number for number, source in enumerate(sources)}
        for key, own in given.items():
            found = finder.loose(own, is_named) if isinstance(key, Path) else finder.within(own)
            placed += ((places.get(id(each), places[id(own[0])]), each) for each in found)
        yield [each for _, each in sorted(placed, key=lambda pair: pair[0])]


def _is_archive(source: Source) -> bool:
    return source.is_zip() and not workbooks.is_workbook(source)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


class _Finder:
    def __init__(self, scratch: Path, report: Report) -> None:
        self._scratch, self._report, self._count = scratch, report, 0

    def loose(self, files: list[Source], is_named: bool) -> Sequence[Source | Folder]:
        """They are a tournament if its entry list is among them, or all are plainly its rounds."""
        kinds = [_loose_kind(file) for file in files]
        are_rounds = len({file.name for file in files}) == len(files) > 1 and all(
            kind == ROUND and is_round_name(file.name) and header_among(_header(file), JUDGES)
            for file, kind in zip(files, kinds, strict=True)
        )
        if ENTRIES not in kinds and not (are_rounds or is_named):
            return files
        first = files[0]  # an upload is kept under a number, in a folder that says nothing
        name = first.path.resolve().parent.name if first.path.name == first.name else ""
        return self._tournament(name, list(zip(files, kinds, strict=True)))

    def within(self, sources: list[Source]) -> list[Source | Folder]:
        """Of one folder or zip. Each folder in it that has rounds is a tournament."""
        folders: dict[PurePosixPath, list[tuple[Source, str]]] = defaultdict(list)
        files = (file for source in sources for file in self._files(source))
        for file in sorted(files, key=lambda file: list(map(natural, file.name.split("/")))):
            folders[PurePosixPath(file.name).parent].append((file, _kind(file)))
        kinds = {path: {kind for _, kind in own} for path, own in folders.items()}
        for path in kinds:  # the rounds may lie in a folder beside their list
            above = kinds.get(path.parent, set())
            is_listed = ENTRIES in above - kinds[path] and ROUND not in above
            if is_listed and sum(other.parent == path.parent for other in kinds) == 1:
                folders[path.parent] += folders.pop(path)
        found = [
            it
            for p, own in folders.items()
            for it in self._tournament(stem_of(p.name), _needed(own))
        ]
        if not found:
            top = sources[0].name.partition("/")[0]
            raise Refusal(f"{top}: it holds no round (a table with Aff, Neg and Win).")
        return found

    def _tournament(self, name: str, files: list[tuple[Source, str]]) -> list[Source | Folder]:
        folder = Folder(name)
        rounds: dict[str, Source] = {}
        for file, kind in files:
            if kind == ROUND and rounds.setdefault(stem_of(file.name), file) is not file:
                other = rounds[stem_of(file.name)].name
                raise file.refusal(f"{other} is the same round. Leave one of them out.")
            if kind == ENTRIES:
                folder.entries.append(file)
            elif kind == NO_USE:
                self._report.unread[Unread("file", file.name, NOT_READ)] = 1
        folder.rounds = {each: rounds[each] for each in in_order_of_play(rounds)}
        alone = [file for file, kind in files if kind == ALONE]
        return [folder, *alone] if folder.rounds or folder.entries else [*alone]

    def _files(self, source: Source) -> Iterator[Source]:
        """Each is named by its path, from the folder or zip that was given."""
        if any(map(_is_hidden, source.name.split("/")[1:])):
            return
        if source.path.is_dir():
            for folder, inner, names in os.walk(source.path):
                inner[:] = [name for name in inner if not _is_hidden(name)]
                for path in (Path(folder, name) for name in names):
                    if path.is_file():
                        name = storable(f"{source.name}/{path.relative_to(source.path).as_posix()}")
                        if not _is_hidden(path.name):
                            Source.of(path, name)  # refuses a file that cannot be read
                            yield from self._files(replace(source, path=path, name=name))
        elif source.name.lower().endswith(".zip") or "/" not in source.name:
            yield from self._unzipped(source)
        else:
            self._count_one(source)
            yield source

    def _unzipped(self, source: Source) -> Iterator[Source]:
        with source.open_zip() as archive:
            for member in archive.infolist():
                parts = [p for p in member.filename.replace("\\", "/").split("/") if p.strip(".")]
                if member.is_dir() or not parts or any(map(_is_hidden, parts)):
                    continue
                name = storable("/".join([source.name, *parts]))
                if name.lower().endswith(".zip"):
                    raise source.refusal(f"it holds another zip, {parts[-1]}. Unzip it first.")
                self._count_one(source)
                path = self._scratch / str(self._count)
                with path.open("wb") as copy, archive.open(member) as packed:
                    if name.lower().endswith(TABLES + DOCUMENTS):
                        shutil.copyfileobj(packed, copy)
                yield replace(source, path=path, name=name)

    def _count_one(self, source: Source) -> None:
        self._count += 1
        if self._count > MAX_FILES:
            raise source.refusal(f"an import takes at most {MAX_FILES:,} files.")


def _needed(files: list[tuple[Source, str]]) -> list[tuple[Source, str]]:
    """Standings also have entries and codes, and a folder of rounds may hold notes of any kind."""
    has_rounds = any(kind == ROUND for _, kind in files)
    lists = [file for file, kind in files if kind == ENTRIES]
    lists = [file for file in lists if LIST_NAME.search(stem_of(file.name))] or lists

    def is_spare(file: Source, kind: str) -> bool:
        if kind == ENTRIES:
            return file not in lists
        return has_rounds and file.name.lower().endswith(DOCUMENTS)

    return [(file, NO_USE if is_spare(file, kind) else kind) for file, kind in files]


def _header(source: Source) -> list[str]:
    return open_table(replace(source, report=Report())).header


def _kind(source: Source) -> str:
    name = source.name.lower()
    if not name.endswith(TABLES + DOCUMENTS) or not source.head(4096).strip(BLANK):
        return NO_USE
    try:
        return ALONE if name.endswith(DOCUMENTS) else _table_kind(_header(source))
    except Refusal:
        if name.endswith(".txt"):
            return NO_USE
        raise  # it may be a round, without which every later rating would be wrong


def _loose_kind(source: Source) -> str:
    """A file that was named is never passed over: if it is of no use, reading it says why."""
    try:
        is_table = not (source.name.lower().endswith(DOCUMENTS) or looks_like_json(source))
        kind = _table_kind(_header(source)) if is_table else ALONE
    except Refusal:
        return ALONE
    return ALONE if kind == NO_USE else kind


def _table_kind(header: list[str]) -> str:
    columns = columns_of(header)
    if columns.keys() & {"instigator", "contender"}:
        is_round = columns.keys() >= {"instigator", "contender"} and not columns.keys() & {
            "event",
            "id",
        }
        names_people = any("speaker" in field for field in room_columns(header))
        return ROUND if is_round and not names_people else ALONE
    if is_entry_list(header):
        return ENTRIES
    return ALONE if names_side(room_columns(header), 0) else NO_USE
