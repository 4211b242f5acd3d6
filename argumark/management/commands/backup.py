from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.jobs.commands import ArgumarkCommand
from argumark.backups.backup import write_backup
from argumark.upgrades import has_pending_migrations


class Command(ArgumarkCommand):
    help = "Write the whole site to one ZIP file. People can go on labelling meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", nargs="?", help="a file or folder; default: ARGUMARK_HOME/backups"
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *_: Any, **options: Any) -> None:
        has_pending_migrations()  # an older schema is backed up as it is, and a newer one refused
        named = str(options["path"] or "")
        path = Path(named or settings.ARGUMARK_HOME / "backups")
        if not named:
            path.mkdir(exist_ok=True)
        if path.is_dir():
            path /= f"argumark-{timezone.now():%Y%m%d-%H%M%S}.zip"
        elif named.endswith("/"):  # most likely a folder on a disk that is not mounted
            raise Refusal(f"There is no folder {path}.")
        manifest = write_backup(path)
        if options["json"]:
            self.print_json({"path": str(path), **asdict(manifest)})
        else:
            rows = sum(manifest.rows.values())
            self.stdout.write(f"Wrote {rows:,} rows and {manifest.files:,} files to {path}")
