"""Debates as pages show them: each side's people, its forecast, and what it did to the ratings."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skill.debates.models import Debate, Debater
from skill.debates.queries.debates import deciding_scores, forecasts_in_order, roles_of
from skill.debates.queries.names import team_name
from skill.debates.queries.sides import LineUp, judge_records, line_ups, ranks_of
from skill.formats.records import Outcome
from skill.formats.sides import JudgeRecord, versus
from skill.league.models import League
from skill.ratings.models import Forecast
from skill.stats.catalogue import DEFAULT_PREDICTOR

GOOD = ("Won", "1st", "Advanced")


class Move(NamedTuple):
    """Ratings around a debate. Changes are in whole points, so that pages add up."""

    skill_before: float
    skill_after: float
    skill_sd: float
    elo_before: float
    elo_after: float

    @property
    def skill_change(self) -> int:
        return round(self.skill_after) - round(self.skill_before)

    @property
    def elo_change(self) -> int:
        return round(self.elo_after) - round(self.elo_before)


class Seat(NamedTuple):
    person: Debater
    points: float | None
    move: Move | None


@dataclass(frozen=True)
class SideView:
    role: str
    seats: list[Seat]
    # What the file calls it, unless that is its one person's name.
    code: str
    score: float | None
    # "Won", "Lost", "Tied", a place, "Advanced" or "Went out". Empty if the debate is not rated.
    result: str
    # Of winning or, in a room, of coming first.
    chance: float | None
    top_two: float | None
    move: Move | None

    @property
    def people(self) -> list[Debater]:
        return [seat.person for seat in self.seats]

    @property
    def name(self) -> str:
        return team_name(self.people)

    @property
    def has_won(self) -> bool:
        return self.result in GOOD


@dataclass(frozen=True)
class DebateView:
    debate: Debate
    # Only the first, in a bye.
    sides: tuple[SideView, ...]
    judges: Sequence[JudgeRecord]
    why_dropped: str
    # The instigator's chance by predictor. Empty until the ratings have caught up.
    chances: dict[str, float]

    @property
    def is_room(self) -> bool:
        return len(self.sides) > 2

    @property
    def winner(self) -> SideView | None:
        return next((side for side in self.sides if side.has_won), None)

    @property
    def title(self) -> str:
        return self.debate.topic or versus([side.code or side.name for side in self.sides])

    @property
    def description(self) -> str:
        debate = self.debate
        parts = debate.date, debate.event, debate.round, self.title
        return " · ".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class OwnDebate:
    """A debate from where one person or team stood."""

    view: DebateView
    own: SideView
    others: list[SideView]
    partners: list[Debater]
    points: list[float]
    move: Move | None


def views_of(league: League, debates: Iterable[Debate]) -> list[DebateView]:
    debates = list(debates)
    ids = [debate.pk for debate in debates]
    sides, judges = line_ups(ids), judge_records(ids)
    for debate in debates:
        alone = filter(None, (debate.instigator_id, debate.contender_id))
        sides.setdefault(debate.pk, [LineUp("", (pk,), (None,)) for pk in alone])
    people = Debater.objects.in_bulk({p for each in sides.values() for s in each for p in s.people})
    stored = forecasts_in_order(league).filter(debate__in=ids).order_by()
    forecasts = {forecast.debate_id: forecast for forecast in stored}
    return [
        _view(league, each, sides[each.pk], judges.get(each.pk, ()), forecasts.get(each.pk), people)
        for each in debates
    ]


def seen_by(ids: Collection[int], views: Iterable[DebateView]) -> list[OwnDebate]:
    """Without any debate that a correction has just taken them out of."""
    found = []
    for view in views:
        for own in view.sides:
            if seats := [seat for seat in own.seats if seat.person.pk in ids]:
                others = [side for side in view.sides if side is not own]
                partners = [person for person in own.people if person.pk not in ids]
                points = [seat.points for seat in seats if seat.points is not None]
                move = own.move if len(ids) > 1 else seats[0].move
                found.append(OwnDebate(view, own, others, partners, points, move))
    return found


def _view(
    league: League,
    debate: Debate,
    sides: list[LineUp],
    judges: Sequence[JudgeRecord],
    forecast: Forecast | None,
    people: dict[int, Debater],
) -> DebateView:
    if forecast and not _is_of(forecast, sides):
        forecast = None
    result, scores = debate.result(league.rule), deciding_scores(league, debate)
    ranks = list(ranks_of(sides)) if getattr(debate, league.rule) == Outcome.RANKED else None
    # A forecast holds whoever won, but what it did to the ratings does not.
    rated = forecast if forecast and (forecast.result, forecast.ranks) == (result, ranks) else None
    places = (forecast and forecast.places) or {}
    if forecast and len(sides) == 2:
        places = {"first": [abs(at - forecast.chances[DEFAULT_PREDICTOR]) for at in (0, 1)]}

    def view(at: int, role: str, side: LineUp) -> SideView:
        moves = [rated.move_of(pk) if rated else None for pk in side.people]
        seats = zip(side.people, side.points, moves, strict=True)
        share = None if result is None else abs(at - result)
        is_coded = len(side.people) > 1 or people[side.people[0]].institution
        return SideView(
            role=role,
            seats=[Seat(people[pk], given, Move(*m) if m else None) for pk, given, m in seats],
            code=side.name if is_coded else "",
            score=scores[at] if scores and at < 2 else None,
            result=side.place if ranks else {1: "Won", 0: "Lost", 0.5: "Tied", None: ""}[share],
            chance=places["first"][at] if places else None,
            top_two=places["top_two"][at] if "top_two" in places else None,
            move=Move(*rated.ratings[at]) if rated else None,
        )

    views = tuple(map(view, range(len(sides)), roles_of(len(sides)), sides))
    chances = forecast.chances if forecast else {}
    return DebateView(debate, views, judges, debate.why_dropped(league.rule), chances)


def _is_of(forecast: Forecast, sides: list[LineUp]) -> bool:
    """Whether the run saw these people, and not those from before a merge or a split."""
    seen = [{row[0] for row in side} for side in forecast.people or ()]
    alone = [{forecast.instigator_id}, {forecast.contender_id}]
    return (seen or alone) == [set(side.people) for side in sides]
