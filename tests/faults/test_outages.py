from concurrent.futures import ThreadPoolExecutor

from tests.faults.checks import assert_whole, values
from tests.faults.tripwires import Tripwire, full_disk
from tests.live_site import wait_for
from tests.live_study import LiveStudy, write_corpus


def test_with_no_worker_the_page_says_so_and_the_job_runs_when_one_starts(embedded):
    embedded.start("web")
    study = LiveStudy(embedded)
    job = study.start_import(write_corpus(embedded.folder / "three.csv", 3))
    assert "No worker is running" in study.admin.page(f"/p/study/jobs/{job['id']}/")
    embedded.spawn("worker")
    assert study.result(job)["added"] == 3
    assert values(study, "Proposition.objects.count()") == [3]


def test_redis_and_then_postgresql_crash_and_come_back(team, redis, postgresql):
    team.start()
    study = LiveStudy(team, annotators=2)
    study.open_training(100)
    first, second = study.annotators

    # A job that ends during the outage cannot be acknowledged to Redis.
    writing = Tripwire(team, "INSERT INTO annotation_proposition", "pause")
    job = study.start_import(write_corpus(team.folder / "running.csv", 10, start=100))
    writing.wait()
    redis.kill()
    try:
        writing.release()
        assert study.result(job)["added"] == 10
        job = study.start_import(write_corpus(team.folder / "more.csv", 40, start=110))
        first.answer(10)
        assert first.failures == []
        assert study.get(f"jobs/{job['id']}/")["status"] == "queued"
        assert "The broker is not answering" in study.admin.page("/health/")
    finally:
        redis.start()
    assert study.result(job)["added"] == 40
    assert "Restarting it" not in team.log()

    writing = Tripwire(team, "INSERT INTO annotation_proposition", "pause")
    job = study.start_import(write_corpus(team.folder / "yet-more.csv", 50, start=150))
    writing.wait()
    postgresql.kill()
    with ThreadPoolExecutor(2) as crowd:
        try:
            shifts = crowd.map(lambda annotator: annotator.answer(10), study.annotators)
            writing.release()
            wait_for(lambda: first.failures and second.failures, "both to be turned away")
            assert study.admin.get("/healthz").status_code == 503
        finally:
            postgresql.start()
        assert all(shifts)
    assert set(first.failures + second.failures) == {503}
    assert study.result(job)["added"] == 50
    assert values(study, "Proposition.objects.count()") == [200]
    assert "Starting another" not in team.log()
    assert_whole(study)


def test_on_a_full_disk_nothing_is_acknowledged_that_was_not_stored(embedded):
    embedded.start()
    study = LiveStudy(embedded)
    study.open_training(200)
    (annotator,) = study.annotators
    annotator.answer(3)
    starting = Tripwire(embedded, "annotation_job.*Saving", "pause")
    job = study.start_import(write_corpus(embedded.folder / "more.csv", 5000, start=200))
    starting.wait()

    with full_disk(embedded):
        starting.release()
        assert "disk is full" in study.ended(job)["error"]
        # Answers fit for as long as the database file has room in its pages.
        while (reply := annotator.send([entry := annotator.entry(note="x" * 1500)])).is_success:
            annotator.acknowledged.append(entry["token"])
            annotator.cards = reply.json()["cards"]
        assert (reply.status_code, "disk is full" in reply.json()["error"]) == (503, True)
        assert "Overview" in study.admin.page("/p/study/")
        backup = embedded.run("backup", check=False)
        assert (backup.returncode, "No space left" in backup.stderr) == (1, True)
    assert list((embedded.home / "backups").iterdir()) == []
    assert values(study, "Proposition.objects.count()") == [200]
    assert_whole(study)

    annotator.answer(3)
    assert study.result(study.post(f"jobs/{job['id']}/retry/"))["added"] == 5000
    assert_whole(study)


def test_sqlite_puts_each_commit_on_the_disk(embedded):
    code = """
from django.db import connection
for name in ("journal_mode", "synchronous", "fullfsync"):
    print(connection.cursor().execute(f"PRAGMA {name}").fetchone()[0])
"""
    full = "2"
    assert embedded.python(code).split() == ["wal", full, "1"]
