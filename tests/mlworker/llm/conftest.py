import pytest

from mlworker.llm.actions.consent import agree
from mlworker.llm.actions.endpoint import set_endpoint
from mlworker.llm.exchange import sending
from tests.llm_stand_in import KEY, StandIn


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(sending, "FIRST_PAUSE_SECONDS", 0.005)
    with StandIn() as server:
        yield server


@pytest.fixture
def consent(project, admin, stand_in):
    """The site's endpoint is the stand-in, and the project's admin has agreed to it."""
    set_endpoint(stand_in.address, "small", KEY)
    return agree(project, 10**6, admin)
