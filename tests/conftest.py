"""The fixed cast: an admin, two annotators, an adjudicator, a researcher and an outsider."""

import gc
import os
import shutil
from pathlib import Path
from tempfile import mkdtemp

import pytest
from django.db import connection
from django.test import Client
from hypothesis import settings as hypothesis_settings

from annotation.projects.actions.projects import create_project
from annotation.projects.models import Role
from tests.migrated import copy_migrated, migrated_site
from tests.steps import join

SHARED_DATA = Path(
    os.environ.get("ARGUMARK_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data"
)

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--database-only",
        action="store_true",
        help="only tests that use DATABASE_URL and no browser",
    )
    parser.addoption("--browser", choices=["only", "without"], help="one half of the tests")


def pytest_collection_modifyitems(config, items):
    def uses_database(item):
        fixtures = {"db", "transactional_db", "live_server"}
        is_used = fixtures.intersection(item.fixturenames) or item.get_closest_marker("django_db")
        return is_used and "browser" not in item.fixturenames

    def suits_database(item):
        only_on = item.get_closest_marker("only_on")
        return only_on is None or connection.vendor in only_on.args

    items[:] = filter(suits_database, items)
    if config.getoption("--database-only"):
        items[:] = filter(uses_database, items)
    if half := config.getoption("--browser"):
        items[:] = [it for it in items if ("browser" in it.fixturenames) == (half == "only")]


def pytest_collection_finish():
    # By default the collector takes a tenth of the time, walking through torch again and again.
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_keepdb, django_db_modify_db_settings):
    """On SQLite, Django is handed a migrated copy, in this run's own folder."""
    if connection.vendor != "sqlite":
        return django_db_keepdb
    copy_migrated(connection.settings_dict["TEST"]["NAME"])
    return True


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public corpora, which the project does not ship."""
    if not SHARED_DATA.is_dir():
        stop = pytest.fail if os.environ.get("ARGUMARK_TEST_DATA") else pytest.skip
        stop("The public corpora are absent: set ARGUMARK_TEST_DATA to their folder.")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path_factory):
    """Ids repeat from test to test, so files named after them need a fresh folder each time."""
    # Not `mktemp`, which lists every earlier folder to number the next.
    settings.ARGUMARK_HOME = Path(mkdtemp(prefix="home-", dir=tmp_path_factory.getbasetemp()))


@pytest.fixture
def project(db):
    return create_project("Study")


@pytest.fixture
def admin(project):
    return join(project, "admin", Role.ADMIN)


@pytest.fixture
def first(project):
    return join(project, "first", Role.ANNOTATOR)


@pytest.fixture
def second(project):
    return join(project, "second", Role.ANNOTATOR)


@pytest.fixture
def adjudicator(project):
    return join(project, "adjudicator", Role.ADJUDICATOR)


@pytest.fixture
def researcher(project):
    return join(project, "researcher", Role.RESEARCHER)


@pytest.fixture
def outsider(db):
    return join(create_project("Another study"), "outsider", *Role)


@pytest.fixture
def client_of():
    """`client_of(member)` is a test client that is signed in as them."""

    def signed_in(member):
        client = Client()
        client.force_login(member.user)
        return client

    return signed_in


@pytest.fixture
def live_site(tmp_path):
    """`argumark serve` with real workers and no account yet: see `first_admin_link`."""
    with migrated_site(tmp_path / "site") as site:
        site.start()
        yield site
    print(site.log())  # shown if the test fails


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The shell, which is also Playwright's own default, opens a context with far less work.
        programs = ("chromium-headless-shell", "chromium", "chromium-browser")
        path = next(filter(None, map(shutil.which, programs)), None)
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def page_of(browser, live_server, transactional_db, client_of):
    """`page_of(member)` is a signed-in browser page. A script error on it fails the test."""
    contexts, errors = [], []

    def signed_in(member, **options):
        context = browser.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        session = client_of(member).cookies["sessionid"].value
        context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "console", lambda line: "Content Security" in line.text and errors.append(line.text)
        )
        return page

    yield signed_in
    for context in contexts:
        context.close()
    assert errors == []
