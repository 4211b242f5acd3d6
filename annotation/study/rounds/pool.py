"""The propositions that a round can draw."""

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotation.corpus.models import Proposition, Split
from annotation.labelling.models import UNPLACED, Item
from annotation.labelling.scores.fit import why_unfit
from annotation.labelling.scores.queries import (
    latest_run,
    results_of,
    standing_routings,
    why_unusable,
)
from annotation.projects.models import Project

# A round that reaches into heldout takes at most this many propositions.
MOST_DRAWN = 1000


def undrawn(project: Project) -> QuerySet[Proposition]:
    """What the corpus held when it was split, outside eval and the rounds, with no file's label.

    Later imports stay out, because they had no chance in the earlier rounds.
    """
    if project.split_at is None:
        return project.propositions.none()
    blind = project.propositions.filter(split__in=[Split.TRAINING, Split.EVAL])
    # A later import also owns the older rows that it kept when theirs was taken back.
    last = blind.aggregate(last=Max("id"))["last"] or 0
    later = project.imports.filter(created_at__gt=project.split_at)
    taken = Item.objects.filter(proposition=OuterRef("pk"), routing=None)
    return project.propositions.filter(
        ~Exists(taken.exclude(UNPLACED)),
        Q(pk__lte=last) | ~Q(corpus_import__in=list(later.values_list("id", flat=True))),
        split__in=[Split.TRAINING, Split.HELDOUT],
    )


def is_handed_out(project: Project) -> bool:
    """From then on, rounds leave heldout alone."""
    return standing_routings(project).exists()


def why_not_enriched(project: Project) -> str:
    """Why the machine cannot pick likely positives now. Blank if it can."""
    run = latest_run(project)
    if run is None:
        return "Train the machine first: it finds the likely positives."
    if reason := why_unusable(run):
        return reason
    learnt = (each for each in results_of(run) if each.is_learnt and not why_unfit(each))
    if not any(each.type.spec.default and not each.only_proposes for each in learnt):
        return "The latest model has learnt no question with a default, so it finds no positives."
    return ""


def within_reach(project: Project) -> int:
    """How many propositions a round that reaches into heldout could take now."""
    return 0 if is_handed_out(project) else undrawn(project)[:MOST_DRAWN].count()
