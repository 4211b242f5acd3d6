"""Which known tournament a folder is, if any, and which debate each of its rows.

A tournament is known by its pairings and their judges, so its folder and files may be renamed.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from annotation.common.errors import Refusal
from annotation.common.files.plan import EarlierImport, Relation
from annotation.common.files.relations import CLEAR_SHARE, FEW_ROWS, relate
from skill.formats.cells import NAMES, Cells
from skill.formats.records import name_key
from skill.formats.tabroom.folders import stem_of
from skill.formats.tabroom.marks import judges_of, mark_of, pairing_of
from skill.importing.actions.reading import ReadFile
from skill.importing.actions.relating import Related, Said
from skill.importing.queries.known import Known, KnownFile, KnownLeague

# So many pairings and winners do not recur by chance, even with no judge to tell them by.
MANY_ROWS = 12
LIKE_SHARE = 0.3
NO_ROUNDS = "The entry list fits no tournament that has been imported. Import it with its rounds."


@dataclass(eq=False)
class Earlier:
    """The files of one tournament, oldest first, or tables that were imported as none."""

    files: list[KnownFile] = field(default_factory=list)

    @cached_property
    def rows(self) -> dict[Known, Cells]:
        return {debate: debate.said for file in self.files for debate in file.debates}

    @cached_property
    def marks(self) -> set[Hashable]:
        return set().union(*(file.marks for file in self.files))

    @property
    def name(self) -> str:
        events = (file.rows[0].get("event") for file in reversed(self.files))
        return next(filter(None, events), self.files[-1].name)

    def has_import(self, number: int | None) -> bool:
        return any(number in {file.import_id, *file.earlier_imports} for file in self.files)

    def share_among(self, is_known: Callable[[str], object]) -> float:
        codes = {row[side] for row in self.rows.values() for side in NAMES if row[side]}
        return sum(bool(is_known(code)) for code in codes) / len(codes)


def relate_folder(league: KnownLeague, file: ReadFile, said: Said) -> tuple[Related, Earlier]:
    cells = [row.cells for row in file.rows]
    tournaments, tables = _earlier(league)
    if not cells:
        return _for_list(file, [*tournaments, *_by_import(tables)], said)
    marks, rounds = set(map(mark_of, cells)), {row["round"] for row in cells}
    weighed = [(*_weigh(file, marks, rounds, each, said), each) for each in reversed(tournaments)]
    kinds = (Relation.NEW, Relation.IN_DOUBT, Relation.VERSION)
    kind, shared, best = max(
        weighed,
        key=lambda each: (kinds.index(each[0]), each[1], each[2].name == file.name),
        default=(Relation.NEW, 0, Earlier()),
    )
    taken_in = [] if said.as_new else [it for it in tables if _is_round(it, marks, rounds, said)]
    if kind == Relation.NEW and not taken_in:
        return Related(Relation()), Earlier()
    if kind != Relation.VERSION and taken_in:
        kind, best, shared = Relation.VERSION, Earlier(), 0
    best = Earlier([*taken_in, *best.files])
    relation = _relation(kind, best, len(cells), len(marks & best.marks) if taken_in else shared)
    if kind == Relation.IN_DOUBT:
        return Related(relation), Earlier()
    return Related(relation, _paired(best.rows, cells), earlier=best.files[-1]), best


def _earlier(league: KnownLeague) -> tuple[list[Earlier], list[KnownFile]]:
    tournaments: dict[Hashable, Earlier] = defaultdict(Earlier)
    for file in league.files:
        if file.tournament is not None:
            tournaments[file.tournament].files.append(file)
    tables = [file for file in league.files if file.tournament is None]
    return [*tournaments.values()], [it for it in tables if any(d.external_id for d in it.debates)]


def _by_import(tables: list[KnownFile]) -> Iterable[Earlier]:
    imports: dict[int, Earlier] = defaultdict(Earlier)
    for file in tables:
        imports[file.import_id].files.append(file)
    return imports.values()


def _weigh(
    file: ReadFile, marks: set[Hashable], rounds: set[str], earlier: Earlier, said: Said
) -> tuple[str, int]:
    shared = len(marks & earlier.marks)
    is_namesake = name_key(earlier.name) == name_key(file.name)
    is_named, is_stored = earlier.has_import(said.version_of), bool(earlier.files[-1].import_id)
    if said.as_new:
        is_repeat = (is_namesake or not file.name) and marks == earlier.marks
        return Relation.VERSION if is_repeat else Relation.NEW, shared
    if is_named and (said.is_only_file or is_namesake):
        return Relation.VERSION, shared
    share = shared / min(len(marks), len(earlier.marks))
    has_judges = any(judges_of(row.cells) for row in file.rows)
    if is_namesake or not file.name:
        old = {(row.get("round"), pairing_of(row)) for row in earlier.rows.values()}
        met = sum((row.cells["round"], pairing_of(row.cells)) in old for row in file.rows)
        if is_namesake:  # its results and judges may have been filled in since
            share = max(share, met / min(len(file.rows), len(old)))
        codes = {code for _, pairing in old for code in pairing}
        stay = sum(pairing_of(row.cells) <= codes for row in file.rows)
        if rounds.isdisjoint(name for name, _ in old) and stay >= CLEAR_SHARE * len(file.rows):
            if is_namesake:  # further rounds, sent without the earlier ones
                return Relation.VERSION, shared
            share = max(share, LIKE_SHARE)
    is_telling = has_judges and (shared > FEW_ROWS or shared == len(earlier.marks))
    if share >= CLEAR_SHARE and (is_namesake or is_telling or shared >= MANY_ROWS):
        return Relation.VERSION, shared
    is_like = share >= (LIKE_SHARE if is_namesake or has_judges or not file.name else CLEAR_SHARE)
    # Folders that come together are meant to be apart, and so are those that were not named.
    is_open = is_like and is_stored and not said.version_of
    return Relation.IN_DOUBT if is_open else Relation.NEW, shared


def _is_round(table: KnownFile, marks: set[Hashable], rounds: set[str], said: Said) -> bool:
    """A round that was imported as a table, before its folder came."""
    is_told = stem_of(table.name) in rounds or any(map(judges_of, table.rows[:MANY_ROWS]))
    is_named = said.version_of == table.import_id and said.is_only_file
    return is_named or (is_told and len(marks & table.marks) >= CLEAR_SHARE * len(table.marks))


def _for_list(file: ReadFile, known: list[Earlier], said: Said) -> tuple[Related, Earlier]:
    """An entry list that comes alone is for the tournament whose codes it has."""
    if not (entries := file.entries) or not entries.by_name:
        return Related(Relation()), Earlier()
    named = [each for each in known if each.has_import(said.version_of)]
    shares = {each: each.share_among(entries.listed) for each in reversed(named or known)}
    fitting = [each for each, share in shares.items() if share >= CLEAR_SHARE or (named and share)]
    fitting = [each for each in fitting if each.name == file.name] or fitting
    if not fitting:
        raise Refusal(NO_ROUNDS)
    best, *others = sorted(fitting, key=lambda each: -shares[each])
    relation = _relation(Relation.VERSION, best, 0, 0)
    relation = replace(relation, reason=f"The entry list has the codes of {best.name}.")
    if rivals := [each for each in others if shares[each] == shares[best]]:
        raise Refusal(
            f"The entry list fits both {best.name} and {rivals[0].name}. "
            "Give its tournament’s name, or import it with its rounds."
        )
    return Related(relation, dict(enumerate(best.rows)), earlier=best.files[-1]), best


def _relation(kind: str, best: Earlier, rows: int, shared: int) -> Relation:
    latest = max(best.files, key=lambda file: file.import_id)
    if not latest.import_id:
        return Relation()
    earlier = EarlierImport(latest.import_id, best.name, len(best.rows), shared)
    reason = relate(rows, [earlier], as_version_of=str(earlier.id)).reason
    return Relation(kind, earlier.id if kind == Relation.VERSION else None, reason, [earlier])


def _paired(olds: dict[Known, Cells], news: Sequence[Cells]) -> dict[int, Known]:
    """From the surest key to the weakest. Within a round, nobody debates twice."""
    renamed = _renamed_rounds(olds.values(), news)
    keys: list[Callable[[Cells], Hashable]] = [
        mark_of,
        pairing_of,
        lambda row: name_key(row["instigator"]),
        lambda row: name_key(row["contender"]),
        judges_of,
    ]
    found: dict[int, Known] = {}
    left = dict(olds)
    for key_of in keys:
        waiting: dict[Hashable, deque[Known]] = defaultdict(deque)
        for debate, row in left.items():
            waiting[row.get("round", ""), key_of(row)].append(debate)
        for number, row in enumerate(news):
            if number not in found and (key := key_of(row)):
                queue = waiting.get((renamed.get(row["round"], row["round"]), key))
                # A table that was imported alone has no round.
                if queue := queue or (waiting.get(("", key)) if key_of in keys[:2] else None):
                    found[number] = queue.popleft()
                    del left[found[number]]
    return found


def _renamed_rounds(olds: Iterable[Cells], news: Iterable[Cells]) -> dict[str, str]:
    """For each round that has a new name, the one that had its debates and is gone."""
    before: dict[str, set[Hashable]] = defaultdict(set)
    after: dict[str, set[Hashable]] = defaultdict(set)
    for rounds, rows in ((before, olds), (after, news)):
        for row in rows:
            rounds[row.get("round", "")].add(mark_of(row))
    return {
        new: old
        for old in sorted(before.keys() - after.keys() - {""})
        for new in after.keys() - before.keys()
        if len(before[old] & after[new]) >= CLEAR_SHARE * len(before[old])
    }
