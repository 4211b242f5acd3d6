import getpass
import os
import sys
from argparse import ArgumentParser
from typing import Any

from annotation.common.errors import Refusal
from annotation.jobs.commands import ArgumarkCommand
from mlworker.llm.actions.endpoint import change_endpoint, remove_endpoint
from mlworker.llm.actions.trying import try_endpoint
from mlworker.llm.queries.access import LIMITS, lacks_key, site_endpoint


class Command(ArgumarkCommand):
    help = "Set the site's LLM: any OpenAI-compatible server. With no options, show it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--address", help="such as http://127.0.0.1:8080/v1")
        parser.add_argument("--model", help="its name on that server")
        key = parser.add_mutually_exclusive_group()
        key.add_argument(
            "--ask-key", action="store_true", help="ask for the key, or read it from standard input"
        )
        key.add_argument("--key-variable", metavar="NAME", help="read it from this variable, once")
        key.add_argument("--no-key", action="store_true", help="remove the stored key")
        for name, (least, most) in LIMITS.items():
            flag = f"--{name.replace('_', '-')}"
            parser.add_argument(flag, type=int, metavar="N", help=f"{least} to {most:,}")
        parser.add_argument("--test", action="store_true", help="send it one made-up sentence")
        parser.add_argument("--remove", action="store_true", help="forget the server and its key")

    def handle(self, address: str | None, model: str | None, **options: Any) -> None:
        numbers = {name: options[name] for name in LIMITS if options[name] is not None}
        key = _key(options)
        if options["remove"]:
            remove_endpoint()
        elif address or model or numbers or key is not None:
            change_endpoint(address, model, key=key, **numbers)
        if endpoint := site_endpoint():
            stored = "missing" if lacks_key(endpoint) else "stored" if endpoint.has_key else "none"
            self.stdout.write(f"address: {endpoint.address}\nmodel: {endpoint.model}")
            self.stdout.write(f"key: {stored}")
            for name in LIMITS:
                self.stdout.write(f"{name.replace('_', ' ')}: {getattr(endpoint, name)}")
            if endpoint.is_unencrypted:
                self.stderr.write("Warning: texts and the key travel to this address unencrypted.")
        else:
            self.stdout.write("This site has no LLM. Set one with --address and --model.")
        if options["test"]:
            self.stdout.write(try_endpoint())


def _key(options: dict[str, Any]) -> str | None:
    """Never from the arguments, which other users and the shell's history can see."""
    if options["ask_key"]:
        key = getpass.getpass("Key: ") if sys.stdin.isatty() else sys.stdin.readline()
    elif options["key_variable"]:
        key = os.environ.get(options["key_variable"], "")
    else:
        return "" if options["no_key"] else None
    if not key.strip():
        raise Refusal("No key was found. --key-variable takes a variable's name, not the key.")
    return key.strip()
