import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from annotation.accounts.actions.accounts import check_passwords_are_on
from annotation.accounts.actions.passwords import recover_account
from annotation.common.errors import Refusal
from annotation.jobs.commands import ArgumarkCommand


class Command(ArgumarkCommand):
    help = (
        "Let a locked-out person back in. Sets their password, reactivates the account and "
        "forgets wrong guesses. The password is asked for, or read from standard input."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--site-admin", action="store_true", help="make it a site admin; create it if new"
        )

    def handle(self, *_: Any, username: str, site_admin: bool, **options: Any) -> None:
        check_passwords_are_on()
        user = recover_account(username, _read_password(), as_site_admin=site_admin)
        role = " as a site admin" if user.is_superuser else ""
        self.stdout.write(f"{user.username} can sign in{role} with the new password.")


def _read_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("New password: ")
    if getpass.getpass("The same again: ") != password:
        raise Refusal("The two passwords differ.")
    return password
