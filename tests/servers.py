"""Real PostgreSQL and Redis servers on loopback, each with a temporary folder of its own.

`python -m tests.servers COMMAND...` runs a command with DATABASE_URL and REDIS_URL set to them.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.live_site import free_port, wait_for


def _postgresql_programs():
    # Debian keeps them off the PATH.
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


def are_installed():
    return bool(_postgresql_programs() and shutil.which("redis-server"))


class Server:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="argumark-server-"))
        self.port = free_port()
        self.create()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)


class PostgreSQL(Server):
    """Durable unless told otherwise, since some tests crash it."""

    def __init__(self, *settings):
        self.settings = settings
        self.password = secrets.token_hex(16)

    def url(self, database="postgres"):
        return f"postgres://argumark:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template1"):
        name = f"site_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def create(self):
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
        # Like the official image, it sorts text by language rules, which SQLite does not.
        locale = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        account = ["--username=argumark", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", "--no-sync", "--encoding=UTF8", *locale, *account)

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        options = " ".join(f"-c {setting}" for setting in [*settings, *self.settings])
        self._run("pg_ctl", "start", "--wait", "--timeout=240", "--log=log", f"--options={options}")

    def kill(self):
        """As in a crash: nothing is written on the way out, and the next start must recover."""
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        subprocess.run(
            [_postgresql_programs() / program, "--pgdata=data", *arguments],
            cwd=self.folder,
            user="postgres" if os.geteuid() == 0 else None,  # it refuses to run as root
            stdout=subprocess.DEVNULL,
            check=True,
        )


class Redis(Server):
    """Keeps nothing on disk, so a restart loses every message."""

    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def create(self):
        self.process = None

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(self._answers, "Redis")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url()) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the servers are stopped too
    # Autovacuum cannot see a test's uncommitted rows, and has queries planned for empty tables.
    with PostgreSQL("fsync=off", "autovacuum=off") as database, Redis() as broker:
        addresses = {"DATABASE_URL": database.url(), "REDIS_URL": broker.url()}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | addresses).returncode)
