import pytest

from mlworker.llm.exchange import sending
from tests.llm_stand_in import StandIn


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(sending, "FIRST_PAUSE_SECONDS", 0.005)
    with StandIn() as server:
        yield server
