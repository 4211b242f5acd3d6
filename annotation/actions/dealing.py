"""Chance, as SQL expressions over items, so that one statement can deal out a million of them."""

import random
from collections.abc import Sequence

from django.db.models import BigIntegerField, Case, Expression, ExpressionWrapper, F, When
from django.db.models.lookups import Exact, LessThan

from annotation.models import Member

RANGE = 2**31
# RANGE times the fractional parts of √2, √3 and √7. Multiples of each spread evenly, and
# independently of the others' and of the order of work, so every share comes out close to exact.
OWNER, AUDIT, OVERLAP = 889_516_851, 1_572_067_138, 1_386_740_381


def owner_among(members: Sequence[Member]) -> Expression:
    """An owner's id for each item: even shares, and one person for all of a proposition."""
    place = _draw(OWNER, 0) * len(members) / RANGE
    return Case(
        *(When(Exact(place, number), then=member.pk) for number, member in enumerate(members)),
        output_field=BigIntegerField(),
    )


def is_drawn(purpose: int, share: float, seed: str) -> LessThan:
    """True for the items of a share of all propositions, each with the same chance."""
    return LessThan(_draw(purpose, random.Random(seed).randrange(RANGE)), round(share * RANGE))


def _draw(multiplier: int, start: int) -> Expression:
    return ExpressionWrapper((F("proposition_id") * multiplier + start) % RANGE, BigIntegerField())
