"""The exchange with the OpenID provider, which is allauth's. Loaded at the first sign-on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.core.exceptions import DisallowedRedirect
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from requests import RequestException

from annotation.accounts.actions.sign_on import Identity
from annotation.accounts.queries import site_sign_on
from annotation.accounts.views.arrival import arrive, turn_back
from annotation.common.errors import Refusal

logger = logging.getLogger(__name__)

FAILED = (
    "Single sign-on failed: the provider did not answer as it should. Try again in a moment. "
    "If it goes on, tell a site admin, who finds the cause in the server's log."
)


class Exchange(OpenIDConnectOAuth2Adapter):
    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return request.build_absolute_uri(reverse("sign-on-callback"))


class Provider(OpenIDConnectProvider):
    oauth2_adapter_class = Exchange

    def extract_uid(self, data: dict[str, Any]) -> str:
        subject = data["id_token"]["sub"]
        if data["userinfo"]["sub"] != subject:
            raise ValueError("its ID token and its user info are of different people")
        return subject

    def extract_extra_data(self, data: dict[str, Any]) -> dict[str, str]:
        """Of all that the provider tells, one name is kept."""
        claims = data["id_token"] | data["userinfo"]
        label = claims.get("preferred_username") or claims.get("email") or claims.get("name")
        return {"label": "".join(filter(str.isprintable, str(label or claims["sub"])))[:150]}


class Adapter(DefaultSocialAccountAdapter):
    def get_provider(self, request: HttpRequest, *_: Any, **__: Any) -> Provider:
        """Its id is the issuer, so another provider's subjects open none of these accounts."""
        sign_on = site_sign_on()
        app = SocialApp(
            provider=Provider.id,
            provider_id=sign_on.issuer,
            client_id=sign_on.client_id,
            secret=sign_on.secret,
            settings={
                "server_url": sign_on.issuer,
                "oauth_pkce_enabled": True,
                "email_authentication": False,
            },
        )
        return Provider(request, app)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Takes over before allauth's own sign-up, which knows nothing of invitations."""
        account = sociallogin.account
        identity = Identity(account.provider, account.uid, account.extra_data["label"])
        raise ImmediateHttpResponse(arrive(request, identity, sociallogin.state))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Provider,
        error: str,
        exception: Exception | None,
        extra_context: dict[str, Any],
    ) -> None:
        state = extra_context.get("state")
        if state is None:
            reason = "That sign-on took too long, or was begun in another browser. Start again."
        elif error == AuthError.CANCELLED:
            reason = "The sign-on was cancelled, or the provider does not let you use this site."
        else:
            reason = FAILED
            _log(exception or [request.GET.get(each) for each in ("error", "error_description")])
        raise ImmediateHttpResponse(turn_back(request, reason, state or {}))


def authorization_url(
    request: HttpRequest, destination: str, *, connecting: int | None, ask_again: bool
) -> str:
    """`ask_again` passes over whoever is still signed in at the provider."""
    with _provider_faults():
        response = (
            Adapter()
            .get_provider(request)
            .redirect(
                request,
                process="login" if connecting is None else "connect",
                next_url=destination,
                data=connecting,
                auth_params={"prompt": "login"} if ask_again else {},
            )
        )
    return response.url


def finish(request: HttpRequest) -> HttpResponse:
    with _provider_faults():
        return OAuth2CallbackView.adapter_view(Exchange(request, site_sign_on().issuer))(request)


@contextmanager
def _provider_faults() -> Iterator[None]:
    """allauth lets these through when the provider is down, or its answer has another shape."""
    try:
        yield
    except (
        RequestException,
        DisallowedRedirect,
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        _log(error)
        raise Refusal(FAILED) from error


def _log(cause: object) -> None:
    logger.warning("Single sign-on at %s failed: %.500r", site_sign_on().issuer, cause)
