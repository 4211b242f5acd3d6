"""Writing a large import's new rows where nobody sees them, so that answers need not wait.

SQLite has one writer, so there they are committed in slices, hidden by an `Arrival`.
On PostgreSQL the transaction hides them, and takes the project's lock only at its end.
"""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from annotation.common.sql import execute, fetch
from annotation.corpus.models import Arrival, CorpusImport, Split
from annotation.importing.actions.steps import adding_labels
from annotation.importing.actions.steps.applying import add_propositions, values_for
from annotation.importing.actions.steps.selection import NEW_ROWS, Selection
from annotation.jobs.slices import Writing, write_in_slices
from annotation.labelling.models import Item
from annotation.projects.models import Member, Project

# With a project's id, the key of an advisory lock that no other program takes.
IMPORTS_LOCK = 0x41524749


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


def begin(stored: CorpusImport) -> Arrival:
    stored.save()
    return Arrival.objects.create(corpus_import=stored)


def write_unseen(
    stored: CorpusImport, writing: Writing, check: Callable[[], None], *, with_labels: bool
) -> None:
    """The staged rows that are new. `check` raises Overtaken if the plan no longer holds."""
    with writing():
        check()
        arrival = begin(stored)
        if with_labels:
            arrival.new_members = adding_labels.name_labels(stored.project)
            arrival.save(update_fields=["new_members"])

    @contextmanager
    def checked() -> Iterator[None]:
        with writing():
            check()
            if not _own(stored).exists():
                raise Overtaken
            yield

    given = values_for(stored)
    new_rows = "SELECT n, 1 FROM staged_row WHERE stored_id = 0 ORDER BY n"
    _write_hidden(stored, "proposition", fetch(new_rows), partial(add_propositions, given), checked)
    if with_labels:
        adding_labels.find_targets(given, NEW_ROWS)
        for table, add, sizes in (
            ("item", adding_labels.add_items, adding_labels.items_by_row),
            ("judgment", adding_labels.add_judgments, adding_labels.judgments_by_row),
        ):
            _write_hidden(stored, table, sizes(), partial(add, given), checked)


def _write_hidden(
    stored: CorpusImport,
    table: str,
    sizes: Sequence[tuple[int, ...]],
    add: Callable[[Selection], object],
    writing: Writing,
) -> None:
    """`sizes` has each staged row's number, in order, and how many rows it gives this table."""
    if not sizes:
        return
    before = array("q", accumulate((size for _, size in sizes), initial=0))

    def write(places: Sequence[int]) -> None:
        among = f"{{n}} BETWEEN {sizes[places[0]][0]} AND {sizes[places[-1]][0]}"
        add(Selection(among, first + before[places[0]]))

    with writing():
        used = "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s"
        first = (fetch(used, [f"annotation_{table}"])[0][0] or 0) + 1
        _own(stored).update(**{f"first_{table}": first, f"last_{table}": first + before[-1] - 1})
        # While the last one is there, no other row can be given an id in the range.
        write([len(sizes) - 1])
    write_in_slices(range(len(sizes) - 1), write, writing)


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
            execute("DELETE FROM annotation_corpusimport WHERE id = %s", [each.corpus_import_id])


def _remove_hidden(arrival: Arrival, table: str, is_own: str) -> None:
    """The last one goes last, and frees the range of ids in the same transaction."""
    ends = {f"{end}_{table}": 0 for end in ("first", "last")}
    first, last = (getattr(arrival, name) for name in ends)

    def remove(ids: Sequence[int]) -> None:
        execute(
            f"DELETE FROM annotation_{table} WHERE id BETWEEN {ids[0]} AND {ids[-1]} AND {is_own}"
        )
        if ids[-1] == last:
            Arrival.objects.filter(pk=arrival.pk).update(**ends)

    write_in_slices(range(first, last + 1), remove, transaction.atomic)
