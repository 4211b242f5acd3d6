"""What happened in a tournament: its rounds, its teams' records and how the forecasts did."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from skill.debates.models import ORDER_OF_PLAY, Debate
from skill.debates.queries.debates import forecasts_in_order
from skill.debates.queries.sides import LineUp, line_ups
from skill.formats.records import DROPPED, RESULTS, Outcome
from skill.league.models import League
from skill.stats.catalogue import DEFAULT_PREDICTOR
from skill.stats.scores import Estimate, score, share_estimate

LEAST_FORECASTS = 10


@dataclass(frozen=True)
class Seat:
    name: str
    people: tuple[int, ...]
    # "Won", "Lost", "Tied", or a `LineUp.place`. Empty if it is not rated.
    result: str
    # From 1. None unless all the teams are ranked.
    rank: int | None
    points: tuple[float | None, ...]

    @property
    def team(self) -> frozenset[int]:
        return frozenset(self.people)

    @property
    def is_ahead(self) -> bool:
        return self.rank == 1 or self.result == "Advanced"


@dataclass(frozen=True)
class Played:
    id: int
    round: str
    seats: list[Seat]
    why_dropped: str


@dataclass
class TeamRecord:
    name: str
    people: list[int]
    debates: int = 0
    # In a room of four, first place or advancing is a win.
    wins: int = 0
    ties: int = 0
    losses: int = 0
    # 3 for first place down to 0 for fourth. Null for a team that was in no ranked room.
    team_points: int | None = None
    # The mean of its speeches.
    speaker_points: float | None = None
    not_rated: int = 0


@dataclass(frozen=True)
class TournamentRound:
    name: str
    debates: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class TournamentFigure(Estimate):
    """With its 95% interval."""

    @classmethod
    def of(cls, estimate: Estimate) -> "TournamentFigure":
        return cls(**vars(estimate))


@dataclass(frozen=True)
class ForecastsDid:
    """Null where fewer than ten results had a forecast."""

    # Of debates between two teams.
    accuracy: TournamentFigure | None = None
    log_loss: TournamentFigure | None = None
    # How often the favourite of a ranked room came first.
    rooms: TournamentFigure | None = None


def played_in(league: League, tournament_id: int) -> list[Played]:
    debates = Debate.objects.filter(tournament=tournament_id)
    sides = line_ups(debates)
    names = ["instigator", "instigator__name", "contender", "contender__name"]
    rows = debates.order_by(*ORDER_OF_PLAY).values_list("pk", "round", league.rule, *names)
    played = []
    for pk, round, outcome, first, first_name, second, second_name in rows:
        plain = [(first_name, first), (second_name, second)]
        own = sides.get(pk) or [LineUp(name, (who,), ()) for name, who in plain if who]
        seats = [_seat(side, position, outcome) for position, side in enumerate(own)]
        played.append(Played(pk, round, seats, DROPPED.get(outcome, "")))
    return played


def _seat(side: LineUp, position: int, outcome: Outcome) -> Seat:
    result, rank = "", None
    if outcome == Outcome.RANKED:
        result, rank = side.place, side.rank
    elif outcome in RESULTS:
        share = abs(position - RESULTS[outcome])
        result, rank = {1: ("Won", 1), 0: ("Lost", 2), 0.5: ("Tied", None)}[share]
    return Seat(side.name, side.people, result, rank, side.points)


def rounds_of(played: list[Played]) -> list[TournamentRound]:
    rounds: dict[str, TournamentRound] = {}
    for debate in played:
        rounds.setdefault(debate.round, TournamentRound(debate.round)).debates.append(debate.id)
    return list(rounds.values())


def records_of(played: list[Played]) -> list[TeamRecord]:
    """The best first. A team that spoke one short, or with a reserve, keeps one line."""
    records: dict[object, TeamRecord] = {}
    points: dict[int, list[float]] = defaultdict(list)
    for debate in played:
        for seat in debate.seats:
            keys = [seat.team, *((seat.name, person) for person in seat.people)]
            record = next((records[key] for key in keys if key in records), None)
            record = record or TeamRecord(seat.name, [])
            records |= dict.fromkeys(keys, record)
            record.people = list(dict.fromkeys([*record.people, *seat.people]))
            _count(record, seat, len(debate.seats))
            if seat.result:
                points[id(record)] += [each for each in seat.points if each is not None]
    teams = list({id(record): record for record in records.values()}.values())
    for record in teams:
        record.speaker_points = fmean(own) if (own := points[id(record)]) else None
    return sorted(
        teams,
        key=lambda r: (-(r.team_points or 0), -r.wins - r.ties / 2, -(r.speaker_points or 0)),
    )


def _count(record: TeamRecord, seat: Seat, teams: int) -> None:
    record.not_rated += not seat.result
    record.debates += bool(seat.result)
    record.wins += seat.is_ahead
    record.ties += seat.result == "Tied"
    record.losses = record.debates - record.wins - record.ties
    if teams > 2 and seat.rank:
        record.team_points = (record.team_points or 0) + teams - seat.rank


def chances_in(league: League, tournament_id: int) -> dict[int, list[float]]:
    """By debate, each side's chance of first place, from the rounds before."""
    forecasts = forecasts_in_order(league).filter(debate__tournament=tournament_id)
    return {
        pk: places["first"] if places else [p := chances[DEFAULT_PREDICTOR], 1 - p]
        for pk, chances, places in forecasts.values_list("debate_id", "chances", "places")
    }


def forecasts_did(played: list[Played], chances: dict[int, list[float]]) -> ForecastsDid:
    duels, rooms = [], []
    for debate in played:
        own, ranks = chances.get(debate.id, []), [seat.rank for seat in debate.seats]
        if len(own) != len(ranks) or 1 not in ranks:
            continue
        if len(own) == 2:
            duels.append((own[0], ranks[0] == 1))
        else:  # equal favourites share the credit
            rooms.append((own[ranks.index(1)] == max(own)) / own.count(max(own)))
    figures: dict[str, Estimate] = {}
    if len(duels) >= LEAST_FORECASTS:
        figures |= vars(score(*np.array(duels, float).T))
    if len(rooms) >= LEAST_FORECASTS:
        figures["rooms"] = share_estimate(np.array(rooms))
    return ForecastsDid(**{name: TournamentFigure.of(each) for name, each in figures.items()})
