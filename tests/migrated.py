"""An empty SQLite database that the product has migrated, which takes it several seconds.

It is kept in `.cache/` until a migration or a pin changes.
"""

import hashlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from tests.live_site import LiveSite

ROOT = Path(__file__).parents[1]
CACHE = ROOT / ".cache"


def copy_migrated(target):
    digest = hashlib.sha256()
    for path in [ROOT / "constraints.txt", *sorted(ROOT.glob("*/migrations/*.py"))]:
        digest.update(path.name.encode() + path.read_bytes())
    kept = CACHE / f"migrated-{digest.hexdigest()[:16]}.sqlite3"
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / "migrated.lock"):  # CI's checks start together
        if not kept.exists():
            with TemporaryDirectory(dir=CACHE) as folder:
                site = LiveSite(folder, PYTHONPATH=str(ROOT))
                # Closing moves what is in the write-ahead log into the file.
                site.python("from django.db import connection; connection.close()")
                (site.home / "argumark.sqlite3").rename(kept)
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(kept, target)


def migrated_site(folder, **environment):
    site = LiveSite(folder, **environment)
    copy_migrated(site.home / "argumark.sqlite3")
    return site
