"""What a league knows of its debates and the files that brought them, as a plan needs it."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import takewhile

from annotation.common.batches import batches
from annotation.projects.models import Project
from skill.debates.models import Debate, pair
from skill.debates.queries.sides import judge_records, side_records
from skill.formats.cells import NAMES, Cells, cells_of, record_of
from skill.formats.records import DebateRecord, Outcome, name_key, person_key
from skill.formats.results import BYE
from skill.formats.tabroom.marks import mark_of
from skill.formats.tabroom.namesakes import Played, sides_played
from skill.importing.models import ImportedFile
from skill.league.models import League

FILES_SEARCHED = 5


@dataclass(slots=True, eq=False)
class Known:
    """A debate that is stored, was deleted on the site, or is new in this plan."""

    pk: int | None
    external_id: str = ""
    # What files last said of it, and the same without the partial files.
    said: Cells = field(default_factory=dict)
    said_whole: Cells = field(default_factory=dict)
    # As it is stored, once that has been read, and as the plan will leave it.
    stored: Cells | None = None
    planned: Cells | None = None
    # See `Debate.digest`.
    digest: str = ""

    @property
    def is_deleted(self) -> bool:
        return not self.external_id

    @property
    def now(self) -> Cells:
        return self.planned or self.stored or {}

    def hear(self, row: Cells, is_partial: bool) -> None:
        is_one = self.said is self.said_whole or not self.said
        self.said = row if self.said.keys() <= row.keys() else self.said | row
        if not is_partial:
            self.said_whole = self.said if is_one else self.said_whole | row


@dataclass(eq=False)
class KnownFile:
    name: str
    debates: list[Known]
    rows: list[Cells]
    # 0 for a file of the import that is being planned.
    import_id: int = 0
    is_partial: bool = False
    is_rebuilt: bool = False
    # The imports of the versions that it has wholly taken the place of.
    earlier_imports: set[int] = field(default_factory=set)
    # The id of the tournament that all its debates are in, or any other key for a new one.
    tournament: Hashable = None

    @cached_property
    def marks(self) -> set[Hashable]:
        return set(map(mark_of, self.rows))


class KnownLeague:
    def __init__(self, project: Project | None) -> None:
        self.project, self.revision = project, revision_of(project)
        self.files: list[KnownFile] = []
        # The debates that are not deleted, by position.
        self.order: list[Known] = []
        self.imports: dict[int, str] = {}
        # By key: the name of each debater, and the key that each merged spelling stands for.
        self.names: dict[str, str] = {}
        self._merged: dict[str, str] = {}
        self._files_with: dict[Hashable, list[int]] = defaultdict(list)
        self._played: dict[Known, tuple[Cells, list[Played]]] = {}
        self._settled: set[str] = set()
        self.who = cache(self._who)
        if project:
            self._load(project)
        self.by_id = {debate.external_id: debate for debate in self.order}
        self.entered = [debate for debate in self.order if not debate.said]
        self.read_stored(self.entered)

    def _who(self, name: str) -> str:
        key = name_key(name)
        return "" if BYE.fullmatch(key) else self._merged.get(key, key)

    def twice_in(self, record: DebateRecord) -> str:
        """Why it cannot be stored, if one person is on two of its sides."""
        sides: dict[str, int] = {}
        for position, side in enumerate(record.sides):
            for name, institution in [s[:2] for s in side.speakers] or [(side.name, "")]:
                key = person_key(name, institution)
                if sides.setdefault(self._merged.get(key, key), position) != position:
                    return f"“{name}” is on both sides, and nobody can debate against themself."
        return ""

    def people_before(self, debates: Container[Known]) -> list[tuple[str, str]]:
        """Names and institutions as files wrote them, up to the first of these debates."""
        sides = self.played(takewhile(lambda each: each not in debates, self.order))
        return list(dict.fromkeys(it[:2] for side in sides for it in side.people if it.institution))

    def played(self, debates: Iterable[Known]) -> Iterator[Played]:
        """Their sides, as files wrote them."""
        for debate in debates:
            if debate.said.get("sides"):
                if self._played.get(debate, (None,))[0] is not debate.said:
                    self._played[debate] = debate.said, sides_played(record_of(debate.said))
                yield from self._played[debate][1]

    def is_settled(self, key: str) -> bool:
        """Whether a user has split or hidden this person, which a new name would get round."""
        return key in self._settled or self._merged.get(key) in self._settled

    def _load(self, project: Project) -> None:
        for key, name, kept in project.debaters.values_list("key", "name", "merged_into__key"):
            (self._merged if kept else self.names)[key] = kept or name
        self._settled = {
            *project.debaters.filter(is_hidden=True).values_list("key", flat=True),
            *project.debaters.exclude(split_from=None).values_list("split_from__key", flat=True),
        }
        columns = project.debates.order_by("position").values_list("id", "external_id", "digest")
        debates = {pk: Known(pk, key, digest=digest) for pk, key, digest in columns.iterator(5_000)}
        self.order = list(debates.values())
        standing = project.debate_imports.filter(taken_back_at=None)
        self.imports = dict(standing.values_list("id", "file_name"))
        held = dict(project.debates.exclude(tournament=None).values_list("id", "tournament"))
        for pk, earlier in _latest_versions(project).items():
            file = ImportedFile.objects.get(pk=pk)
            own = [debates.get(n) or debates.setdefault(n, Known(n)) for n in file.debate_ids]
            flags = file.is_partial, file.is_rebuilt
            self.add(KnownFile(file.name, own, file.cells, file.debate_import_id, *flags, earlier))
            if len(tournaments := {held.get(d.pk or 0) for d in own if not d.is_deleted}) == 1:
                self.files[-1].tournament = tournaments.pop()

    def add(self, file: KnownFile) -> None:
        for debate, row in zip(file.debates, file.rows, strict=True):
            debate.hear(row, file.is_partial)
        ids = (debate.external_id for debate in file.debates)
        for clue in {*self._clues(file.rows), *map(hash, ids)}:
            self._files_with[clue].append(len(self.files))
        self.files.append(file)

    def files_like(self, name: str, rows: Iterable[Cells]) -> dict[KnownFile, bool]:
        """Those with an id or a pairing of these rows, the latest first.

        True marks the few that are worth searching for corrected rows: those that share the most,
        the latest, and the latest of this name.
        """
        clues = set(self._clues(rows))
        shared = Counter(n for clue in clues for n in self._files_with.get(clue, ()))
        every = range(len(self.files))
        closest = sorted(
            shared, key=lambda n: (shared[n] / (len(self.files[n].rows) + len(clues)), n)
        )
        namesakes = [number for number in every if self.files[number].name == name]
        searched = {*closest[-FILES_SEARCHED:], *every[-FILES_SEARCHED:], *namesakes[-1:]}
        return {self.files[n]: n in searched for n in sorted({*shared, *searched}, reverse=True)}

    def _clues(self, rows: Iterable[Cells]) -> Iterator[int]:
        for row in rows:
            yield hash(self.who(row["instigator"])) ^ hash(self.who(row["contender"]))
            if "id" in row:
                yield hash(row["id"])

    def recognise(self, rows: Iterable[tuple[Known, Cells, str]]) -> None:
        """A row that has its debate's digest is what the file said before it was corrected."""
        found = {debate: row for debate, row, digest in rows if digest == debate.digest}
        for debate, row in found.items():
            debate.said, debate.said_whole, debate.digest = row, row, ""
        for file in self.files if found else []:
            file.rows = [found.get(d, row) for d, row in zip(file.debates, file.rows, strict=True)]

    def read_stored(self, debates: Iterable[Known]) -> None:
        unread = {each.pk: each for each in debates if each.pk and each.stored is None}
        for pk, cells in stored_cells(unread):
            unread[pk].stored = cells


