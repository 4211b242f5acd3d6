import json
import re
from functools import cache, partialmethod

from django.core.cache import caches
from jsonschema import Draft7Validator
from rest_framework.test import APIClient

from annotation.accounts.actions.tokens import create_token
from argumark.api.schema import openapi_document


def api_client(user):
    """A client that sends JSON, with a real token of this user's."""
    caches["process"].clear()  # ids repeat from test to test, and would share one rate limit
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_token(user, 'Tests')}")
    return client


class CheckedClient:
    """Calls one project's routes. Anything but a success that fits the schema fails the test."""

    def __init__(self, member):
        self.client = api_client(member.user)
        self.root = f"/api/v1/projects/{member.project.slug}/"

    def _send(self, verb, path, **body):
        return checked(getattr(self.client, verb)(self.root + path, body or None))

    get = partialmethod(_send, "get")
    post = partialmethod(_send, "post")
    patch = partialmethod(_send, "patch")
    delete = partialmethod(_send, "delete")

    def upload(self, path, *files):
        return checked(self.client.post(self.root + path, {"files": files}, format="multipart"))

    def download(self, path):
        response = self.client.get(self.root + path, HTTP_ACCEPT="text/csv")
        assert response.status_code == 200
        return b"".join(response.streaming_content)


def checked(response):
    assert response.status_code < 300, (response.status_code, response.json())
    path = "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", response.resolver_match.route)
    document = json_schema()
    operation = document["paths"][path][response.request["REQUEST_METHOD"].lower()]
    content = operation["responses"][str(response.status_code)].get("content")
    if content is None:
        return None
    schema = {**content["application/json"]["schema"], "components": document["components"]}
    Draft7Validator(schema).validate(response.json())
    return response.json()


@cache
def json_schema():
    """JSON Schema has no `nullable`."""

    def convert(node):
        return {"anyOf": [node, {"type": "null"}]} if node.pop("nullable", False) else node

    return json.loads(json.dumps(openapi_document()), object_hook=convert)
