"""Writing a large import's new rows where nobody sees them, so that answers need not wait.

SQLite has one writer, so there they are committed in slices, hidden by an `Arrival`.
On PostgreSQL the transaction hides them, and takes the project's lock only at its end.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from annotation.common.runs import runs_of
from annotation.common.sql import execute, fetch
from annotation.corpus.models import Arrival, CorpusImport, Split
from annotation.importing.actions.steps import adding_labels
from annotation.importing.actions.steps.applying import add_propositions, values_for
from annotation.importing.actions.steps.selection import NEW_ROWS, Selection
from annotation.jobs.slices import Writing, write_in_slices
from annotation.labelling.models import Item
from annotation.projects.models import Member, Project
from annotation.study.deletion.actions import start_erasing

# With a project's id, the key of an advisory lock that no other program takes.
IMPORTS_LOCK = 0x41524749
# In staged rows.
MOST_IN_A_SLICE = 50_000


class Overtaken(Exception):
    """The project is no longer the one that was planned for. Nothing has been stored."""


@contextmanager
def turn_to_save(project: Project | None) -> Iterator[None]:
    """On SQLite, one import at a time. So whatever is still arriving was left by a crash."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        # Whoever has the turn may be waiting for this transaction. They start again instead.
        clear(Arrival.objects.filter(corpus_import__project=project))
        yield
        return
    with FileLock(settings.ARGUMARK_HOME / "import.lock"):
        clear(Arrival.objects.all())
        try:
            yield
        finally:
            with suppress(Error):  # on a full disk they stay hidden, and go with the next import
                clear(Arrival.objects.all())


def queue_behind_imports(project: Project) -> None:
    """Until the transaction ends. Two that add one id would otherwise wait for each other."""
    if connection.vendor == "postgresql":
        execute("SELECT pg_advisory_xact_lock(%s, %s::int)", [IMPORTS_LOCK, project.pk % 2**31])


def begin(stored: CorpusImport, *, with_labels: bool = False) -> None:
    stored.save()
    new_members = adding_labels.name_labels(stored.project) if with_labels else []
    Arrival.objects.create(corpus_import=stored, new_members=new_members)


def write_unseen(
    stored: CorpusImport, writing: Writing, check: Callable[[], None], *, with_labels: bool
) -> None:
    """The staged rows that are new. `check` raises Overtaken if the plan no longer holds."""

    @contextmanager
    def checked() -> Iterator[None]:
        with writing():
            check()
            if not _own(stored).exists():
                raise Overtaken
            yield

    _write_propositions(stored, checked)
    if with_labels:
        adding_labels.find_targets(values_for(stored), NEW_ROWS)
        _write_labels(stored, checked)


def _write_propositions(stored: CorpusImport, writing: Writing) -> None:
    numbers = [n for (n,) in fetch("SELECT n FROM staged_row WHERE stored_id = 0 ORDER BY n")]

    def add(some: Sequence[int]) -> None:
        for low, high in runs_of(some):
            offset = first + bisect_left(numbers, low) - low
            add_propositions(values_for(stored), Selection(_between(low, high), offset))

    with writing():
        first = _next_id("proposition")
        add(numbers[-1:])
        _hide(stored, "proposition", first)
    write_in_slices(numbers[:-1], add, writing, MOST_IN_A_SLICE)


def _write_labels(stored: CorpusImport, writing: Writing) -> None:
    numbers = [n for (n,) in fetch("SELECT n FROM staged_target ORDER BY n")]
    if not numbers:
        return
    [(width,)] = fetch("SELECT MAX(position) + 1 FROM staged_label")
    tables = {"item": adding_labels.add_items, "judgment": adding_labels.add_judgments}

    def add(some: Sequence[int]) -> None:
        for table, add_rows in tables.items():
            offset = firsts[table] - numbers[0] * width
            add_rows(values_for(stored), Selection(_between(some[0], some[-1]), offset, width))

    with writing():
        firsts = {table: _next_id(table) for table in tables}
        add(numbers[-1:])
        for table, first in firsts.items():
            _hide(stored, table, first)
    write_in_slices(numbers[:-1], add, writing, MOST_IN_A_SLICE)


def _between(low: int, high: int) -> str:
    return f"{{n}} BETWEEN {low} AND {high}"


def _next_id(table: str) -> int:
    used = "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s"
    return int(fetch(used, [f"annotation_{table}"])[0][0] or 0) + 1


def _hide(stored: CorpusImport, table: str, first: int) -> None:
    """The last row has been written. While it is there, no other can get an id in the range."""
    _own(stored).update(**{f"first_{table}": first, f"last_{table}": _next_id(table) - 1})


def reveal(stored: CorpusImport) -> None:
    """The commit point, however many rows there are. The caller holds the project's lock."""
    if not _own(stored).delete()[0]:
        raise Overtaken
    stored.created_at = timezone.now()


def follow_split(stored: CorpusImport) -> None:
    """The project may have been split, or its split taken back, since they were written."""
    split = Split.HELDOUT if stored.project.split_at else ""
    if stored.propositions.earliest("id").split != split:
        stored.propositions.update(split=split)
        Item.objects.filter(proposition__corpus_import=stored).update(split=split)


def _own(stored: CorpusImport) -> QuerySet[Arrival]:
    return Arrival.objects.filter(corpus_import=stored)


def clear(arrivals: QuerySet[Arrival]) -> None:
    """Remove what these imports have written. Repeatable."""
    for each in arrivals:
        own = f"corpus_import_id = {each.corpus_import_id}"
        about = f"proposition_id BETWEEN {each.first_proposition} AND {each.last_proposition}"
        for table, is_own in (("judgment", own), ("item", about), ("proposition", own)):
            _remove_hidden(each, table, f"+{is_own}")
        with transaction.atomic():
            Member.objects.filter(pk__in=each.new_members).delete()
            each.delete()
            # One that the import made for itself. A deleted one has its job.
            hidden = Project._base_manager.exclude(deleted_at=None)
            for project in hidden.filter(imports=each.corpus_import_id, jobs=None):
                start_erasing(project)
            execute("DELETE FROM annotation_corpusimport WHERE id = %s", [each.corpus_import_id])


def _remove_hidden(arrival: Arrival, table: str, is_own: str) -> None:
    """The last one goes last, and frees the range of ids in the same transaction."""
    ends = {f"{end}_{table}": 0 for end in ("first", "last")}
    rows = f"FROM annotation_{table} WHERE id BETWEEN %s AND %s AND {is_own}"
    found = fetch(f"SELECT id {rows} ORDER BY id", [getattr(arrival, name) for name in ends])
    ids = [pk for (pk,) in found] or [0]

    def remove(some: Sequence[int]) -> None:
        execute(f"DELETE {rows}", [some[0], some[-1]])
        if some[-1] == ids[-1]:
            Arrival.objects.filter(pk=arrival.pk).update(**ends)

    write_in_slices(ids, remove, transaction.atomic)
