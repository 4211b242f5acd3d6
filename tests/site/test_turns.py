"""Waiting in order: for SQLite's write lock, and for a web process's threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.db import OperationalError

from annotation.common.sqlite.turns import Turns
from argumark.dispatcher import Dispatcher
from tests.live_site import wait_for


def test_a_writer_that_goes_again_is_behind_those_who_wait(tmp_path):
    turns, order = Turns(str(tmp_path / "db")), []

    def write(name):
        turns.take(10)
        order.append(name)
        turns.end()

    turns.take(10)
    with ThreadPoolExecutor(3) as pool:
        for place, name in enumerate("abc", 2):
            pool.submit(write, name)
            wait_for(lambda place=place: len(turns._queue) == place)
        turns.end()
        write("job")
    assert order == ["a", "b", "c", "job"]


def test_another_process_waits_and_giving_up_blocks_nobody(tmp_path):
    job, site = Turns(str(tmp_path / "db")), Turns(str(tmp_path / "db"))
    job.take(1)
    for turns in (site, job):
        with pytest.raises(OperationalError, match="locked"):
            turns.take(0.01)
    job.end()
    site.take(1)
    site.end()
    job.take(1)


def test_answers_that_wait_leave_threads_for_health_and_other_projects():
    dispatcher, unlocked, served = Dispatcher(3), threading.Event(), []

    def send(path, work=lambda: None):
        request = SimpleNamespace(path=path)
        task = SimpleNamespace(requests=[request], service=lambda: (work(), served.append(path)))
        dispatcher.add_task(task)

    for _ in range(20):
        send("/p/busy/work/sync/", unlocked.wait)
    send("/healthz")
    send("/p/other/work/sync/")
    wait_for(lambda: len(served) == 2, seconds=10)
    assert served == ["/healthz", "/p/other/work/sync/"]
    unlocked.set()
    wait_for(lambda: len(served) == 22, seconds=10)
    dispatcher.shutdown()
