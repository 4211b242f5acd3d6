import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.urls import reverse
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.jobs import control, stalls, sweeper
from annotation.jobs.kinds import JobKind, Lane
from annotation.jobs.models import Job, Worker
from annotation.jobs.progress import BROKER_DOWN, progress_of
from annotation.jobs.runner import run_job, run_to_end
from tests.steps import add_texts

pytestmark = pytest.mark.django_db(transaction=True)

handlers = {}


def dispatch(attempt):
    return handlers[attempt.job.kind](attempt)


@pytest.fixture
def start(project, settings):
    """`start(handler)` queues a job that runs it. Its parts run `part`."""
    kind = JobKind("A test job", Lane.DATA, f"{__name__}.dispatch")
    settings.JOB_KINDS = {"whole": kind, "part": kind}

    def queue(handler, part=None):
        handlers.update(whole=handler, part=part)
        return control.start_job(project, "whole", {})

    return queue


def fresh(job):
    return Job.objects.get(pk=job.pk)


def add_one(attempt):
    with attempt.writing():
        add_texts(attempt.project, 1)
        attempt.finish("added")


def raising(error):
    def handler(attempt):
        with attempt.writing():
            add_texts(attempt.project, 1)
            raise error

    return handler


def fall_silent():
    Job.objects.update(heartbeat_at=timezone.now() - 2 * sweeper.SILENCE)


def test_a_job_that_is_delivered_to_many_workers_at_once_runs_once(project, start):
    job, together = start(add_one), threading.Barrier(6)

    def deliver(_):
        together.wait()
        run_job(job.pk)
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(deliver, range(6)))
    assert (fresh(job).status, fresh(job).attempt) == ("done", 1)
    assert project.propositions.count() == 1


def test_a_worker_that_was_given_up_on_can_no_longer_write(project, start):
    def stall_the_first_time(attempt):
        if attempt.job.attempt == 1:
            fall_silent()
            sweeper.requeue_silent()
            run_job(attempt.job.pk)
        add_one(attempt)

    assert run_to_end(start(stall_the_first_time)) == "added"
    assert project.propositions.count() == 1


def test_a_job_that_kills_three_workers_fails_and_says_so(start):
    job, statuses = start(add_one), []
    for _ in range(3):
        Job.objects.update(status="running")
        fall_silent()
        sweeper.requeue_silent()
        statuses.append(fresh(job).status)
    assert statuses == ["queued", "queued", "failed"]
    assert "stopped 3 times" in fresh(job).error
    control.retry_job(job)
    assert run_to_end(job) == "added"


def test_a_worker_that_is_stopped_requeues_its_job_without_losing_a_try(project, start):
    job = start(raising(SystemExit()))
    with pytest.raises(SystemExit):
        run_job(job.pk)
    assert (fresh(job).status, fresh(job).lost_workers) == ("queued", 0)
    assert not project.propositions.exists()


@pytest.mark.parametrize(
    ("error", "reason", "tries"),
    [
        (Refusal("Line 3 is empty."), "Line 3 is empty.", 1),
        (KeyError("text"), "KeyError", 1),
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full", 1),
        (OperationalError("the connection is lost"), "connection is lost", 3),
    ],
)
def test_a_failure_gives_its_reason_and_applies_nothing(project, start, error, reason, tries):
    job = start(raising(error))
    with pytest.raises(Refusal, match=reason):
        run_to_end(job)
    assert (job.status, job.attempt) == ("failed", tries)
    assert not project.propositions.exists()


def test_a_cancelled_job_writes_nothing_more(project, start):
    def cancelled_meanwhile(attempt):
        control.cancel_job(attempt.job)
        add_one(attempt)

    with pytest.raises(Refusal, match="cancelled"):
        run_to_end(start(cancelled_meanwhile))
    assert not project.propositions.exists()


