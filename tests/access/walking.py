"""Listing every route, and visiting one without changing anything."""

import re
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from annotation.accounts.actions.tokens import create_token
from tests.access.routes import OPERATIONS, PAGES

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
# Where the right is checked after the body, a body that passes.
BODIES = {"create_project": '{"name": "New"}'}
# Routes that find nothing at their bare address. `{}` stands for the route's own pattern.
ADDRESSES = {
    "adjudicate-context": "{}?item=<item_id>",
    "machine-at-k": "{}?desire-step=200&desire-ensemble=max",
    "study-resume": "s/<study>/resume/<secret>/",
    "quality-table": "p/<slug>/quality/splits.csv",
}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@dataclass(frozen=True)
class Route:
    name: str
    method: str
    pattern: str
    is_operation: bool

    @property
    def audience(self):
        table = OPERATIONS if self.is_operation else PAGES
        return table.get(f"{self.name}:{self.method}", table.get(self.name))

    def address(self, values):
        pattern = ADDRESSES.get(self.name, "{}").format(self.pattern)
        return "/" + PARAMETER.sub(lambda found: str(values[found[1]]), pattern)


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, pattern)
        elif operations := getattr(getattr(each.callback, "cls", None), "operations", None):
            for verb, operation in operations.items():
                yield Route(operation.handler.__name__, verb.upper(), pattern, True)
        elif pattern != "api/v1/":  # the API's own "no such route"
            yield from (Route(each.name, method, pattern, False) for method in ("GET", "POST"))


class Visit:
    """One visitor. Each request is undone, so that none changes what the next one finds."""

    def __init__(self, user, values):
        self.browser, self.script = (Client(raise_request_exception=False) for _ in range(2))
        self.values = dict(values)
        if user is not None:
            self.browser.force_login(user)
            self.script.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(user, 'Test')}"
            self.values["token_id"] = user.tokens.get().pk

    def outcome(self, route, **values):
        address, cookies = route.address(self.values | values), deepcopy(self.browser.cookies)
        with undone():
            if route.is_operation:
                body = "" if route.method == "GET" else BODIES.get(route.name, "{}")
                reply = self.script.generic(route.method, address, body, "application/json")
            else:
                reply = self.browser.generic(route.method, address)
        self.browser.cookies = cookies  # signing out is undone too
        is_sent_to_sign_in = reply.headers.get("Location", "").startswith("/sign-in/?next=")
        return 401 if is_sent_to_sign_in else reply.status_code
