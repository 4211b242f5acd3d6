"""Keeping the data folder from other users: it holds password hashes, sessions and the corpus."""

import os
import stat
from contextlib import suppress
from pathlib import Path

OTHERS = stat.S_IRWXG | stat.S_IRWXO
OWN_ENTRIES = (
    *("argumark.sqlite3*", "broker.sqlite3*", "secret-key", "llm-key"),
    *("backups", "models", "releases", "uploads"),
)


def make_private(home: Path) -> None:
    """Create the folder, or remove others' permissions from the existing one."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The sticky bit marks a folder that is meant for everyone, such as /tmp.
    if not home.stat().st_mode & stat.S_ISVTX:
        _close(home)
    if home.stat().st_mode & OTHERS:  # it stays shared, so our files must be private
        os.umask(OTHERS)
    for pattern in OWN_ENTRIES:
        for entry in home.glob(pattern):
            _close(entry)


def create_private(path: Path) -> None:
    """SQLite would make a file that all can read. Its log takes the database's permissions."""
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def _close(path: Path) -> None:
    with suppress(OSError):  # another user's, read-only, or gone since it was listed
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & OTHERS:
            path.chmod(mode & ~OTHERS)
