"""Seeded random draws as SQL expressions, so that one statement can route a million items."""

import random
from collections.abc import Sequence

from django.db.models import (
    BigIntegerField,
    Case,
    Exists,
    Expression,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    Subquery,
    When,
)
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact, LessThan
from django.utils import timezone

from annotation.labelling.models import Assignment, Item, State
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType

RANGE = 2**31
# RANGE times the fractional parts of √2, √3 and √7. Multiples of each spread evenly, and
# independently of the others' and of the order of work, so every share comes out close to exact.
OWNER, AUDIT, OVERLAP = 889_516_851, 1_572_067_138, 1_386_740_381


def owner_among(members: Sequence[Member]) -> Expression:
    """An item keeps its owner, and a new type's item goes to its proposition's owner.

    For the rest it is drawn: even shares, and one person for all of a proposition.
    """
    # `+ 0` keeps the database on the index of the proposition's items.
    siblings = Item.objects.filter(proposition=OuterRef("proposition")).alias(by=F("owner_id") + 0)
    theirs = siblings.filter(by__in=[each.pk for each in members], state=State.OPEN)
    index = _draw(OWNER, 0) * len(members) / RANGE
    drawn = Case(
        *(When(Exact(index, n), then=each.pk) for n, each in enumerate(members)),
        output_field=BigIntegerField(),
    )
    return Coalesce(
        "owner", Subquery(theirs.values("owner")[:1]), drawn, output_field=BigIntegerField()
    )


def is_shared(project: Project) -> Q:
    """True for the items that several people annotate."""
    return _is_drawn(OVERLAP, project.heldout_overlap_share, f"overlap {project.split_seed or 0}")


def is_annotated_in_full(project: Project, of_type: PropositionType, audit_share: float) -> Q:
    """True for the items that go to the annotate queue whatever their score."""
    seed = f"audit {project.split_seed or 0} {of_type.key}"
    return is_shared(project) | _is_drawn(AUDIT, audit_share, seed)


def is_unstarted() -> Q:
    """True for the items that a routing may move: no answer, no running lease, no audit."""
    leases = Assignment.objects.filter(
        item=OuterRef("pk"), status=Assignment.Status.HELD, lease_until__gt=timezone.now()
    )
    return Q(answered=0, audit_place=None) & (Q(held=0) | Q(~Exists(leases)))


def _is_drawn(purpose: int, share: float, seed: str) -> Q:
    """True for the items of a share of all propositions, each with the same chance."""
    return Q(LessThan(_draw(purpose, random.Random(seed).randrange(RANGE)), round(share * RANGE)))


def _draw(multiplier: int, start: int) -> Expression:
    return ExpressionWrapper((F("proposition_id") * multiplier + start) % RANGE, BigIntegerField())
