"""Migrating takes seconds, so a site gets a migrated copy unless its test is a `first_start`."""

import os

import pytest

from tests import servers
from tests.faults.tripwires import SETTINGS
from tests.live_site import LiveSite
from tests.live_study import NO_RATE_LIMIT
from tests.migrated import migrated_site

# A test that needs a second web process starts it.
ENVIRONMENT = SETTINGS | NO_RATE_LIMIT | {"ARGUMARK_WEB_PROCESSES": "1"}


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


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory, postgresql):
    url = postgresql.new_database()
    LiveSite(tmp_path_factory.mktemp("migrated"), DATABASE_URL=url).python("pass")
    return url.rpartition("/")[2]


@pytest.fixture
def embedded(request, tmp_path):
    """A site on SQLite and the embedded broker. Nothing is started yet."""
    make = LiveSite if request.node.get_closest_marker("first_start") else migrated_site
    with make(tmp_path / "embedded", **ENVIRONMENT) as site:
        yield site
    print(site.log())


@pytest.fixture
def team(request, tmp_path, postgresql, redis):
    """A site on PostgreSQL and Redis. Nothing is started yet."""
    if request.node.get_closest_marker("first_start"):
        database = postgresql.new_database()
    else:
        database = postgresql.new_database(request.getfixturevalue("migrated_database"))
    addresses = {"DATABASE_URL": database, "REDIS_URL": redis.url()}
    with LiveSite(tmp_path / "team", **ENVIRONMENT, **addresses) as site:
        yield site
    print(site.log())


@pytest.fixture(params=["embedded", "team"])
def either(request):
    return request.getfixturevalue(request.param)
