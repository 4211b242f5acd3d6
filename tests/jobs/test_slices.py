from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest

from annotation.jobs import slices


@pytest.mark.parametrize(
    ("seconds_each", "others_write", "size"),
    [(1e-4, 1, 150), (0.01, 1, 20), (1e-9, 1, 5000), (1e-4, 0, 1500)],
)
def test_slices_cover_everything_and_settle_on_what_fits_their_time(
    monkeypatch, seconds_each, others_write, size
):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now, sleep=lambda seconds: None)
    monkeypatch.setattr(slices, "time", clock)
    sqlite = SimpleNamespace(vendor="sqlite", in_atomic_block=False)
    monkeypatch.setattr(slices, "connection", sqlite)
    monkeypatch.setattr(slices, "fetch", lambda pragma: [[others_write * len(taken)]])
    monkeypatch.setattr(slices, "pragmas", lambda **values: nullcontext())
    taken = []

    def write(some):
        taken.append(some)
        clock.now += seconds_each * len(some)

    @contextmanager
    def after_a_long_wait():
        clock.now += 0.3
        yield

    slices.write_in_slices(range(30_000), write, after_a_long_wait)
    assert [each for some in taken for each in some] == list(range(30_000))
    assert len(taken[-2]) == size
