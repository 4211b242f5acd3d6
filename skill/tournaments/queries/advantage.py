"""Side advantage in a tournament."""

from dataclasses import dataclass

from django.core.cache import caches

from skill.formats.room_columns import POSITIONS
from skill.league.models import League
from skill.stats.sides import LEAST_RANKINGS, position_shares
from skill.tournaments.queries.results import Played, TournamentFigure, played_in

# By the number of teams. The contender's figure is the rest of the instigator's.
SHOWN = {2: ("Instigator",), 4: POSITIONS}


@dataclass(frozen=True)
class SideAdvantage:
    """`share` is how many of its opponents a team in this position would beat, were all equal."""

    position: str
    debates: int
    # The same share, as counted.
    counted: float
    # Null with too few debates.
    share: TournamentFigure | None

    @property
    def verdict(self) -> str:
        if not self.share or self.share.low <= 0.5 <= self.share.high:
            return ""
        return "ahead" if self.share.value > 0.5 else "behind"


def advantages_in(league: League, tournament_id: int) -> list[SideAdvantage]:
    key = f"sides:{league.project.created_at.timestamp()}:{league.revision}:{tournament_id}"
    found = caches["process"].get(key)
    if found is None:
        found = _advantages(played_in(league, tournament_id))
        caches["process"].set(key, found)
    return found


def _advantages(played: list[Played]) -> list[SideAdvantage]:
    found = []
    for width, positions in SHOWN.items():
        rooms = [
            each.seats
            for each in played
            if {seat.rank for seat in each.seats} == set(range(1, width + 1))
            and len(each.seats) == width
        ]
        ranks = [[seat.rank or 0 for seat in seats] for seats in rooms]
        teams = [[seat.team for seat in seats] for seats in rooms]
        shares = position_shares(teams, ranks) if len(rooms) >= LEAST_RANKINGS[width] else None
        for number, position in enumerate(positions if rooms else ()):
            counted = sum(width - row[number] for row in ranks) / (len(rooms) * (width - 1))
            share = TournamentFigure.of(shares[number]) if shares else None
            found.append(SideAdvantage(position, len(rooms), counted, share))
    return found
