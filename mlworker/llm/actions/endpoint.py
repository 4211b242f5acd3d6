"""Setting the site's LLM, which only a site admin may."""

import re
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from mlworker.llm.actions.consent import end_consents
from mlworker.llm.key_file import write_key
from mlworker.llm.models import MAX_ADDRESS, MAX_MODEL, Consent, Endpoint
from mlworker.llm.queries.access import LIMITS, endpoint_state

MAX_KEY = 4000
PLAIN = re.compile(r"[!-~]*")


@sensitive_variables("key")
@transaction.atomic
def set_endpoint(
    address: str, model: str, key: str | None = None, *, seen: str = "", **numbers: int
) -> Endpoint:
    """With no `key`, the stored one stays, but only if the address does. An empty one removes it.

    Another address or model ends every project's consent, and stops their jobs.
    """
    address, model = _checked_address(address), model.strip()
    if not (0 < len(model) <= MAX_MODEL and model.isprintable()):
        raise Refusal(f"Give the model's name as the server knows it, in {MAX_MODEL} characters.")
    if key and not (PLAIN.fullmatch(key) and len(key) <= MAX_KEY):
        raise Refusal("A key has only letters, digits and punctuation, with no spaces.")
    for name, number in numbers.items():
        least, most = LIMITS[name]
        if not least <= number <= most:
            raise Refusal(f"{name.replace('_', ' ').capitalize()} is from {least} to {most:,}.")
    before = Endpoint.objects.select_for_update().first()
    check_seen(seen, endpoint_state(before))
    if key is None and (before is None or before.address != address):
        key = ""
    values = {"address": address, "model": model, **numbers}
    if key is not None:
        values["has_key"] = bool(key)
    endpoint, _ = Endpoint.objects.update_or_create(pk=1, defaults=values)
    end_consents(Consent.objects.exclude(address=address, model=model))
    if key is not None:
        write_key(address, key)
    return endpoint


@sensitive_variables("changes")
@transaction.atomic
def change_endpoint(address: str | None = None, model: str | None = None, **changes: Any) -> None:
    """Like `set_endpoint`, but an address or a model that is not given stays."""
    before = Endpoint.objects.select_for_update().first() or Endpoint()
    set_endpoint(address or before.address, model or before.model, **changes)


@transaction.atomic
def remove_endpoint(*, seen: str = "") -> None:
    check_seen(seen, endpoint_state(Endpoint.objects.select_for_update().first()))
    Endpoint.objects.all().delete()
    end_consents(Consent.objects.all())
    write_key("", "")


def _checked_address(address: str) -> str:
    """It is not quoted in a refusal, because it may hold a key."""
    address = address.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(address)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not (is_sound and PLAIN.fullmatch(address) and len(address) <= MAX_ADDRESS):
        raise Refusal("An address looks like https://host/v1 or http://127.0.0.1:8080/v1.")
    if set("@?#\\") & set(address):
        raise Refusal("Project admins see the address, so it takes no password and no query.")
    return parts.geturl()
