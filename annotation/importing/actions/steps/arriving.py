"""Writing a large import's new rows where nobody sees them, so that answers need not wait.

SQLite has one writer, so there the propositions are committed in slices, hidden by an `Arrival`.
On PostgreSQL the transaction hides them, and takes the project's lock only at its end.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from annotation.common.sql import execute, fetch
from annotation.corpus.models import Arrival, CorpusImport, Split
from annotation.importing.actions.steps.applying import add_propositions
from annotation.jobs.slices import Writing, write_in_slices
from annotation.projects.models import Project

# With a project's id, the key of an advisory lock that no other program takes.
IMPORTS_LOCK = 0x41524749


class Overtaken(Exception):
    """The project is no longer the one that was planned for. Nothing has been stored."""


@contextmanager
def turn_to_save(project: Project | None) -> Iterator[None]:
    """On SQLite, one import at a time. So whatever is still arriving was left by a crash."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        # Whoever has the turn may be waiting for this transaction. They start again instead.
        _clear(Arrival.objects.filter(corpus_import__project=project))
        yield
        return
    with FileLock(settings.ARGUMARK_HOME / "import.lock"):
        _clear(Arrival.objects.all())
        try:
            yield
        finally:
            with suppress(Error):  # on a full disk they stay hidden, and go with the next import
                _clear(Arrival.objects.all())


def queue_behind_imports(project: Project) -> None:
    """Until the transaction ends. Two that add one id would otherwise wait for each other."""
    if connection.vendor == "postgresql":
        execute("SELECT pg_advisory_xact_lock(%s, %s::int)", [IMPORTS_LOCK, project.pk % 2**31])


def begin(stored: CorpusImport, first_id: int = 0, last_id: int = 0) -> Arrival:
    stored.save()
    return Arrival.objects.create(corpus_import=stored, first_id=first_id, last_id=last_id)


def write_unseen(stored: CorpusImport, writing: Writing, check: Callable[[], None]) -> None:
    """The staged rows that are new. `check` raises Overtaken if their ids may be taken by now."""
    numbers = [n for (n,) in fetch("SELECT n FROM staged_row WHERE stored_id = 0 ORDER BY n")]
    with writing():
        check()
        used = "SELECT MAX(seq) FROM sqlite_sequence WHERE name = 'annotation_proposition'"
        first = (fetch(used)[0][0] or 0) + 1
        arrival = begin(stored, first, first + len(numbers) - 1)
        # While the last one is there, no other row can be given an id in the range.
        add_propositions(stored, (arrival.last_id, numbers[-1], numbers[-1]))

    @contextmanager
    def checked() -> Iterator[None]:
        with writing():
            check()
            if not _own(stored).exists():
                raise Overtaken
            yield

    def add(some: Sequence[int]) -> None:
        add_propositions(stored, (first + bisect_left(numbers, some[0]), some[0], some[-1]))

    write_in_slices(numbers[:-1], add, checked)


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


def _own(stored: CorpusImport) -> QuerySet[Arrival]:
    return Arrival.objects.filter(corpus_import=stored)


def _clear(arrivals: QuerySet[Arrival]) -> None:
    """Repeatable. The last proposition goes last, since it keeps the range of ids free."""
    for each in arrivals:
        import_id = each.corpus_import_id
        written = "SELECT id FROM annotation_proposition WHERE corpus_import_id = %s ORDER BY id"
        ids = [pk for (pk,) in fetch(written, [import_id])]
        write_in_slices(ids[:-1], partial(_remove, import_id), transaction.atomic)
        with transaction.atomic():
            _remove(import_id, [each.first_id, each.last_id])
            each.delete()
            execute("DELETE FROM annotation_corpusimport WHERE id = %s", [import_id])


def _remove(import_id: int, ids: Sequence[int]) -> None:
    execute(
        "DELETE FROM annotation_proposition WHERE corpus_import_id = %s AND id BETWEEN %s AND %s",
        [import_id, ids[0], ids[-1]],
    )