def revision_of(project: Project | None) -> list[int]:
    """Changes with anything that a plan rests on."""
    if project is None:
        return [0, 0, 0]
    revision = League.objects.filter(project=project).values_list("revision", flat=True).first()
    files = ImportedFile.objects.filter(debate_import__project=project).values_list("pk", flat=True)
    return [revision or 0, files.count(), files.order_by("pk").last() or 0]


def stored_cells(debate_ids: Iterable[int]) -> Iterator[tuple[int, Cells]]:
    plain = ["is_forfeit", "lacks_ballot", "date", "time", "event", "category", "topic"]
    plain += ["is_synthetic", "round"]
    tallies = [f"{side}_{kind}" for kind in ("score", "points") for side in NAMES]
    linked = ["id", "instigator__name", "contender__name", "transcript__digest", "stated"]
    for ids in batches(debate_ids):
        rows = Debate.objects.filter(pk__in=ids).values_list(*linked, *tallies, *plain)
        sides, judges = side_records(ids), judge_records(ids)
        for pk, first, second, text, stated, *rest in rows:
            record = DebateRecord(first, second or "", **dict(zip(plain, rest[4:], strict=True)))
            record.stated = Outcome(stated) if stated else None
            record.scores, record.points = pair(*rest[:2]), pair(*rest[2:4])
            record.sides, record.judges = sides.get(pk, ()), judges.get(pk, ())
            if record.sides:
                record.instigator, record.contender, *_ = (*(s.name for s in record.sides), "")
            yield pk, cells_of(record, text or "")


def _latest_versions(project: Project) -> dict[int, set[int]]:
    """The files, oldest first, but for those of which a later one has every row and column.

    Each comes with the imports of the files that it stands for.
    """
    files = ImportedFile.objects.filter(debate_import__project=project).order_by("-id")
    columns = ["id", "debate_import", "debate_ids", "fields", "is_partial"]
    latest: dict[int, set[int]] = {}
    holders: dict[int, list[tuple[int, set[int], set[str]]]] = defaultdict(list)
    for pk, import_id, ids, fields, is_partial in files.values_list(*columns).iterator(10):
        for later, its_ids, its_fields in [] if is_partial else holders[ids[0]]:
            if its_ids.issuperset(ids) and its_fields.issuperset(fields):
                latest[later].add(import_id)
                break
        else:
            latest[pk] = set()
            holder = pk, set(ids), set(fields)
            for debate in [] if is_partial else ids:
                holders[debate].append(holder)
    return dict(reversed(latest.items()))
