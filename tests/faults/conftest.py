import os

import pytest

from tests import servers
from tests.faults.tripwires import SETTINGS
from tests.live_site import LiveSite
from tests.live_study import NO_RATE_LIMIT


def _require_servers():
    if not servers.are_installed():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("These tests need PostgreSQL and Redis installed. They start their own.")


@pytest.fixture(scope="session")
def postgresql():
    _require_servers()
    with servers.PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    _require_servers()
    with servers.Redis() as server:
        yield server


@pytest.fixture
def embedded(tmp_path):
    """A site on SQLite and the embedded broker. Nothing is started yet."""
    with LiveSite(tmp_path / "embedded", **SETTINGS, **NO_RATE_LIMIT) as site:
        yield site
    print(site.log())


@pytest.fixture
def team(tmp_path, postgresql, redis):
    """A site on PostgreSQL and Redis. Nothing is started yet."""
    addresses = {"DATABASE_URL": postgresql.new_database(), "REDIS_URL": redis.url()}
    with LiveSite(tmp_path / "team", **SETTINGS, **NO_RATE_LIMIT, **addresses) as site:
        yield site
    print(site.log())


@pytest.fixture(params=["embedded", "team"])
def either(request):
    return request.getfixturevalue(request.param)
