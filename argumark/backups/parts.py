"""What a backup or a restore has half written, and removing it after one that was killed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

# Both in the data folder. The second is a link to the unfinished file, which may be on any disk.
WORK_FOLDER = ".unfinished"
LINK = ".unfinished-file"
# Earlier versions left the last two.
LEFTOVERS = (WORK_FOLDER, ".restore-*", "backups/.*.unfinished")


@contextmanager
def work_folder(*, wait: bool = True) -> Iterator[Path]:
    """For one process at a time, so whatever is found here is a dead one's. It is not made yet."""
    with FileLock(settings.ARGUMARK_HOME / "backup.lock").acquire(blocking=wait):
        _remove_parts()
        try:
            yield settings.ARGUMARK_HOME / WORK_FOLDER
        finally:
            _remove_parts()


@contextmanager
def unfinished_file(path: Path) -> Iterator[Path]:
    """Within `work_folder`: a private, hidden file, which becomes `path` once it is written."""
    unfinished = path.absolute().with_name(f".{path.name}.unfinished")
    with suppress(OSError):  # a site whose disk is full can still be backed up to another
        (settings.ARGUMARK_HOME / LINK).symlink_to(unfinished)
    try:
        unfinished.unlink(missing_ok=True)  # a file that was left keeps its permissions
        unfinished.touch(mode=0o600, exist_ok=False)
        yield unfinished
        with unfinished.open("r+b") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def remove_abandoned_parts() -> None:
    if _parts():
        with suppress(Timeout), work_folder(wait=False):
            pass


def _parts() -> list[Path]:
    home = settings.ARGUMARK_HOME
    found = [path for pattern in LEFTOVERS for path in home.glob(pattern)]
    return [*found, home / LINK] if (home / LINK).is_symlink() else found


def _remove_parts() -> None:
    for part in _parts():
        if part.is_symlink():
            with suppress(OSError):  # its disk is no longer there
                part.readlink().unlink()
        if part.is_dir():
            shutil.rmtree(part, ignore_errors=True)
        else:
            part.unlink(missing_ok=True)
