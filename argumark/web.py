"""The web process: waitress in front of Django."""

import gc
import ipaddress
import logging
import signal
import socket
import sys
import threading
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from annotation.accounts.actions.accounts import first_admin_token
from annotation.accounts.queries import can_a_site_admin_sign_in
from annotation.common.errors import Refusal
from annotation.common.files.limits import MAX_FILE_BYTES, MEGABYTE
from argumark import too_large
from argumark.dispatcher import Dispatcher
from argumark.supervisor import Child

THREADS = 16
# The thread that has the write lock gives up Python's own lock at each query, and by default
# waits 5 ms to get it back from one that is drawing a page.
SWITCH_SECONDS = 0.0005


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: this computer only")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise Refusal(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error


def greeting(listener: socket.socket) -> str:
    """Where the site is and, until it has a site admin, the link that makes one."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    address = settings.ARGUMARK_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
    lines = [f"Argumark is at {address}/"]
    if token := first_admin_token():
        link = address + reverse("first-admin", args=[token])
        lines.append(f"Create the first admin with this one-time link: {link}")
    elif not can_a_site_admin_sign_in():
        lines.append(
            "No site admin can sign in with these settings. While passwords are on, "
            "`argumark set-password NEW_NAME --site-admin` makes one."
        )
    if settings.SIGN_ON:
        lines.append(f"The sign-on provider must allow {address}{reverse('sign-on-callback')}")
    return "\n".join(lines)


def processes(listener: socket.socket) -> list[Child]:
    """They share the socket. It stays open here, so visitors wait while a dead one is replaced."""
    if not (settings.ARGUMARK_URL or ipaddress.ip_address(listener.getsockname()[0]).is_loopback):
        print(
            "Other computers can reach this site, and passwords travel unencrypted. "
            "Put it behind an HTTPS proxy and set ARGUMARK_URL.",
            file=sys.stderr,
        )
    file = listener.fileno()
    return [
        Child("web process", ["web", "--socket", str(file)], [file])
        for _ in range(settings.WEB_PROCESSES)
    ]


def run_server(listener: socket.socket) -> None:
    _allow_own_address(listener.getsockname()[0])
    # Requests that wait their turn are ordinary under load, and not worth a line each.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        _dispatcher=Dispatcher(THREADS),
        connection_limit=1000,
        asyncore_use_poll=True,
        max_request_body_size=MAX_FILE_BYTES + MEGABYTE,
        ident="Argumark",
        **_proxy_options(),
    )
    server.channel_class = too_large.Channel
    reverse("healthz")  # loads every view now, so that the first visitor does not wait
    threading.Thread(target=_warm_up, daemon=True).start()
    sys.setswitchinterval(SWITCH_SECONDS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # waitress lets its threads finish
    server.run()


def _warm_up() -> None:
    """What the analyses and the API's reference would otherwise do on their first visit."""
    import_module("scipy.special")
    import_module("argumark.api.schema").openapi_document()
    gc.collect()
    gc.freeze()  # or each full collection stops all requests while it walks through the code


def _allow_own_address(host: str) -> None:
    if ipaddress.ip_address(host).is_loopback:
        settings.ALLOWED_HOSTS.append(host)
    elif not settings.ARGUMARK_URL:
        settings.ALLOWED_HOSTS.append("*")


def _proxy_options() -> dict[str, Any]:
    if not settings.SECURE_SSL_REDIRECT:
        return {}
    return {
        "url_scheme": "https",
        "trusted_proxy": "*",
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
