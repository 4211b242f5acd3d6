"""Reading the settings of single sign-on from the environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

REQUIRED = ("ARGUMARK_OIDC_ISSUER", "ARGUMARK_OIDC_CLIENT_ID", "ARGUMARK_OIDC_CLIENT_SECRET")
DISCOVERY = "/.well-known/openid-configuration"
MAX_ISSUER = 200  # allauth's column


@dataclass(frozen=True)
class SignOn:
    issuer: str
    client_id: str
    secret: str = field(repr=False)
    name: str


def read_sign_on(environment: Mapping[str, str]) -> SignOn | None:
    """Empty counts as unset, which is how Compose passes on a variable that `.env` lacks."""
    values = {each: environment.get(each, "").strip() for each in REQUIRED}
    name = environment.get("ARGUMARK_OIDC_NAME", "").strip()
    if not name and not any(values.values()):
        return None
    if missing := [each for each, value in values.items() if not value]:
        raise ImproperlyConfigured(
            f"Single sign-on is half set: it also needs {' and '.join(missing)}. "
            "To go without it, unset every ARGUMARK_OIDC_ variable."
        )
    issuer, client_id, secret = values.values()
    return SignOn(_checked_issuer(issuer), client_id, secret, name or "your organisation")


def _checked_issuer(address: str) -> str:
    """Only TLS vouches for the provider's answers, so plain HTTP is for this computer alone."""
    issuer = address.rstrip("/").removesuffix(DISCOVERY)
    try:
        url = urlsplit(issuer)
    except ValueError:
        url = urlsplit("")
    is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
    is_secure = url.scheme == "https" and url.hostname
    if not (is_secure or is_local) or url.query or url.fragment or len(issuer) > MAX_ISSUER:
        raise ImproperlyConfigured(
            "ARGUMARK_OIDC_ISSUER must look like https://login.example.edu/realms/staff, "
            f"with no query and at most {MAX_ISSUER} characters."
        )
    return issuer


def read_passwords(environment: Mapping[str, str], sign_on: SignOn | None) -> bool:
    choice = environment.get("ARGUMARK_PASSWORDS", "").strip().lower() or "on"
    if choice not in ("on", "off"):
        raise ImproperlyConfigured("ARGUMARK_PASSWORDS must be on or off.")
    if choice == "off" and sign_on is None:
        raise ImproperlyConfigured(
            f"With ARGUMARK_PASSWORDS=off nobody could sign in. Set {', '.join(REQUIRED)} too."
        )
    return choice == "on"
