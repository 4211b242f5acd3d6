from rest_framework.test import APIClient

from annotation.actions.tokens import create_token


def api_client(user):
    """A client that sends JSON, with a real token of this user's."""
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_token(user, 'Tests')}")
    return client
