import os
import subprocess
import sys

import pytest


def run(home, *words):
    environment = os.environ | {"ARGUMARK_HOME": str(home), "DATABASE_URL": ""}
    environment["DJANGO_SETTINGS_MODULE"] = "argumark.settings"
    command = [sys.executable, "-m", "argumark", *map(str, words)]
    subprocess.run(command, env=environment, umask=0o022, check=True, capture_output=True)


def open_to_others(*paths):
    return [path.name for path in paths if path.stat().st_mode & 0o077]


def folder(path, mode=0o755):
    path.mkdir()
    path.chmod(mode)
    return path


def test_a_folder_made_beforehand_its_backup_and_its_restored_copy_are_private(tmp_path):
    home, copy = folder(tmp_path / "home"), folder(tmp_path / "copy")
    (tmp_path / ".site.zip.unfinished").touch(0o644)
    run(home, "status")  # makes the site
    run(home, "backup", tmp_path / "site.zip")
    run(copy, "restore", tmp_path / "site.zip")
    for each in (home, copy):
        assert open_to_others(each, each / "argumark.sqlite3", each / "secret-key") == []
    assert open_to_others(tmp_path / "site.zip") == []


@pytest.mark.parametrize("mode", [0o777, 0o1777])
def test_loose_files_are_closed_and_a_folder_for_everyone_is_left_open(tmp_path, mode):
    home = folder(tmp_path / "home", mode)
    own = [home / name for name in ("argumark.sqlite3", "argumark.sqlite3-wal", "secret-key")]
    for file in own:
        file.touch()
        file.chmod(0o644)
    own.append(folder(home / "uploads"))
    make = "from argumark.settings import ARGUMARK_HOME as home; (home / 'models').mkdir()"
    environment = os.environ | {"ARGUMARK_HOME": str(home)}
    subprocess.run([sys.executable, "-c", make], env=environment, umask=0o022, check=True)
    assert open_to_others(*own) == []
    # One of the two stands between other users and what is made later.
    assert open_to_others(home, home / "models") == (["home"] if mode == 0o1777 else ["models"])
