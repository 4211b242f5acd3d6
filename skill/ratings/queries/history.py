"""A league's debates in the order of play, as the statistics take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from sys import intern
from typing import Any

import numpy as np

from skill.debates.models import ORDER_OF_PLAY, SentDebate
from skill.debates.queries.sides import LineUp, judge_records, line_ups, ranks_of
from skill.formats.records import RESULTS, Outcome, name_key
from skill.formats.sides import JudgeRecord
from skill.league.models import League
from skill.ratings.models import FeatureCounts
from skill.stats.features import FEATURES
from skill.stats.matches import Floats, Match


@dataclass(frozen=True)
class Played:
    matches: list[Match]
    # The rows behind each match, and behind each debater's number.
    debate_ids: list[int]
    debater_ids: list[int]
    # Each debate's instigator and contender, which for a team is not a person.
    stand_ins: list[tuple[int, int]]
    # By debater's number, where it is known.
    schools: dict[int, str]
    features: Floats | None
    type_keys: list[str]
    type_shares: Floats | None


def load_played(league: League) -> Played:
    columns = ["id", "instigator", "contender", "event", "tournament", "round", "date", "category"]
    columns += ["instigator_score", "contender_score", "instigator_points", "contender_points"]
    debates = league.project.debates.exclude(contender=None)
    rows = debates.order_by(*ORDER_OF_PLAY).values_list(*columns, league.rule, named=True)
    all_sides, all_judges = line_ups(debates), judge_records(debates)
    numbers: dict[int, int] = {}
    positions: dict[int, int] = {}
    stand_ins, matches = [], list[Match]()
    for row in rows.iterator(5_000):
        sides = all_sides.pop(row.id, [])
        people = [side.people for side in sides] or [(row.instigator,), (row.contender,)]
        everyone = [pk for side in people for pk in side]
        # Only a debate that changed between these queries, whose next run is then on its way.
        if len(people) < 2 or len(set(everyone)) < len(everyone):
            continue
        teams = [[numbers.setdefault(pk, len(numbers)) for pk in side] for side in people]
        positions[row.id] = len(matches)
        stand_ins.append((row.instigator, row.contender))
        matches.append(_match(league, row, teams, sides, all_judges.pop(row.id, ())))
    schools = league.project.debaters.exclude(institution="").values_list("id", "institution")
    return Played(
        matches,
        list(positions),
        list(numbers),
        stand_ins,
        {numbers[pk]: name_key(school) for pk, school in schools if pk in numbers},
        _features(league, positions),
        *_type_shares(league, positions),
    )


def _match(
    league: League,
    row: Any,
    teams: list[list[int]],
    sides: Sequence[LineUp],
    judges: Sequence[JudgeRecord],
) -> Match:
    outcome = getattr(row, league.rule)
    result = RESULTS.get(outcome)
    one, other = row.instigator_score, row.contender_score
    if league.rule == League.Rule.POINTS and row.instigator_points is not None:
        one, other = row.instigator_points, row.contender_points
    # Two tournaments may have the same name.
    event = f"{row.tournament}\t{row.event}" if row.tournament else row.event
    votes = [judge.vote for judge in judges]
    # A team is the same in whichever order its people are written.
    points = [
        tuple(given for _, given in sorted(zip(team, side.points, strict=True)))
        for team, side in zip(teams, sides, strict=False)
    ]
    return Match(
        teams[0][0],
        teams[1][0],
        result,
        # A win without scores counts as 1 to 0.
        margin=float(result != 0.5) if one is None else abs(one - other),
        event=intern(event.casefold()),
        day=row.date,
        category=intern(row.category),
        round=intern(row.round.casefold()),
        teams=tuple(tuple(sorted(team)) for team in teams) if sum(map(len, teams)) > 2 else (),
        ranks=ranks_of(sides) if outcome == Outcome.RANKED else (),
        points=tuple(points),
        judges=tuple(intern(name_key(judge.name)) for judge in judges if judge.name),
        votes=(votes.count(0), votes.count(1)) if judges else None,
    )


def _features(league: League, positions: dict[int, int]) -> Floats | None:
    counts = FeatureCounts.objects.filter(transcript__debate__project=league.project)
    if not counts.exists():
        return None
    features = np.full((len(positions), 2, len(FEATURES)), np.nan)
    for pk, sides in counts.values_list("transcript__debate", "values").iterator(2_000):
        for side, values in enumerate(sides):
            if values and pk in positions:
                features[positions[pk], side] = values
    return features


def _type_shares(league: League, positions: dict[int, int]) -> tuple[list[str], Floats | None]:
    labelled = SentDebate.objects.filter(debate__project=league.project).exclude(model_run_id=None)
    rows = list(labelled.values_list("debate", "sentences", "type_counts"))
    keys = sorted({key for _, _, sides in rows for counts in sides for key in counts})
    if not keys:
        return [], None
    shares = np.full((len(positions), 2, len(keys)), np.nan)
    for pk, sentences, sides in rows:
        for side, counts in enumerate(sides):
            if sentences[side] and pk in positions:
                shares[positions[pk], side] = [counts.get(key, 0) / sentences[side] for key in keys]
    return keys, shares
