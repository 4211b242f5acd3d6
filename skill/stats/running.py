"""The filter behind `skill`, a round at a time. Everything here is in log-odds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from skill.stats.beliefs import Evidence
from skill.stats.candidates import Candidates
from skill.stats.entrants import Entrants
from skill.stats.matches import Floats, Match, Team
from skill.stats.outcomes import Drawing, Duels, Places, Room
from skill.stats.point_scales import Scale, Scales
from skill.stats.points import Points, Reading

SIDE_SPREAD = 0.3
MOST_SIDES = 4
# A round is worked through in parts of about so many people, or fewer where slots are scarce.
PART_PEOPLE = 48


class Outlook(NamedTuple):
    """What was expected of a match. `strengths` are its people's, side after side."""

    chance: float
    places: Places | None
    strengths: list[float]


class Aftermath(NamedTuple):
    """Its people's strengths and deviations after the round, and each side's deviation."""

    strengths: list[float]
    deviations: list[float]
    side_deviations: list[float]


class RunningRatings:
    def __init__(self, capacity: int, schools: Mapping[int, str]) -> None:
        self.candidates = Candidates(capacity)
        self.beliefs = self.candidates.beliefs
        self.side = self.beliefs.add_permanent(0, SIDE_SPREAD**2)
        self.positions: list[int] = []
        self.drawing = Drawing()
        self.entrants = Entrants(self.candidates, schools)
        self._scales = Scales()
        self._points: Points | None = None
        self._part_people = min(PART_PEOPLE, capacity // 8)

    def play(self, matches: Sequence[Match]) -> Iterator[tuple[Outlook, Aftermath]]:
        """All of a round is forecast before any of it is learnt."""
        self.entrants.enter(matches)
        if not self.positions and any(match.is_room for match in matches):
            add = self.beliefs.add_permanent
            self.positions = [add(0, SIDE_SPREAD**2) for _ in range(MOST_SIDES)]
        parts, outlooks = list(self._divide(matches)), list[Outlook]()
        for part in parts:
            draw = _Draw(self, part)
            outlooks += draw.outlooks(self.candidates.weights)
        has_moved = self.entrants.count_field(matches[0].event)
        rated = [match for match in matches if match.shares]
        scale = self._scales.read(rated)
        if scale and not self._points:
            self._points = Points(self.candidates)
        log_chances = np.zeros(len(self.candidates.weights))
        for part in parts:
            if has_moved or scale or len(parts) > 1:
                draw = _Draw(self, part, self._readings(part, scale))
            log_chances += self._learn(draw)
        self.candidates.weigh(log_chances, len(rated))
        return zip(outlooks, map(self._aftermath, matches), strict=True)

    def blend(self, means: Floats, variances: Floats) -> tuple[float, float]:
        weights = self.candidates.weights
        return float(weights @ means), float(weights @ variances) ** 0.5

    def covariance(self, team: Team) -> Floats:
        joint = self.beliefs.joint(np.array(self.entrants.slots(team)))
        return (joint.covariance.T @ self.candidates.weights).T

    def _divide(self, matches: Sequence[Match]) -> Iterator[Sequence[Match]]:
        start = size = 0
        for end, match in enumerate(matches, 1):
            size += sum(map(len, match.sides)) + len(match.judges)
            if size >= self._part_people or end == len(matches):
                yield matches[start:end]
                start, size = end, 0

    def _readings(self, matches: Sequence[Match], scale: Scale | None) -> list[Reading]:
        if not scale or not self._points:
            return []
        return [each for match in matches for each in self._points.readings(match, scale)]

    def _learn(self, draw: "_Draw") -> Floats | float:
        """Gives the log of the chance that each candidate gave the outcomes."""
        evidence: list[Evidence] = []
        log_chances: Floats | float = 0.0
        if draw.duels and any(match.result is not None for match in draw.duelling):
            evidence.append(draw.duels.evidence(draw.duelling))
            for match, chances in zip(draw.duelling, draw.duels.chances.T, strict=True):
                if match.result in (0, 1):  # a tie is not an outcome that the filters forecast
                    log_chances += np.log(chances if match.result else 1 - chances)
        for match, room in draw.rooms:
            if match.ranks:
                seen, chances, by_way = room.evidence(match.ranks)
                self.drawing.learn(by_way @ self.candidates.weights)
                evidence.append(seen)
                log_chances += np.log(chances)
        if draw.readings and self._points:
            people = draw.matrix([draw.by_slot(each.people) for each in draw.readings])
            others = draw.matrix([each.others for each in draw.readings])
            evidence.append(self._points.evidence(draw.readings, draw.joint, people, others))
        if len(evidence) > 1:
            evidence = [Evidence(*(np.hstack(each) for each in zip(*evidence, strict=True)))]
        if evidence:
            self.beliefs.observe(draw.joint, evidence[0])
        return log_chances

    def _aftermath(self, match: Match) -> Aftermath:
        after = Aftermath([], [], [])
        for team in match.sides:
            for person in team:
                strength, deviation = self.blend(*self.beliefs.marginal(person))
                after.strengths.append(strength)
                after.deviations.append(deviation)
            if len(team) > 1:
                covariance = self.covariance(team)
                own = np.sqrt(covariance.diagonal())
                self.entrants.correlations[team] = covariance / own / own[:, None]
                deviation = float(covariance.mean()) ** 0.5
            after.side_deviations.append(deviation)
        return after


class _Draw:
    """Some matches of a round, with the joint belief about all that bears on them."""

    def __init__(
        self, league: RunningRatings, matches: Sequence[Match], readings: Sequence[Reading] = ()
    ) -> None:
        self.matches, self.readings = matches, readings
        self._slots: dict[int, int] = {}
        for match in matches:
            for team in match.sides:
                self._slots.update(zip(team, league.entrants.slots(team), strict=True))
        others = [slot for reading in readings for slot in reading.others]
        slots = dict.fromkeys([*self._slots.values(), league.side, *league.positions, *others])
        self._columns = {slot: column for column, slot in enumerate(slots)}
        self.joint = league.beliefs.joint(np.array(list(slots)))
        self.duelling = [match for match in matches if not match.is_room]
        gaps = [
            {**self._mean(first), **self._mean(second, -1), league.side: 1}
            for first, second in (match.sides for match in self.duelling)
        ]
        self.duels = Duels(self.joint, self.matrix(gaps)) if gaps else None
        self.rooms = []
        for match in matches:
            if match.is_room:
                placed = zip(match.sides, league.positions, strict=False)
                sides = self.matrix([{**self._mean(team), slot: 1} for team, slot in placed])
                self.rooms.append((match, Room(self.joint, sides, league.drawing.from_top)))

    def by_slot(self, people: Mapping[int, float]) -> dict[int, float]:
        return {self._slots[person]: weight for person, weight in people.items()}

    def matrix(self, sums: Sequence[Mapping[int, float]]) -> Floats:
        matrix = np.zeros((len(sums), len(self._columns)))
        for row, terms in enumerate(sums):
            for slot, weight in terms.items():
                matrix[row, self._columns[slot]] = weight
        return matrix

    def outlooks(self, weights: Floats) -> Iterable[Outlook]:
        means = (weights @ self.joint.mean).tolist()
        chances = iter((weights @ self.duels.chances).tolist() if self.duels else ())
        rooms = (room for _, room in self.rooms)
        for match in self.matches:
            places = next(rooms).places(weights) if match.is_room else None
            chance = float(places.above[0, 1]) if places else next(chances)
            people = (person for team in match.sides for person in team)
            yield Outlook(chance, places, [means[self._columns[self._slots[p]]] for p in people])

    def _mean(self, team: Team, sign: int = 1) -> dict[int, float]:
        return {self._slots[person]: sign / len(team) for person in team}
