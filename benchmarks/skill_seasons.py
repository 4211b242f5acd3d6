"""Simulated seasons of tournaments with planted skills, as the statistics take them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from skill.stats.matches import Match, Team


@dataclass(frozen=True)
class Season:
    """Effects on results are in log-odds, and those on points in deviations of their noise."""

    tournaments: int = 30
    # The mean number of teams at one, and the people in each.
    size: int = 90
    team_size: int = 1
    rounds: int = 6
    # Two, or four for rooms.
    sides: int = 2
    newcomers: float = 0.35
    spread: float = 1.2
    growth: float = 0.1
    positions: tuple[float, ...] = (-0.25, 0, 0.25, -0.2)
    # What points show of skill, of a manner that does not win debates, and of the judge.
    points_skill: float = 0.7
    points_manner: float = 0.4
    points_judge: float = 1.0
    points_result: float = 0.5
    # The middle, the noise and the step of each scale. Tournaments take them in turn.
    scales: tuple[tuple[float, float, float], ...] = ((28.6, 0.3, 0.1),)
    typos: float = 0.005
    # Performances vary as Plackett-Luce has it, or else normally.
    is_gumbel: bool = True
    seed: int = 0


@dataclass
class Simulation:
    season: Season
    matches: list[Match] = field(default_factory=list)
    skills: list[float] = field(default_factory=list)
    schools: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.random = np.random.default_rng(self.season.seed)
        self.manners: list[float] = []
        self.teams: list[Team] = []
        self.school_levels = self.random.normal(0, 0.45, 4 * self.season.size)
        self.judges = self.random.normal(0, self.season.points_judge, 8 * self.season.size)
        for number in range(self.season.tournaments):
            self.matches += self._tournament(number)

    def _entrants(self) -> list[Team]:
        season, random = self.season, self.random
        size = max(1, round(season.size * random.uniform(0.5, 1.5) / season.sides)) * season.sides
        level, active = random.normal(0, 0.35), self.teams[-10 * season.size :]
        means = np.array([np.mean([self.skills[p] for p in team]) for team in active])
        # The strong come back more often, and to the strong tournaments.
        keenness = (0.6 + level) * means + random.gumbel(size=len(active))
        count = min(round(size * (1 - season.newcomers)), len(active) * 2 // 3)
        known = [active[n] for n in np.argsort(-keenness)[:count]]
        people = [person for team in known for person in team]
        for person in people:
            self.skills[person] += random.normal(season.growth, 1.5 * season.growth)
        if season.team_size > 1:  # a quarter change partners
            moving = len(known) // 4 * season.team_size
            people[:moving] = random.permutation(people[:moving]).tolist()
        while len(people) < size * season.team_size:
            school = int(len(self.school_levels) * random.random() ** 2)
            team = tuple(range(len(self.skills), len(self.skills) + season.team_size))
            own = level + self.school_levels[school] + random.normal(0, 0.8, len(team))
            self.skills += (season.spread * own).tolist()
            self.manners += random.normal(0, season.points_manner, len(team)).tolist()
            self.schools |= dict.fromkeys(team, f"school {school}")
            self.teams.append(team)
            people += team
        return [tuple(sorted(team)) for team in np.reshape(people, (size, -1)).tolist()]

    def _tournament(self, number: int) -> Iterator[Match]:
        """Two random rounds, then like records meet, and then the best quarter go on."""
        season, random, teams = self.season, self.random, self._entrants()
        wins = dict.fromkeys(teams, 0.0)
        for count in range(season.rounds):
            teams.sort(key=lambda team: wins[team] * (count > 1) + random.random() / 4)
            for match in self._round(teams, number, f"round {count + 1}", is_elimination=False):
                for team, share in zip(match.sides, match.shares, strict=True):
                    wins[team] += share
                yield match
        teams = sorted(teams, key=lambda team: -wins[team])[: 2 ** int(np.log2(len(teams) / 4))]
        while len(teams) >= season.sides:
            random.shuffle(teams)
            played = list(self._round(teams, number, f"last {len(teams)}", is_elimination=True))
            yield from played
            teams = [
                t for m in played for t, won in zip(m.sides, m.shares, strict=True) if won > 0.5
            ]

    def _round(
        self, teams: list[Team], number: int, name: str, is_elimination: bool
    ) -> Iterator[Match]:
        season, random, count = self.season, self.random, self.season.sides
        for start in range(0, len(teams), count):
            sides = tuple(teams[start + n] for n in random.permutation(count))
            means = [np.mean([self.skills[person] for person in team]) for team in sides]
            luck = random.gumbel(size=count) if season.is_gumbel else random.normal(0, 1.28, count)
            ranks = np.argsort(np.argsort(-luck - means - season.positions[:count])) + 1
            if is_elimination:
                ranks = np.where(ranks <= count / 2, 1, 2)
            match = Match(
                sides[0][0],
                sides[1][0],
                float(ranks[0] == 1) if count == 2 else None,
                event=f"tournament {number}",
                round=name,
                teams=sides if count * season.team_size > 2 else (),
                ranks=tuple(ranks.tolist()) if count > 2 else (),
            )
            yield match if is_elimination or not season.scales else self._judged(match, number)

    def _judged(self, match: Match, number: int) -> Match:
        season, random = self.season, self.random
        judge = int(len(self.judges) * random.random() ** 2)
        middle, noise, step = season.scales[number % len(season.scales)]
        mood = self.judges[judge] + random.normal(0, 0.5)

        def points(person: int, share: float) -> float:
            own = season.points_skill * self.skills[person] + self.manners[person]
            own += mood + 2 * season.points_result * (share - 0.5) + random.normal(0, 0.8)
            given = round(round((middle + noise * own) / step) * step, 2)
            return (
                given * float(random.choice([0, 0.1, 10]))
                if random.random() < season.typos
                else given
            )

        sides = zip(match.sides, match.shares, strict=True)
        given = tuple(tuple(points(person, share) for person in team) for team, share in sides)
        return match._replace(points=given, judges=(f"judge {judge}",))
