"""A large project's labels and columns are read ahead, and are never out of date."""

import pytest
from django.core.cache import caches

from annotation.analyses import keeping
from annotation.analyses.models import Wave
from annotation.analyses.queries import columns, labels, sources
from annotation.importing.actions.imports import import_files
from annotation.labelling.actions.items import queue_sampled
from annotation.labelling.actions.setting_aside import put_answers_back, set_aside
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from tests.live_study import write_corpus


@pytest.fixture
def large(project, tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "LARGE_FROM", 60)
    import_files(project, [write_corpus(tmp_path / "first.csv", 60, labelled=60)])
    return project


def positives_in_a_new_process(project):
    caches["process"].clear()
    for reader in (columns._read, sources._layout, sources._file_labels):
        reader.cache_clear()
    return labels.labels_of(project).values.sum(axis=1).tolist()


def test_a_new_process_reads_no_label_and_no_column_again(large, monkeypatch):
    for module in (labels, columns, sources):
        monkeypatch.delattr(module, "JsonList")
    assert positives_in_a_new_process(large) == [10] * 4
    assert sum(columns.column_of(large, "speaker").sizes.values()) == 60


def test_later_answers_count(large, adjudicator):
    item = large.items.filter(type__key="normative", label=True).first()
    adjudicate(adjudicator, item.pk, Submission.of("no"))
    assert positives_in_a_new_process(large) == [9, 10, 10, 10]


def test_a_later_import_replaces_what_was_kept(large, tmp_path):
    before = set(large.kept_readings.values_list("digest", flat=True))
    import_files(large, [write_corpus(tmp_path / "more.csv", 6, labelled=66, start=60)])
    after = set(large.kept_readings.values_list("digest", flat=True))
    assert len(after) == len(before) > 0
    assert after.isdisjoint(before)
    assert positives_in_a_new_process(large) == [11] * 4


def test_setting_a_files_worker_aside_changes_what_is_counted(project, tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "LARGE_FROM", 60)
    rows = [f"p{n},Text {n},{'al' if n % 3 else 'bo'},yes" for n in range(60)]
    path = tmp_path / "crowd.csv"
    path.write_text("\n".join(["id,text,annotator,normative", *rows]))
    import_files(project, [path])
    worker, counted = project.members.get(name="bo"), []
    for change in (set_aside, put_answers_back):
        change(worker)
        counted.append(labels.labels_of(project).is_counted.sum())
    assert counted == [40, 60]


def test_a_draw_changes_which_labels_are_the_files(large):
    question = large.types.get(key="normative")
    assert labels.labels_of(large).from_files.is_given.sum() == 240
    Wave.objects.create(type=question, number=1, size=1, drawn=1, pool=1, seed=0, arrays=b"")
    queue_sampled(large, question.pk, {large.propositions.earliest("id").pk: 0.5})
    assert labels.labels_of(large).from_files.is_given.sum() == 239
