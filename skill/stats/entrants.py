"""What is believed about people as they come to a debate: newcomers' starts, and others' drift."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from skill.stats.candidates import Candidates
from skill.stats.matches import Floats, Match, Team

# As shares of the spread: how later newcomers differ from the first, one event from another,
# one school from another, and one new team from another.
LATER_SHARE = 0.6
EVENT_SHARE = 0.3
SCHOOL_SHARE = 0.5
TEAM_SHARE = 0.7
# A fortnight away adds as much doubt as one debate.
DAYS_PER_DRIFT = 14
MOST_DRIFTS = 100


@dataclass
class _Field:
    """The strengths that known debaters brought to an event."""

    total: float = 0.0
    entrants: int = 0

    @property
    def strength(self) -> float:
        return self.total / (self.entrants + 2)  # a few entrants say little


class Entrants:
    def __init__(self, candidates: Candidates, schools: Mapping[int, str]) -> None:
        self._candidates, self._beliefs, self._schools = candidates, candidates.beliefs, schools
        # Newcomers' level is 0 at first, which fixes the scale.
        self._level = self._beliefs.add_permanent(0, 0)
        self._field_effect = self._beliefs.add_permanent(0.5, 0.4**2)
        self._fields: dict[str, _Field] = {}
        self._last_seen: dict[int, tuple[str, date | None]] = {}
        self._arrivals: list[float] = []
        self._newcomers: list[tuple[Team, int]] = []
        # Of each team's people, when they last debated together.
        self.correlations: dict[Team, Floats] = {}

    def enter(self, matches: Sequence[Match]) -> None:
        """The people of a round. Who else is in it has no bearing on anyone yet."""
        event = matches[0].event
        self._open(event)
        self._arrivals, self._newcomers = [], []
        for match in matches:
            for team in match.sides:
                new = tuple(person for person in team if person not in self._last_seen)
                if len(team) > 1 and not new:
                    self.slots(team)
                for person in team:
                    if person not in new:
                        self._return(person, match)
                    self._last_seen[person] = (event, match.day)
                if new:
                    self._newcomers.append((new, len(team)))
                    self._welcome(new, len(team), event)

    def count_field(self, event: str) -> bool:
        """Once a round is forecast, its known entrants count. True if that moves its newcomers."""
        if not self._arrivals:
            return False
        self._fields[event].total += sum(self._arrivals)
        self._fields[event].entrants += len(self._arrivals)
        for people, size in self._newcomers:
            self._welcome(people, size, event)
        return bool(self._newcomers)

    def slots(self, team: Team) -> list[int]:
        """Results tell much of a team and little of its parts, and that must outlast a rest."""
        beliefs = self._beliefs
        is_back = team in self.correlations and all(map(beliefs.is_resting, team))
        slots = [beliefs.slot(person) for person in team]
        if is_back:
            beliefs.correlate(slots, self.correlations[team])
        return slots

    def _open(self, event: str) -> None:
        if not event or event in self._fields:
            return
        spreads = self._candidates.spreads
        if len(self._fields) == 1:
            self._beliefs.loosen(self._level, (LATER_SHARE * spreads) ** 2)
        own = (EVENT_SHARE * spreads) ** 2 if self._fields else 0.0
        self._beliefs.add(event, {self._level: 1}, own)
        self._fields[event] = _Field()

    def _return(self, person: int, match: Match) -> None:
        slot, (last_event, last_day) = self._beliefs.slot(person), self._last_seen[person]
        drifts = 1.0
        if match.day and last_day:
            drifts += (match.day - last_day).days / DAYS_PER_DRIFT
        if match.event and match.event != last_event:
            self._arrivals.append(float(self._candidates.weights @ self._beliefs.mean[:, slot]))
        self._beliefs.loosen(slot, self._candidates.drifts * min(max(drifts, 0), MOST_DRIFTS))

    def _welcome(self, people: Team, team_size: int, event: str) -> None:
        beliefs, variance = self._beliefs, self._candidates.spreads**2
        if event:
            origin = {beliefs.slot(event): 1, self._field_effect: self._fields[event].strength}
        else:
            # With no events to go by, the level wanders: freely at first, and less as it is learnt.
            beliefs.loosen(self._level, 0.1 * variance / (49 + len(self._last_seen)))
            origin = {self._level: 1}
        if school := self._schools.get(people[0]):
            if ("school", school) not in beliefs:
                beliefs.add(("school", school), {}, SCHOOL_SHARE**2 * variance)
            origin[beliefs.slot(("school", school))] = 1
            variance = variance * (1 - SCHOOL_SHARE**2)
        if len(people) > 1:  # partners tend to be alike
            origin = {beliefs.add(("new team",), origin, TEAM_SHARE**2 * variance): 1}
            variance = variance * (1 - TEAM_SHARE**2)
        for person in people:
            beliefs.add(person, origin, variance)
