"""A debater's rating over time, speaker points, profile and shares of the types."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Avg, Count, F, Q

from annotation.common.intervals import Interval, clopper_pearson
from skill.debates.models import Debater, SentDebate, Speaker
from skill.debates.queries.debates import debates_of, forecasts_in_order
from skill.debates.queries.outcomes import Move
from skill.formats.records import RESULTS, Outcome
from skill.league.models import League
from skill.ratings.models import Profile, Rating
from skill.stats.features import FEATURES

# A field of fewer debaters gives no percentiles, and fewer sentences no shares.
LEAST_FIELD = 10
LEAST_SENTENCES = 10


@dataclass(frozen=True)
class CareerPoint:
    number: int
    date: dt.date | None
    move: Move


@dataclass(frozen=True)
class SkillParts:
    """Whole points that add up to a debater's skill."""

    start: int
    own_debates: int
    others_debates: int


@dataclass(frozen=True)
class ProfileLine:
    name: str
    mean: float
    per_thousand_words: float | None
    field_median: float | None
    percentile: float | None


@dataclass(frozen=True)
class DebaterTypeShare:
    key: str
    name: str
    count: int
    share: float
    interval: Interval
    field: float | None


@dataclass(frozen=True)
class TypeShares:
    sent_debates: int
    # Those that the machine has read, and their sentences.
    read_debates: int
    sentences: int
    shares: list[DebaterTypeShare]


def rating_of(league: League, debater: Debater) -> Rating | None:
    ratings = Rating.objects.filter(run=league.run_id or 0, debater=debater)
    return next((rating for rating in ratings if not rating.category), None)


def profile_of(league: League, debater: Debater) -> Profile | None:
    return Profile.objects.filter(run=league.run_id or 0, debater=debater).first()


def career_of(league: League, debater: Debater) -> list[CareerPoint]:
    """Their rated debates, less any that has changed since the ratings were made."""
    forecasts = forecasts_in_order(league).filter(debate__in=debates_of(debater.pk).values("pk"))
    rows = forecasts.annotate(outcome=F(f"debate__{league.rule}"), date=F("debate__date"))
    points: list[CareerPoint] = []
    # Sorted here, or the database would walk the whole run in order.
    for row in sorted(rows.order_by().defer("chances"), key=lambda row: row.pk):
        is_rated = row.result is not None and row.result == RESULTS.get(row.outcome)
        is_ranked = row.ranks and row.outcome == Outcome.RANKED
        if (is_rated or is_ranked) and (move := row.move_of(debater.pk)):
            points.append(CareerPoint(len(points) + 1, row.date, Move(*move)))
    return points


def speaker_points(debater: Debater) -> dict[str, float]:
    """Their `mean`, and the `count` of debates that gave them any."""
    return Speaker.objects.filter(person=debater).aggregate(
        mean=Avg("points"), count=Count("points")
    )


def skill_parts(rating: Rating, career: Sequence[CareerPoint]) -> SkillParts:
    start = round(career[0].move.skill_before)
    own = sum(point.move.skill_change for point in career)
    return SkillParts(start, own, round(rating.skill) - start - own)


def profile_lines(league: League, profile: Profile) -> list[ProfileLine]:
    summary = league.run.summary if league.run else {}
    has_field = summary["profiled"] >= LEAST_FIELD
    columns = FEATURES.items(), profile.mean, summary["field_medians"], profile.percentiles
    return [
        ProfileLine(
            name,
            mean,
            None if key in ("words", "readability") else 1000 * mean / profile.mean[0],
            median if has_field else None,
            percentile if has_field else None,
        )
        for (key, name), mean, median, percentile in zip(*columns, strict=True)
    ]


def type_shares(league: League, debater: Debater) -> TypeShares:
    """Only from debates in which they stood alone: a team's turns do not say who spoke."""
    sent = SentDebate.objects.filter(Q(debate__instigator=debater) | Q(debate__contender=debater))
    rows = list(sent.values_list("debate__contender", "sentences", "type_counts"))
    sentences, counts = 0, Counter[str]()
    read = [row for row in rows if row[1]]
    for contender, totals, by_type in read:
        sentences += totals[contender == debater.pk]
        counts.update(by_type[contender == debater.pk])
    field = league.run.summary["field_types"] if league.run else {}
    shares = [
        DebaterTypeShare(
            key, name, count, count / sentences, clopper_pearson(count, sentences), field.get(key)
        )
        for key, name in league.project.types.values_list("key", "name")
        if sentences >= LEAST_SENTENCES and (count := counts.get(key)) is not None
    ]
    return TypeShares(len(rows), len(read), sentences, shares)
