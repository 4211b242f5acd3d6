"""A large project's labels and columns are read ahead, and are never out of date."""

import pytest
from django.core.cache import caches

from annotation.analyses import keeping
from annotation.analyses.queries import columns, labels, sources
from annotation.importing.actions.imports import import_files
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
