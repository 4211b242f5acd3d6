"""What the reconciled stage adds up to, for the plan and for the import's record."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import orjson

from annotation.common.files.plan import Change, Fate, PlannedRow
from annotation.common.files.report import Rejection
from annotation.common.runs import runs_of
from annotation.common.sql import analyse, execute, fetch
from annotation.corpus.models import CorpusImport, has_arrived
from annotation.importing.actions.steps.catalogue import READ_AT_ONCE
from annotation.importing.actions.steps.reconciling import ABOUT_CHARACTERS
from annotation.importing.actions.steps.staging import Stage
from annotation.importing.contents import Part

PLAIN_ROWS = "staged_row r WHERE NOT EXISTS (SELECT 1 FROM staged_fate f WHERE f.n = r.n)"
STORED_LINK = """
    annotation_proposition a CROSS JOIN annotation_proposition b CROSS JOIN annotation_link k
    WHERE a.project_id = %(project)s AND a.external_id = l.premise
        AND b.project_id = %(project)s AND b.external_id = l.claim
        AND k.premise_id = a.id AND k.claim_id = b.id AND k.kind = l.kind"""
LINKED = "It has a link that the project lacks."


def _exists(end: str) -> str:
    return f"""(EXISTS (SELECT 1 FROM staged_row r WHERE r.external_id = l.{end}) OR EXISTS (
        SELECT 1 FROM annotation_proposition p
        WHERE p.project_id = %(project)s AND p.external_id = l.{end} AND {has_arrived("p.id")}))"""


def settle_links(project_id: int, stage: Stage) -> list[list[int]]:
    """Leave only the links that are to be added. Returns the runs of those that are stored."""
    given = {"project": project_id}
    analyse("staged_row", "staged_fate", rows=stage.records)
    stored = fetch(f"SELECT k.id FROM staged_link l CROSS JOIN {STORED_LINK}", given)
    execute(f"DELETE FROM staged_link AS l WHERE EXISTS (SELECT 1 FROM {STORED_LINK})", given)
    for end in ("premise", "claim"):
        execute(f"DELETE FROM staged_link AS l WHERE NOT {_exists(end)}", given)
    execute(
        """UPDATE staged_fate AS f SET fate = %s, reason = %s WHERE fate = %s
            AND EXISTS (SELECT 1 FROM staged_link l WHERE l.file = f.file AND premise = external_id)
            AND NOT EXISTS (
                SELECT 1 FROM staged_row r WHERE r.external_id = f.external_id AND stored_id = 0
            )""",
        [Fate.CHANGED.value, LINKED, Fate.SAME.value],
    )
    return runs_of(pk for (pk,) in stored)


def counts_of(rejected: Sequence[Rejection]) -> Counter[Fate]:
    found = fetch("SELECT fate, COUNT(*) FROM staged_fate GROUP BY fate")
    counts = Counter({Fate(fate): number for fate, number in found})
    counts[Fate.NEW] += fetch(f"SELECT COUNT(*) FROM {PLAIN_ROWS if found else 'staged_row'}")[0][0]
    counts[Fate.REJECTED] = len(rejected)
    return +counts


def totals_of() -> dict[str, int]:
    """After `applying.prepare`."""
    sizes = dict(fetch("SELECT label_set, COUNT(*) FROM staged_label GROUP BY label_set"))
    totals = dict.fromkeys(("added", "updated", "labels"), 0)
    for label_set, rows, stored in fetch(
        "SELECT label_set, COUNT(*), COUNT(NULLIF(stored_id, 0)) FROM staged_row GROUP BY label_set"
    ):
        totals["added"] += rows - stored
        totals["updated"] += stored
        totals["labels"] += rows * sizes.get(label_set, 0)
    links = "SELECT COUNT(*) FROM (SELECT DISTINCT premise, claim, kind FROM staged_link) l"
    return totals | {"links": fetch(links)[0][0]}


def planned_rows(stage: Stage, rejected: Sequence[Rejection]) -> Iterator[PlannedRow]:
    def place(row: PlannedRow) -> tuple[int, int]:
        file = stage.files.get(row.file)
        return file.number if file else len(stage.files), row.line

    bad = (PlannedRow(it.file, it.line, Fate.REJECTED, reason=it.reason) for it in rejected)
    return heapq.merge(_staged_rows(stage), sorted(bad, key=place), key=place)


def _staged_rows(stage: Stage) -> Iterator[PlannedRow]:
    names, fates = list(stage.files), {each.value: each for each in Fate}
    for last in range(0, stage.records, READ_AT_ONCE):
        among = f"n > {last} AND n <= {last + READ_AT_ONCE}"
        for _, file, line, key, about, fate, listed, reason in fetch(
            f"""SELECT * FROM staged_fate WHERE {among} UNION ALL
            SELECT n, file, line, external_id, SUBSTR(text, 1, {ABOUT_CHARACTERS}), 'new', '[]', ''
            FROM {PLAIN_ROWS} AND {among} ORDER BY 1"""
        ):
            changes = tuple([Change(*each) for each in orjson.loads(listed)])
            yield PlannedRow(names[file], line, fates[fate], key, about, changes, reason)


def parts_of(corpus_import: CorpusImport, stage: Stage) -> list[Part]:
    """After it has been applied."""
    pks, given, whole = defaultdict(list), [corpus_import.project_id], None
    if len(stage.files) == 1 and not fetch("SELECT 1 FROM staged_fate LIMIT 1"):
        own = "FROM annotation_proposition WHERE corpus_import_id = %s"
        [(first, last, count)] = fetch(
            f"SELECT MIN(id), MAX(id), COUNT(*) {own}", [corpus_import.pk]
        )
        if count and last - first + 1 == count:  # as usual, and then answers need not wait longer
            whole = [[first, last]]
        else:
            pks[0] = [pk for (pk,) in fetch(f"SELECT id {own}", [corpus_import.pk])]
    else:
        for file, pk in fetch(
            f"""SELECT s.file, p.id FROM (
                SELECT file, external_id FROM staged_fate WHERE fate <> 'in_doubt'
                UNION ALL SELECT file, external_id FROM {PLAIN_ROWS}
            ) s CROSS JOIN annotation_proposition p
            WHERE p.project_id = %s AND p.external_id = s.external_id""",
            given,
        ):
            pks[file].append(pk)
    for file in stage.files.values():
        file.part.material = file.part.material or f"{corpus_import.pk}.{file.number}"
        file.part.propositions = whole or runs_of(pks[file.number])
    return [file.part for file in stage.files.values()]
