"""A large import writes its new rows before it takes the project's lock, where nobody sees them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from annotation.common.files.sources import Source
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.models import Arrival, CorpusImport, Proposition
from annotation.corpus.queries import corpus_revision
from annotation.importing.actions import saving
from annotation.importing.actions.imports import import_files
from annotation.importing.actions.planning import plan_import
from annotation.importing.actions.steps import applying, arriving
from annotation.jobs.attempt import Stopped
from annotation.labelling.models import Judgment
from annotation.projects.models import Project
from annotation.study.splits.actions import SplitPlan, split_corpus
from tests.live_study import write_corpus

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
        def interrupted(*arguments):
            monkeypatch.setattr(module, name, write)
            write(*arguments)
            with ThreadPoolExecutor(1) as pool:
                pool.submit(elsewhere, action).result()

        monkeypatch.setattr(module, name, interrupted)

    return arrange


def rows():
    return [each._base_manager.count() for each in (Proposition, CorpusImport, Arrival)]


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
def test_one_that_is_stopped_leaves_nothing(project, large, midway, monkeypatch, is_killed):
    def stop():
        if is_killed:  # then it cannot tidy up either
            patch.setattr(arriving, "_clear", lambda arrivals: None)
        raise Stopped

    midway(stop)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        import_files(project, [large])
    assert rows() == ([10 + SIZE, 2, 1] if is_killed and ON_SQLITE else [10, 1, 0])
    assert (project.propositions.count(), project.imports.count()) == (10, 1)
    assert import_files(project, [large]).added == SIZE
    assert rows() == [10 + SIZE, 2, 0]
