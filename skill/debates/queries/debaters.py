"""A debater's rating over time, profile and shares of the types, and two debaters head to head."""

import datetime as dt
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Q
from scipy.special import expit

from annotation.common.errors import Refusal
from annotation.common.intervals import Interval, clopper_pearson
from skill.debates.queries.debates import Move, debates_of, forecasts_in_order
from skill.formats.records import RESULTS
from skill.models import Debater, League, Profile, Rating, SentDebate
from skill.stats.elo import win_probability
from skill.stats.features import FEATURES
from skill.stats.rating import uncertain_win_probability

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
    columns = ["id", "result", f"debate__{league.rule}", "debate__date", "contender_id", "ratings"]
    # Sorted here, or the database would walk the whole run in order.
    rows = sorted(forecasts.order_by().values_list(*columns))
    points: list[CareerPoint] = []
    for _, result, outcome, date, contender, sides in rows:
        if result is not None and result == RESULTS.get(outcome):
            points.append(CareerPoint(len(points) + 1, date, Move(*sides[contender == debater.pk])))
    return points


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


@dataclass(frozen=True)
class Contribution:
    name: str
    # How far the instigator is ahead, in the quantity's own units.
    gap: float
    effect: float


@dataclass(frozen=True)
class HeadToHead:
    """Each chance is that of the debater who was named as instigator."""

    p_instigator: float
    p_with_sides_swapped: float
    # Steps of probability that lead from 0.5 to `p_instigator`.
    steps: list[Contribution]
    p_elo: float
    # The paper's full model, if the project has text. Its terms are log-odds, and add up to it.
    p_full: float | None
    terms: list[Contribution]


def head_to_head(league: League, instigator: Debater, contender: Debater) -> HeadToHead:
    if instigator == contender:
        raise Refusal(f"“{instigator}” cannot debate against themself.")
    first, second = _rating(league, instigator), _rating(league, contender)
    summary = first.run.summary
    gap, side = first.skill - second.skill, summary["side_advantage"]
    doubt = math.hypot(first.skill_sd, second.skill_sd, summary["side_advantage_sd"])
    by_gap, by_side = uncertain_win_probability(gap, 0), uncertain_win_probability(gap + side, 0)
    chance = uncertain_win_probability(gap + side, doubt)
    elo_gap = first.elo - second.elo
    profiles = profile_of(league, instigator), profile_of(league, contender)
    terms = _terms(summary["full_weights"], elo_gap, *profiles) if summary["full_weights"] else []
    return HeadToHead(
        p_instigator=chance,
        p_with_sides_swapped=uncertain_win_probability(gap - side, doubt),
        steps=[
            Contribution("The gap in skill", gap, by_gap - 0.5),
            Contribution("The instigator’s side", side, by_side - by_gap),
            Contribution("Doubt about both ratings", doubt, chance - by_side),
        ],
        p_elo=win_probability(elo_gap),
        p_full=float(expit(sum(term.effect for term in terms))) if terms else None,
        terms=terms,
    )


def _rating(league: League, debater: Debater) -> Rating:
    rating = rating_of(league, debater)
    if rating is None and not league.is_current:
        raise Refusal(f"“{debater}” has no rating yet. Ask again once the ratings are renewed.")
    if rating is None:
        raise Refusal(f"“{debater}” has no rated debate yet.")
    return rating


def _terms(weights: list[float], elo_gap: float, *profiles: Profile | None) -> list[Contribution]:
    first, second = (np.array(each.growth if each else [0.0] * len(FEATURES)) for each in profiles)
    named = zip(["Elo", *FEATURES.values()], [elo_gap, *(first - second)], weights, strict=True)
    terms = [Contribution(name, float(gap), float(gap * weight)) for name, gap, weight in named]
    return sorted(terms, key=lambda term: -abs(term.effect))
