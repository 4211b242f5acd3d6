from argparse import SUPPRESS, ArgumentParser
from socket import socket as Socket
from typing import Any

from django.db import connection

from annotation.jobs.commands import ArgumarkCommand
from argumark import web
from argumark.celery import prepare_embedded_broker
from argumark.supervisor import Supervisor, end_with_supervisor


class Command(ArgumarkCommand):
    help = "Start the web processes, without workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        web.add_address_arguments(parser)
        parser.add_argument("--socket", type=int, help=SUPPRESS)
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, *_: Any, host: str, port: int, **options: Any) -> None:
        if options["supervised"]:
            end_with_supervisor()
            connection.close()  # requests are served by other threads, with their own
            web.run_server(Socket(fileno=options["socket"]))
            return
        with web.listen(host, port) as listener:
            prepare_embedded_broker()
            greeting = web.greeting(listener)
            connection.close()
            Supervisor(web.processes(listener), on_death=lambda _: None).run(
                is_ready=lambda: True, on_ready=lambda: print(greeting, flush=True)
            )
