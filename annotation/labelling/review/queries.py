"""A person's review pages, the known positives to mix into them, and how reviewers did."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet

from annotation.common.errors import Refusal
from annotation.common.intervals import Interval, clopper_pearson
from annotation.corpus.context import Detail, shown_details, shown_speaker
from annotation.corpus.models import Proposition
from annotation.labelling.checks.queries import Score, has_met, review_scores, unmet_known
from annotation.labelling.models import Item, State
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.review.models import ReviewPage
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType

# More than twice the pace of the paper's fastest reviewer, at 1.6 seconds a proposition.
FASTEST_WORDS_PER_MINUTE = 1000

IS_TOO_FAST = Q(seconds__lt=F("words") * (60 / FASTEST_WORDS_PER_MINUTE))


@dataclass(frozen=True)
class ShownRow:
    """All that a reviewer learns of a row. With no id, a check looks like any other."""

    text: str
    speaker: str
    details: list[Detail]
    types: list[str]


@dataclass(frozen=True)
class ShownPage:
    id: int
    rows: list[ShownRow]


def own_page(member: Member, page_id: int) -> ReviewPage:
    page = member.review_pages.filter(pk=page_id).first()
    if page is None:
        raise Refusal("That page was not handed to you.")
    return page


def proposition_in_row(member: Member, page_id: int, row: int) -> Proposition:
    rows = own_page(member, page_id).rows
    if not 0 <= row < len(rows):
        raise Refusal(f"This page has no row {row}.")
    return Proposition.stored.get(pk=rows[row]["proposition"])


def shown_pages(
    project: Project, pages: Sequence[ReviewPage], types: Mapping[int, PropositionType]
) -> list[ShownPage]:
    ids = [row["proposition"] for page in pages for row in page.rows]
    propositions = Proposition.stored.only("text", "speaker", "group", "extra").in_bulk(ids)

    def shown(proposition: Proposition, cells: Sequence[Sequence[int]]) -> ShownRow:
        keys = [types[type_id].key for type_id, _ in cells]
        speaker, details = shown_speaker(project, proposition), shown_details(project, proposition)
        return ShownRow(proposition.text, speaker, details, keys)

    return [
        ShownPage(
            page.pk, [shown(propositions[row["proposition"]], row["cells"]) for row in page.rows]
        )
        for page in pages
    ]


@dataclass(frozen=True)
class ReviewerRecord:
    member: Member
    checks: int
    caught: int
    pages: int
    fast_pages: int

    @property
    def catch_rate(self) -> float | None:
        return self.caught / self.checks if self.checks else None

    @property
    def interval(self) -> Interval | None:
        return clopper_pearson(self.caught, self.checks) if self.checks else None


def reviewer_records(project: Project) -> list[ReviewerRecord]:
    """One for each person who has confirmed a page. A check counts while it stays a positive."""
    pages = _confirmed(project).values("member_id")
    page_counts = {
        row["member_id"]: (row["pages"], row["fast"])
        for row in pages.annotate(pages=Count("id"), fast=Count("id", filter=IS_TOO_FAST))
    }
    scores = defaultdict(Score, review_scores(project))
    return [
        ReviewerRecord(
            member, scores[member.pk].seen, scores[member.pk].right, *page_counts[member.pk]
        )
        for member in project.members.filter(pk__in=page_counts)
    ]


def fast_pages(project: Project) -> QuerySet[ReviewPage]:
    """Pages confirmed faster than anyone can read, the latest first."""
    pages = _confirmed(project).filter(IS_TOO_FAST)
    return pages.select_related("member").order_by("-confirmed_at", "-id")


def unseen_positives(member: Member, of_type: PropositionType, limit: int) -> Collection[Item]:
    """Final positives whose proposition this person has never had before them, for any type.

    Those that an admin has chosen as known answers come first.
    """
    positives = items_in(member.project, states=[State.FINAL]).filter(
        ~Q(owner=member),
        ~has_met(member),
        type=of_type,
        label=True,
        guideline_version__gte=of_type.holds_from_version,
    )
    # To leave a row at the default is no miss where that is within a scale's tolerance.
    spec = of_type.spec
    near = [it for it in spec.ranks if spec.is_positive(it) and not spec.differ(it, spec.default)]
    known = unmet_known(member, [of_type.pk]).filter(label=True)
    chosen, others = (
        each.exclude(option__in=near).select_related("proposition")[:limit]
        for each in (known, positives)
    )
    return list(chosen) or list(others)


def _confirmed(project: Project) -> QuerySet[ReviewPage]:
    return ReviewPage.objects.filter(member__project=project, status=ReviewPage.Status.CONFIRMED)