def test_trying_again_keeps_the_parts_that_were_done(start):
    runs = []

    def whole(attempt):
        if not attempt.job.parts.exists():
            attempt.split_into_parts("part", [{"n": n} for n in range(3)], weight=0.9)
        return sorted(part.result for part in attempt.job.parts.all())

    def part(attempt):
        runs.append(attempt.arguments["n"])
        if runs == [0, 1]:
            raise Refusal("Not this time.")
        return runs[-1]

    job = start(whole, part)
    with pytest.raises(Refusal, match="Not this time"):
        run_to_end(job)
    control.retry_job(job)
    assert progress_of(fresh(job)).fraction == pytest.approx(0.3)
    assert run_to_end(job) == [0, 1, 2]
    assert runs == [0, 1, 1, 2]
    with pytest.raises(Refusal, match="Only a failed"):
        control.retry_job(job)


def test_after_an_outage_living_workers_get_time_to_speak(start, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(sweeper, "monotonic", lambda: clock[0])
    job, worker = start(add_one), sweeper.Sweeper(["machine"], pytest.fail)
    Job.objects.update(status="running")
    fall_silent()
    statuses = []
    for clock[0] in (60, 63, 66, 69):
        worker.step()
        statuses.append(fresh(job).status)
    assert statuses == ["running", "running", "running", "queued"]


def test_a_worker_that_takes_no_work_is_reported_and_restarted(
    start, admin, client_of, monkeypatch
):
    restarts, job = [], start(add_one)
    worker = sweeper.Sweeper([job.lane], lambda: restarts.append(1))
    monkeypatch.setattr(sweeper, "send_wake_up", lambda _: False)
    monkeypatch.setattr(stalls, "broker_answers", lambda: False)
    admin.user.is_superuser = True
    admin.user.save()
    client = client_of(admin)

    def health_after(sweeps):
        for _ in range(sweeps):
            worker.step()
        return client.get("/healthz").json()

    with worker.watch.working():  # a job may wait behind a long one
        assert health_after(2 * stalls.STALLED_AFTER_SWEEPS)["status"] == "ok"
    assert health_after(stalls.STALLED_AFTER_SWEEPS - 1)["status"] == "ok"
    health = health_after(1)
    assert (health["status"], health["stalled"]) == ("degraded", {job.lane: 1})
    assert (health["workers"][job.lane], restarts) == (0, [])
    assert "Takes no work" in client.get(reverse("health")).text
    with pytest.raises((Refusal, CommandError), match="takes no work"):
        call_command("status", "--require-worker")

    monkeypatch.setattr(stalls, "broker_answers", lambda: True)
    assert (health_after(1)["status"], restarts) == ("degraded", [1])
    with worker.watch.working():
        run_job(job.pk)
    assert health_after(1)["status"] == "ok"


def test_a_frozen_worker_is_reported_once_a_job_waits_for_it(start, client):
    now = timezone.now()
    Worker.objects.create(name=Worker.name_of(1), lane="machine", seen_at=now + Worker.SILENCE)
    Worker.objects.create(name=Worker.name_of(2), lane="data", seen_at=now - Worker.SILENCE)
    assert client.get("/healthz").json()["status"] == "ok"
    start(add_one)
    assert client.get("/healthz").json()["status"] == "degraded"
    with pytest.raises((Refusal, CommandError), match=r"worker 2@.* takes no work"):
        call_command("status", "--require-worker")


def test_a_waiting_job_says_whether_it_lacks_a_worker_or_the_broker(start):
    job = start(add_one)
    assert progress_of(job).lacks_worker
    Worker.objects.create(name="one", lane="data", seen_at=timezone.now())
    job.created_at -= timedelta(minutes=1)
    assert (progress_of(job).lacks_worker, progress_of(job).message) == (False, BROKER_DOWN)


def test_the_pages_show_workers_queues_and_failures_with_a_retry(project, start, admin, client_of):
    job = start(raising(Refusal("Line 3 is empty.")))
    run_job(job.pk)
    admin.user.is_superuser = True
    admin.user.save()
    client = client_of(admin)
    for page in (reverse("jobs", args=[project.slug]), reverse("health")):
        text = client.get(page).content.decode()
        assert "Line 3 is empty." in text
        assert "Start a worker on the server" in text
    client.post(reverse("health-retry", args=[job.pk]))
    Worker.objects.create(name="one", lane="data", seen_at=timezone.now())
    assert client.get("/healthz").json() == {
        "status": "ok",
        "workers": {"data": 1, "machine": 0},
        "queued": {"data": 1, "machine": 0},
    }
