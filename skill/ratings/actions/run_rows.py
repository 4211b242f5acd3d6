"""What a rating run stores, as plain rows."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from operator import add
from typing import Any, TypeVar

import numpy as np
from django.db.models import Model

from skill.debates.queries.names import team_name
from skill.league.models import League
from skill.ratings.models import Forecast, Profile, Rating, TeamRating, team_key
from skill.ratings.queries.history import Played
from skill.stats.experiment import in_experiments
from skill.stats.matches import Match, Team
from skill.stats.predictors import Forecasts, History
from skill.stats.profiles import build_profiles, percentiles
from skill.stats.rating import SkillRatings

TREND_DEBATES = 10
MOST_CATEGORIES = 200

Values = tuple[Any, ...]
Rated = TypeVar("Rated", int, Team)
_compact = json.JSONEncoder(separators=(",", ":")).encode


@dataclass
class RunRows:
    league: League
    played: Played
    history: History
    skill: SkillRatings
    forecasts: Mapping[str, Forecasts]

    def __post_init__(self) -> None:
        history = self.history
        self.means = build_profiles(history.sides, history.features, "mean")
        named = Counter(match.category for match in history.matches if match.category)
        self.categories = {name for name, _ in named.most_common(MOST_CATEGORIES)}

    def summary(self) -> dict[str, Any]:
        history, skill = self.history, self.skill
        rated, solo = [m for m in history.matches if m.shares], history.decided & history.solo
        kept = in_experiments(history.sides, solo, self.league.least_career)
        teams = {team for match in rated for team in match.sides}
        field = self.means.final[self.means.debates > 0]
        weights = self.forecasts["full"].weights if history.has_text else None
        shares = history.type_profiles.final[history.type_profiles.debates > 0]
        return {
            "rated": len(rated),
            "solo_decided": int(solo.sum()),
            "teams": sum(len(team) > 1 for team in teams),
            "decided": int(history.decided.sum()),
            "contender_wins": int((history.results == 0).sum()),
            "debaters": len(set(chain(*teams))),
            "in_experiments": int(kept.sum()),
            "categories": sorted(self.categories, key=str.casefold),
            "predictors": history.informative,
            "is_synthetic": self.league.project.debates.filter(is_synthetic=True).exists(),
            "side_advantage": skill.side_advantage,
            "side_advantage_sd": skill.side_advantage_sd,
            "position_advantages": skill.position_advantages,
            "trust_in_points": skill.trust_in_points,
            "spread": skill.spread,
            "drift": skill.drift,
            "profiled": len(field),
            "field_medians": np.median(field, axis=0).tolist() if len(field) else [],
            "full_weights": None if weights is None else weights.tolist(),
            "field_types": dict(zip(self.played.type_keys, shares.mean(axis=0), strict=True))
            if len(shares)
            else {},
        }

    def tables(self) -> list[tuple[type[Model], list[str], Iterator[Values]]]:
        rating = ["category", "debater_id", "name", "institution", "key", "rank", "debates", "wins"]
        rating += ["ties", "skill", "skill_sd", "elo", "margin_elo", "trend", "change"]
        forecast = ["debate_id", "instigator_id", "contender_id", "result", "chances", "ratings"]
        team = ["key", "name", "rank", "skill", "skill_sd", "elo", "debates", "wins", "ties"]
        return [
            (Forecast, [*forecast, "people", "ranks", "places"], self._forecasts()),
            (Rating, rating, self._ratings()),
            (TeamRating, team, self._teams()),
            (Profile, ["debater_id", "debates", "growth", "mean", "percentiles"], self._profiles()),
        ]

    def _forecasts(self) -> Iterator[Values]:
        skill, elo, keys = self.skill, self.history.elo, list(self.forecasts)
        chances = np.column_stack([each.p_instigator for each in self.forecasts.values()])
        moves = np.column_stack([skill.before, skill.after, skill.after_sd, elo.before, elo.after])
        seats, side_sds = iter(moves.round(2)), iter(skill.side_sd)
        played = self.played
        for position, match in enumerate(played.matches):
            sides, people = [], []
            for team in match.sides:
                own = [next(seats).tolist() for _ in team]
                means = [sum(column) / len(team) for column in zip(*own, strict=True)]
                means[2] = float(next(side_sds))
                sides.append([round(each, 2) for each in means])
                people.append([[played.debater_ids[n], *m] for n, m in zip(team, own, strict=True)])
            room = skill.places.get(position)
            places = room and {"first": room.first.tolist(), "top_two": room.top_two.tolist()}
            yield (
                played.debate_ids[position],
                *played.stand_ins[position],
                match.result,
                _compact(dict(zip(keys, chances[position].tolist(), strict=True))),
                _compact(sides),
                _compact(people) if match.teams else None,
                _compact(match.ranks) if match.ranks else None,
                _compact(places) if places else None,
            )

    def _ratings(self) -> Iterator[Values]:
        records: dict[str, dict[int, list[int]]] = defaultdict(dict)
        for match, team, record in self._results():
            # The empty category is all of them.
            for category in {"", match.category if match.category in self.categories else ""}:
                for person in team:
                    _add(records[category].setdefault(person, [0, 0, 0]), record)
        debaters = self.league.project.debaters.values_list("id", "name", "institution", "key")
        names = {row[0]: row for row in debaters.iterator(5_000)}
        history, skill, trends = self.history, self.skill, self._trends()
        columns = [skill.final, skill.final_sd, history.elo.final, history.margin_elo.final]
        ratings = np.column_stack(columns).tolist()
        for category, own in records.items():
            for rank, number in _ranked({number: ratings[number][0] for number in own}):
                yield (
                    category,
                    *names[self.played.debater_ids[number]],
                    rank,
                    *own[number],
                    *ratings[number],
                    _compact(trends[number]),
                    trends[number][-1],
                )

    def _teams(self) -> Iterator[Values]:
        records: dict[Team, list[int]] = {}
        for _, team, record in self._results():
            if len(team) > 1:
                _add(records.setdefault(team, [0, 0, 0]), record)
        if not records:
            return
        debaters = {each.pk: each for each in self.league.project.debaters.filter(is_team=False)}
        skills = {team: float(self.skill.final[list(team)].mean()) for team in records}
        for rank, team in _ranked(skills):
            ids = [self.played.debater_ids[number] for number in team]
            name = team_name([debaters[pk] for pk in ids])
            elo = float(self.history.elo.final[list(team)].mean())
            rating = skills[team], self.skill.team_sd[team], elo
            yield team_key(ids), name, rank, *rating, *records[team]

    def _results(self) -> Iterator[tuple[Match, Team, tuple[int, bool, bool]]]:
        """Each side of each rated debate, with what that adds to its debates, wins and ties."""
        for match in self.history.matches:
            shares = match.shares
            for team, share in zip(match.sides, shares, strict=False):
                is_tie = match.result == 0.5
                yield match, team, (1, share == max(shares) and not is_tie, is_tie)

    def _trends(self) -> dict[int, list[int]]:
        """Running sums of the changes that pages list, rounded as they are there.

        Other debaters' results move a rating too. With those, a win could show as a fall.
        """
        before, after = (each.round(2).round() for each in (self.skill.before, self.skill.after))
        moves = iter((after - before).astype(int).tolist())
        changes: dict[int, list[int]] = defaultdict(list)
        for match in self.history.matches:
            for person, change in zip(chain(*match.sides), moves, strict=False):
                if match.shares:
                    changes[person].append(change)
        return {
            debater: list(accumulate(own[-TREND_DEBATES:], initial=0))
            for debater, own in changes.items()
        }

    def _profiles(self) -> Iterator[Values]:
        numbers = np.flatnonzero(self.means.debates)
        means, growths = self.means.final[numbers], self.history.profiles.final[numbers]
        for number, *values in zip(numbers, growths, means, percentiles(means), strict=True):
            lists = (_compact(each.round(4).tolist()) for each in values)
            yield self.played.debater_ids[number], int(self.means.debates[number]), *lists


def _add(record: list[int], more: Sequence[int]) -> None:
    record[:] = map(add, record, more)


def _ranked(skills: dict[Rated, float]) -> Iterator[tuple[int, Rated]]:
    """The best first. Those of equal skill share a rank."""
    ranks: dict[float, int] = {}
    for position, each in enumerate(sorted(skills, key=lambda each: -skills[each]), 1):
        yield ranks.setdefault(round(skills[each], 2), position), each
