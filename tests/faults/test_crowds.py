import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.faults.checks import assert_whole, values
from tests.faults.tripwires import Tripwire
from tests.live_site import PATIENCE_SECONDS, free_port, wait_for
from tests.live_study import LiveStudy, write_corpus
from tests.migrated import migrated_site


def test_fifty_annotators_with_no_pauses_lose_and_double_nothing(either):
    either.start()
    study = LiveStudy(either, annotators=50)
    study.open_training(300, overlap=2)
    # Half of them reach a second web process, which shares no memory with the first.
    other_url = f"http://127.0.0.1:{(port := free_port())}"
    either.spawn("web", "--port", port)
    wait_for(lambda: other_url in either.log(), "the second web process")
    for annotator in study.annotators[::2]:
        annotator.address = other_url + annotator.address

    with ThreadPoolExecutor(50) as crowd:
        list(crowd.map(lambda annotator: annotator.answer(sys.maxsize), study.annotators))

    assert [each.failures for each in study.annotators] == [[]] * 50
    assert sum(len(each.acknowledged) for each in study.annotators) == 600
    assert values(study, "Item.objects.filter(origin='agreed', answered=2).count()") == [300]
    assert_whole(study)
    assert "Traceback" not in either.log()


def test_four_people_label_through_a_large_import_on_sqlite(embedded):
    embedded.start()
    study = LiveStudy(embedded, annotators=4)
    study.open_training(400)
    large = write_corpus(embedded.folder / "large.csv", 50_000, labelled=50_400, start=400)
    writing = Tripwire(embedded, "INSERT INTO annotation_proposition", "pause")
    job = study.start_import(large)

    is_writing = threading.Event()

    def label(annotator):
        annotator.answer(25)
        is_writing.wait(PATIENCE_SECONDS)  # the rest starts while the import holds the write lock
        annotator.answer(25)

    with ThreadPoolExecutor(4) as crowd:
        shifts = crowd.map(label, study.annotators)
        writing.wait()
        is_writing.set()
        assert "Overview" in study.admin.page("/p/study/")
        writing.release()
        list(shifts)

    assert study.result(job)["added"] == 50_000
    assert [(len(each.acknowledged), each.failures) for each in study.annotators] == [(50, [])] * 4
    assert_whole(study)


def test_a_backup_holds_one_moment_and_holds_nobody_up(either):
    either.start()
    study = LiveStudy(either)
    study.open_training(40)
    (annotator,) = study.annotators
    annotator.answer(10)

    reading = Tripwire(either, 'SELECT "annotation_proposition"."id" AS', "pause")
    backup = either.spawn("backup", either.folder / "backup.zip")
    reading.wait()
    annotator.answer(10)
    reading.release()
    wait_for(lambda: backup.poll() is not None, "the backup")

    with migrated_site(either.folder / "restored") as restored:
        restored.run("restore", either.folder / "backup.zip")
        counts = "[Judgment.objects.count(), Item.objects.filter(state='final').count()]"
        assert json.loads(restored.python(f"print({counts})")) == [10, 10]
    assert_whole(study)
