"""Limiting wrong passwords, with allauth's rate limits. They count in the shared cache."""

from collections.abc import Iterator
from contextlib import contextmanager

from allauth.core.internal import ratelimit
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.accounts.models import CacheEntry
from annotation.common.errors import Refusal

MINUTES = 15
# Few for one name from one address, so that a stranger's guesses do not lock the owner out.
LIMITS = {"address": 100, "name": 50, "both": 5}


class Throttled(Refusal):
    def __init__(self) -> None:
        # The same for every name, or it would tell strangers which accounts are connected.
        other_way = "ask an admin for a reset link"
        if settings.SIGN_ON:
            other_way = f"use single sign-on if your account has it. If not, {other_way}"
        super().__init__(f"Too many wrong passwords. Try again in {MINUTES} min, or {other_way}.")


@contextmanager
def counted_guess(name: str, address: str) -> Iterator[None]:
    """Counted first, so that guesses sent together all count, and taken back unless it raises."""
    # A digest, since people sometimes type their password where the name goes.
    name = salted_hmac("password-guess", name, algorithm="sha256").hexdigest()
    address = ratelimit.truncate_ip(address)
    keys = {"address": address, "name": name, "both": name + address}
    rates = {kind: f"{limit}/{MINUTES}m/key" for kind, limit in LIMITS.items()}
    common = {"request": HttpRequest(), "app": "argumark", "config": rates}
    # In a transaction a refused try counts nowhere. Sign-ins that come together also wait their
    # turn, where allauth's own lock would refuse them after a second.
    with transaction.atomic():
        counts = {}
        for kind, key in keys.items():
            counts[kind] = ratelimit.consume(action=kind, key=key, **common)
            if counts[kind] is None:
                raise Throttled
        lapsed = CacheEntry.objects.filter(expires__lt=timezone.now())
        CacheEntry.objects.filter(pk__in=lapsed.select_for_update(skip_locked=True)).delete()
    yield
    with transaction.atomic():
        counts["address"].rollback()
        counts["name"].rollback()
        ratelimit.clear(action="both", key=keys["both"], **common)
