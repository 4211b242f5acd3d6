"""The real programs that stand beside a site: nginx, PgBouncer, and Redis with TLS."""

import getpass
import http.client
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from annotation.common.request_limits import TOO_MANY_BYTES
from tests.faults.tripwires import Tripwire
from tests.live_site import PASSWORD, free_port, wait_for
from tests.live_study import LiveStudy
from tests.visitor import Visitor

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
HOST = "argumark.example.org"
# What Debian's nginx.conf would be around the example, but impatient unless the example says not.
NGINX = """
daemon off; pid nginx.pid; user %(user)s; events {}
http {
    access_log off;
    proxy_read_timeout 100ms;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    %(example)s
}
"""
PGBOUNCER = """
[databases]
session = {server} pool_mode=session
transaction = {server} pool_mode=transaction
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
"""


def program(name):
    if found := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return found
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"This test needs {name} installed. It starts its own.")


@contextmanager
def running(port, name, *arguments, **options):
    def is_listening():
        assert process.poll() is None, f"{name} has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program(name), *map(str, arguments)], **options) as process:
        try:
            wait_for(is_listening, name)
            yield
        finally:
            process.terminate()


@pytest.fixture
def certificate(tmp_path):
    """Signed by itself, for localhost. Its key is privkey.pem, beside it."""
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
        "-addext subjectAltName=DNS:localhost -keyout privkey.pem -out fullchain.pem"
    )
    subprocess.run([program("openssl"), *request.split()], cwd=tmp_path, check=True)
    return tmp_path / "fullchain.pem"


def announce_520_megabytes(connection, path):
    with closing(connection):
        connection.request("POST", path, headers={"Content-Length": str(520 * 2**20)})
        reply = connection.getresponse()
        return reply.status, reply.getheader("Content-Type"), reply.read().decode()


def test_the_manuals_nginx_example_serves_the_site(embedded, tmp_path, certificate):
    plain, secure = free_port(), free_port()
    example = "".join(re.findall(r"^    server \{\n.*?^    \}\n", MANUAL.read_text(), re.S | re.M))
    for theirs, ours in {
        "listen 80;": f"listen 127.0.0.1:{plain};",
        "listen 443 ": f"listen 127.0.0.1:{secure} ",
        "127.0.0.1:8000;": f"127.0.0.1:{embedded.port};",
        "/etc/ssl/argumark": str(tmp_path),
    }.items():
        assert theirs in example
        example = example.replace(theirs, ours)
    (tmp_path / "nginx.conf").write_text(NGINX % {"user": getpass.getuser(), "example": example})
    embedded.environment["ARGUMARK_URL"] = f"https://{HOST}"
    embedded.run("set-password", "bo", "--site-admin", stdin=f"{PASSWORD}\n")
    embedded.start("web")

    with running(secure, "nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"):
        visitor = Visitor(f"http://127.0.0.1:{plain}", headers={"Host": HOST})
        moved = visitor.get("/p/study/?a=1", follow_redirects=False)
        assert moved.headers["Location"] == f"https://{HOST}/p/study/?a=1"

        headers = {"Host": HOST, "Origin": f"https://{HOST}"}
        visitor = Visitor(f"https://127.0.0.1:{secure}", headers=headers)
        assert "Secure" in visitor.get("/sign-in/").headers["Set-Cookie"]
        visitor.post("/sign-in/", data={"username": "bo", "password": PASSWORD})
        slow = Tripwire(embedded, "annotation_worker", "pause")
        with ThreadPoolExecutor() as pool:
            page = pool.submit(visitor.page, "/health/")
            slow.wait()
            time.sleep(0.3)
            slow.release()
            assert "Failed jobs" in page.result()

        trusting = ssl.create_default_context(cafile=certificate)
        proxy = http.client.HTTPSConnection("localhost", secure, context=trusting)
        status, kind, text = announce_520_megabytes(proxy, "/api/v1/projects/study/uploads/")
        assert (status, kind) == (413, "application/json")
        assert json.loads(text) == {"detail": TOO_MANY_BYTES}


def test_a_request_past_a_limit_is_told_the_limit(embedded):
    embedded.start("web")
    study = LiveStudy(embedded)
    files = [("files", (f"{n}.csv", b"text\nOne\n")) for n in range(101)]
    reply = study.api.post("uploads/", files=files)
    assert (reply.status_code, "at most 100 files" in reply.json()["detail"]) == (413, True)
    reply = study.admin.post("/p/study/import/", files=files)
    assert (reply.status_code, "at most 100 files" in reply.text) == (413, True)

    server = http.client.HTTPConnection("127.0.0.1", embedded.port)
    status, kind, text = announce_520_megabytes(server, "/api/v1/projects/study/uploads/")
    assert (status, kind, json.loads(text)) == (413, "application/json", {"detail": TOO_MANY_BYTES})
    status, _, text = announce_520_megabytes(server, "/p/study/import/")
    assert (status, "<h1" in text, TOO_MANY_BYTES in text) == (413, True, True)
    assert "Traceback" not in embedded.log()


@pytest.mark.first_start
def test_pgbouncer_works_in_session_mode_and_is_refused_in_transaction_mode(team, postgresql):
    port, database = free_port(), team.environment["DATABASE_URL"].rpartition("/")[2]
    server = f"host=127.0.0.1 port={postgresql.port} dbname={database} user=argumark"
    settings = postgresql.folder / "pgbouncer.ini"
    settings.write_text(
        PGBOUNCER.format(server=f"{server} password={postgresql.password}", port=port)
    )
    settings.chmod(0o644)
    # It refuses to run as root.
    with running(port, "pgbouncer", settings, user="postgres" if os.geteuid() == 0 else None):
        team.environment["DATABASE_URL"] = f"postgres://argumark@127.0.0.1:{port}/transaction"
        refused = team.run("status", check=False)
        assert (refused.returncode, "pool_mode = session" in refused.stderr) == (1, True)
        team.environment["DATABASE_URL"] = f"postgres://argumark@127.0.0.1:{port}/session"
        (team.folder / "one.csv").write_text("text\nWe must act.\n")
        assert json.loads(team.run("import", "new", "one.csv", "--json").stdout)["added"] == 1


def test_rediss_takes_only_a_trusted_certificate_for_that_host(embedded, tmp_path, certificate):
    def answers(host, options=""):
        embedded.environment["REDIS_URL"] = f"rediss://{host}:{port}/0{options}"
        return json.loads(embedded.run("status", "--json").stdout)["broker_answers"]

    port = free_port()
    arguments = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    arguments += " --tls-cert-file fullchain.pem --tls-key-file privkey.pem"
    with running(port, "redis-server", *arguments.split(), cwd=tmp_path):
        assert not answers("localhost")
        assert answers("localhost", f"?ssl_ca_certs={certificate}")
        assert not answers("127.0.0.1", f"?ssl_ca_certs={certificate}")
