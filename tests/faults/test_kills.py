"""SIGKILL at the worst moment. `serve` replaces the process, and the work is done once."""

from tests.faults.checks import assert_whole, values
from tests.faults.tripwires import Tripwire
from tests.live_study import LiveStudy, write_corpus

ANSWER = 'INSERT INTO "annotation_judgment"'


def test_an_answer_is_stored_once_if_the_web_process_dies_before_or_after_its_commit(either):
    either.start()
    study = LiveStudy(either)
    study.open_training(30)
    (annotator,) = study.annotators
    for action in ("die", "die-after-commit"):
        annotator.answer(3)
        Tripwire(either, ANSWER, action)
        annotator.answer(1)
    assert len(annotator.failures) == 2
    assert_whole(study)


def test_a_worker_dies_in_an_import_in_a_fold_and_in_a_routing(either):
    either.start()
    study = LiveStudy(either)

    Tripwire(either, "INSERT INTO annotation_item", "die")
    job = study.start_import(write_corpus(either.folder / "corpus.csv", 300, labelled=120))
    assert study.result(job)["added"] == 300

    Tripwire(either, "Training fold 3 of", "die")
    run = study.result(study.post("runs/", model="linear"))["run"]

    Tripwire(either, r'UPDATE "annotation_item" SET .*"routing_id"', "die")
    assert study.result(study.post("routings/", run=run)) == {"moved": 720}

    assert either.log().count("Starting another") == 3
    assert values(
        study,
        "[Proposition.objects.count(), CorpusImport.objects.count(), Judgment.objects.count()]",
        "[job.attempt for job in Job.objects.filter(kind='train_fold').order_by('id')]",
        "[ModelRun.objects.count(), Routing.objects.count()]",
        "Prediction.objects.filter(item__split='heldout').count()",
    ) == [[300, 1, 480], [1, 1, 2, 1, 1], [1, 4], 720]
    assert_whole(study)
