from typing import Any

from django.core.cache import caches
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.throttling import UserRateThrottle

from annotation.accounts.actions.tokens import use_token
from annotation.accounts.models import Token, User


class PersonalToken(TokenAuthentication):
    """The API's only authentication. Cookies are not accepted, which rules out CSRF."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = use_token(key)
        if token is None:
            raise AuthenticationFailed("This token is unknown or revoked.")
        return token.user, token


class ApiRate(UserRateThrottle):
    """Counted in each process: in the shared cache, every read would become a write.

    A client that keeps its connection stays with one process, so each allows the whole rate.
    """

    cache = caches["process"]


class PersonalTokenScheme(OpenApiAuthenticationExtension):
    target_class = PersonalToken
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
