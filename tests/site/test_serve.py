"""The command line and the supervisor, as real processes."""

import os
import signal
import socket

import psutil
import pytest

from tests.live_site import LiveSite, wait_for
from tests.visitor import Visitor


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve") / "a folder; 100% odd?"
    with LiveSite(folder, ARGUMARK_WEB_PROCESSES="2") as site:
        yield site


@pytest.fixture
def server(site):
    yield site.start()
    site.stop()


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def test_serve_replaces_dead_children_and_ctrl_c_stops_them_all(site, server):
    visitor = Visitor(site.url).sign_up(site.first_admin_link, "ada")
    assert visitor.get("/healthz").json()["workers"] == {"data": 1, "machine": 1}
    assert "already running" in site.run("serve", "--port", 0, check=False).stderr

    first = psutil.Process(server.pid).children()
    assert len(first) == 4
    for child in first:
        child.kill()
    wait_for(lambda: site.log().count("Starting another") == 4, "the deaths to be seen")
    wait_for(lambda: set(visitor.get("/healthz").json()["workers"].values()) == {1}, "new workers")
    assert "ada" in visitor.page("/")

    second = psutil.Process(server.pid).children()
    os.kill(server.pid, signal.SIGINT)
    assert server.wait(30) == 0
    assert len(second) == 4
    assert are_gone(second)
    assert "Traceback" not in site.log()
    assert "workers 1" not in site.run("status").stdout


def test_no_child_outlives_a_supervisor_that_is_killed(site, server):
    site.run("set-llm", "--address", f"{site.url}/v1", "--model", "never-asked")
    wait_for(lambda: "llm" in Visitor(site.url).get("/healthz").json()["workers"], "its worker")
    children = psutil.Process(server.pid).children()
    server.kill()
    assert len(children) == 5
    wait_for(lambda: are_gone(children), "the children to end", seconds=30)


def test_a_port_in_use_is_said_plainly(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = site.run("--port", taken.getsockname()[1], check=False)
    assert result.returncode != 0
    assert "Choose another --host or --port" in result.stderr
    assert "Traceback" not in result.stderr


def test_help_lists_the_products_commands_and_makes_no_database(tmp_path):
    site = LiveSite(tmp_path)
    listed = site.run("--help").stdout
    assert all(f"  {name} " in listed for name in ("serve", "agreement", "set-password"))
    assert "  evaluate-forecasts  Compare" in listed
    assert "makemigrations" not in listed
    assert "--port" in site.run("help", "serve").stdout
    assert "no command “sevre”" in site.run("sevre", check=False).stderr
    assert not (site.home / "argumark.sqlite3").exists()


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("ARGUMARK_URL", "argumark.example.org", "ARGUMARK_URL must look like"),
        ("DATABASE_URL", "localhost/argumark", "DATABASE_URL must look like"),
        ("REDIS_URL", "localhost:6379", "REDIS_URL must look like"),
        ("REDIS_URL", "redis://:pass/word@localhost/0", "REDIS_URL has a wrong host or port"),
        ("ARGUMARK_API_RATE", "600", "600/minute"),
        ("ARGUMARK_WEB_PROCESSES", "0", "from 1 to 32"),
        ("ARGUMARK_HOME", __file__, "ARGUMARK_HOME"),
    ],
)
def test_a_bad_setting_is_named_without_a_traceback(tmp_path, setting, value, cause):
    result = LiveSite(tmp_path, **{setting: value}).run("status", check=False)
    assert result.returncode != 0
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_behind_an_https_proxy_cookies_are_secure_and_links_use_the_public_address(site):
    public = "https://argumark.example.org"
    site.run("set-password", "bo", "--site-admin", stdin="a test password\n")
    with LiveSite(site.folder, ARGUMARK_URL=public) as proxied:
        proxied.run("check", "--deploy", "--fail-level", "WARNING")
        proxied.start("web")
        assert f"Argumark is at {public}/" in proxied.log()
        proxy = Visitor(proxied.url, headers={"Host": "argumark.example.org"})
        secure = proxy.get("/sign-in/", headers={"X-Forwarded-Proto": "https"})
        assert "Secure" in secure.headers["Set-Cookie"]
        assert "max-age" in secure.headers["Strict-Transport-Security"]
        plain = proxy.get("/", headers={"X-Forwarded-Proto": "http"}, follow_redirects=False)
        assert plain.headers["Location"] == f"{public}/"
        assert proxy.get("/sign-in/", headers={"Host": "other.example.org"}).status_code == 400
