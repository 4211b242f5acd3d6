from typing import Any

from django.core.management.base import CommandParser
from django.core.management.commands import migrate

from argumark.upgrades import back_up_before_upgrade


class Command(migrate.Command):
    help = "Back the database up and upgrade it. Other commands do so too, when it is needed."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--no-backup", action="store_true", help="you have made one elsewhere")

    def handle(self, *arguments: Any, no_backup: bool, **options: Any) -> None:
        if not (no_backup or options["plan"] or options["check_unapplied"]):
            back_up_before_upgrade()
        super().handle(*arguments, **options)
