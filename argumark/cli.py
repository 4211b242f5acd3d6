"""The `argumark` command: Django's management commands, on a data folder that is ready."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError, connection

from annotation.common.errors import Refusal
from argumark.home import create_private

# Whose commands `--help` lists, and under which heading.
COMMAND_GROUPS = {
    "annotation": "Corpus and labels",
    "mlworker": "Machine annotator",
    "skill": "Debaters' skill",
    "argumark": "Running the site",
}
HELP_FLAGS = {"-h", "--help"}
NOT_MIGRATED_FIRST = {"backup", "check", "makemigrations", "migrate", "restore", "showmigrations"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "argumark.settings")
    try:
        _dispatch(sys.argv[1:])
    except OperationalError as error:
        sys.exit(f"The database could not be used: {error}")
    except BrokenPipeError:
        # A reader such as `head` closed the pipe. Python would complain again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (Refusal, ImproperlyConfigured, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(words: list[str]) -> None:
    if words == ["--version"]:
        print(f"argumark {version('argumark')}")
        return
    django.setup()
    if words in (["help"], ["-h"], ["--help"]):
        print(_overview())
        return
    if not words or words[0].startswith("-"):
        words = ["serve", *words]
    if words[0] == "help":
        words = [*words[1:], "--help"] if not words[1].startswith("-") else words
    command, *arguments = words
    command = command.replace("-", "_")
    if command != "help" and command not in get_commands():
        raise Refusal(f"There is no command “{words[0]}”. `argumark --help` lists them.")
    if command != "help" and not HELP_FLAGS.intersection(arguments):
        from argumark.backups.parts import remove_abandoned_parts
        from argumark.pooling import refuse_transaction_pooling
        from argumark.upgrades import prepare_database

        remove_abandoned_parts()
        if connection.vendor == "sqlite":
            create_private(Path(connection.settings_dict["NAME"]))
        if command not in NOT_MIGRATED_FIRST:
            refuse_transaction_pooling()
            prepare_database()
    execute_from_command_line(["argumark", command, *arguments])


def _overview() -> str:
    from django.conf import settings

    lines = ["Usage: argumark [COMMAND] [OPTIONS]", "", "With no command, it runs `serve`."]
    for app, heading in COMMAND_GROUPS.items():
        lines += ["", f"{heading}:"]
        for name in sorted(name for name, owner in get_commands().items() if owner == app):
            first_sentence = load_command_class(app, name).help.partition(". ")[0].rstrip(".")
            lines.append(f"  {name.replace('_', '-'):18}  {first_sentence}")
    lines += ["", "`argumark COMMAND --help` explains a command."]
    lines += [f"Data folder (ARGUMARK_HOME): {settings.ARGUMARK_HOME}"]
    return "\n".join(lines)
