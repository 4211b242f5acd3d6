"""A large import writes its new rows before it takes the project's lock, where nobody sees them."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.core.cache import caches
from django.db import connection, transaction

from annotation.common.errors import Refusal
from annotation.common.files.sources import Source
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.models import Arrival, CorpusImport, Proposition
from annotation.corpus.queries import corpus_revision
from annotation.importing.actions import saving
from annotation.importing.actions.imports import import_files
from annotation.importing.actions.planning import plan_import
from annotation.importing.actions.steps import applying, arriving
from annotation.jobs.attempt import Stopped
from annotation.jobs.models import Job
from annotation.jobs.runner import run_to_end
from annotation.labelling.actions.items import SETTLED_FIELDS
from annotation.labelling.models import Item, Judgment
from annotation.projects.actions.projects import create_project
from annotation.projects.models import Member, Project
from annotation.projects.queries import find_project
from annotation.publishing.actions.exports import export
from annotation.study.guidelines.actions.deleting import delete_type
from annotation.study.splits.actions import SplitPlan, split_corpus
from tests.crawling import crawl
from tests.live_study import CUES, write_corpus

pytestmark = pytest.mark.django_db(transaction=True)
SIZE = 300
ON_SQLITE = connection.vendor == "sqlite"


@pytest.fixture
def large(project, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "LARGE_FROM", 100)
    import_files(project, [write_corpus(tmp_path / "first.csv", 10)])
    return write_corpus(tmp_path / "large.csv", SIZE, labelled=15, start=10)


@pytest.fixture
def midway(monkeypatch):
    """Have another connection do something once, when all of the new propositions are written."""
    module, name = (arriving, "write_unseen") if ON_SQLITE else (applying, "apply")
    write = getattr(module, name)

    def elsewhere(action):
        try:
            action()
        finally:
            connection.close()

    def arrange(action):
        def interrupted(*arguments, **options):
            monkeypatch.setattr(module, name, write)
            write(*arguments, **options)
            with ThreadPoolExecutor(1) as pool:
                pool.submit(elsewhere, action).result()

        monkeypatch.setattr(module, name, interrupted)

    return arrange


@pytest.fixture
def by_annotators(large, tmp_path):
    """Agreed and disputed answers, to new propositions and to three that the project has."""
    lines = [
        f"p{n},They {cue} repair road {n},{name},{'yes' if n % modulus else 'no'},no"
        for n in range(7, 10 + SIZE)
        for cue in [[*CUES.values(), "did", "never"][n % 6]]
        for name, modulus in (("al", 2), ("bo", 3))
    ]
    path = tmp_path / "annotators.csv"
    path.write_text("\n".join(["id,text,annotator,normative,future", *lines]))
    return path


def rows():
    return [each._base_manager.count() for each in (Proposition, CorpusImport, Arrival)]


def label_rows():
    return [each._base_manager.count() for each in (Item, Judgment, Member)]


def exported(project):
    return b"".join(export(project).chunks)


def test_until_its_end_the_lock_is_free_and_nothing_shows(project, large, midway):
    revision, seen = corpus_revision(project), []

    def look():
        with transaction.atomic():
            project.lock()
        with plan_import(project, [Source.of(large)], ImportOptions()) as planned:
            seen.append(planned.plan.totals["added"])
        seen.extend([Proposition.stored.count(), project.imports.count(), corpus_revision(project)])

    midway(look)
    result = import_files(project, [large])
    assert seen == [SIZE, 10, 1, revision]
    assert (result.added, result.labels, Judgment.objects.count()) == (SIZE, 20, 20)
    in_order = project.propositions.order_by("id").values_list("external_id", flat=True)
    assert list(in_order) == [f"p{n}" for n in range(10 + SIZE)]
    assert rows() == [10 + SIZE, 2, 0]
    assert import_files(project, [large]).unchanged == SIZE


def test_labels_end_as_they_would_under_the_lock(project, by_annotators, midway, tmp_path):
    seen = []
    midway(lambda: seen.extend([Item.stored.count(), Judgment.stored.count(), exported(project)]))
    before = exported(project)
    assert import_files(project, [by_annotators]).labels == 4 * (SIZE + 3)
    assert seen == [0, 0, before]

    other = create_project("Other")
    with transaction.atomic():
        for path in (tmp_path / "first.csv", by_annotators):
            import_files(other, [path])
    states = [
        sorted(it.items.values_list("proposition__external_id", "type__key", *SETTLED_FIELDS))
        for it in (project, other)
    ]
    assert states[0] == states[1]
    assert {"final", "disputed"} == {row[2] for row in states[0]}
    assert exported(project) == exported(other)


@pytest.mark.only_on("sqlite")
def test_no_page_shows_what_is_arriving(project, large, midway, admin, client_of, tmp_path):
    client, seen = client_of(admin), []

    def fetch(address):
        reply = client.get(address, follow=True)
        is_page = not reply.streaming and "text/html" in reply["Content-Type"]
        return reply.content.decode() if is_page else None

    def numbers():
        caches["process"].clear()
        pages = crawl(fetch, [f"/p/{project.slug}/"], most_of_one_path=1)
        words = ((at, re.sub(r"<[^>]*>|\d+\s\w+ ago", " ", page)) for at, page in pages)
        seen.append({at: re.findall(r"\d+", text) for at, text in words if at.startswith("/p/")})

    split_corpus(project, SplitPlan(0.5, 0))
    numbers()
    midway(numbers)
    import_files(project, [write_corpus(tmp_path / "all.csv", SIZE, 10 + SIZE, start=10)])
    numbers()
    assert seen[0] == seen[1] != seen[2]


@pytest.mark.only_on("sqlite")
def test_a_question_can_be_deleted_meanwhile(project, by_annotators, midway, admin):
    midway(lambda: delete_type(admin, project.types.get(key="future")))
    import_files(project, [by_annotators])
    assert project.items.filter(type__key="normative").count() == SIZE + 3
    assert project.members.filter(user=None).count() == 2
    assert Item._base_manager.count() == Item.objects.count()


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("meanwhile", ["nothing", "created", "stopped"])
def test_a_new_project_appears_only_with_its_rows(large, midway, meanwhile):
    def act():
        assert find_project("New") is None
        if meanwhile == "created":
            create_project("New")
        elif meanwhile == "stopped":
            raise Stopped

    midway(act)
    with suppress(Stopped):
        import_files("New", [large])
    for job in Job.objects.all():
        with pytest.raises(Refusal, match="has been deleted"):  # the job goes with its project
            run_to_end(job)
    new = Project._base_manager.exclude(slug="study")
    found = [(it.slug, it.propositions.count(), it.items.count()) for it in new]
    assert found == ([] if meanwhile == "stopped" else [("new", SIZE, 20)])


def test_a_split_meanwhile_puts_the_new_rows_in_heldout(project, large, midway):
    midway(lambda: split_corpus(Project.objects.get(), SplitPlan(1, 0)))
    import_files(project, [large])
    assert project.propositions.filter(split="heldout").count() == SIZE
    assert project.items.filter(answered__gt=0, split="heldout").count() == 20
    assert rows() == [10 + SIZE, 2, 0]


def test_another_import_meanwhile_makes_it_plan_again(project, large, midway, tmp_path):
    @transaction.atomic
    def overtake():
        import_files(Project.objects.get(), [write_corpus(tmp_path / "more.csv", 5, start=900)])

    midway(overtake)
    assert import_files(project, [large]).added == SIZE
    assert rows() == [15 + SIZE, 3, 0]


@pytest.mark.parametrize("is_killed", [False, True])
def test_one_that_is_stopped_leaves_nothing(project, by_annotators, midway, monkeypatch, is_killed):
    def stop():
        if is_killed:  # then it cannot tidy up either
            patch.setattr(arriving, "clear", lambda arrivals: None)
        raise Stopped

    midway(stop)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        import_files(project, [by_annotators])
    is_left = is_killed and ON_SQLITE
    assert rows() == ([10 + SIZE, 2, 1] if is_left else [10, 1, 0])
    assert label_rows() == ([2 * SIZE, 4 * SIZE, 2] if is_left else [0, 0, 0])
    assert (project.propositions.count(), project.imports.count()) == (10, 1)
    assert not (project.items.exists() or Judgment.stored.exists())
    assert import_files(project, [by_annotators]).added == SIZE
    assert rows() == [10 + SIZE, 2, 0]
    assert label_rows() == [2 * (SIZE + 3), 4 * (SIZE + 3), 2]
