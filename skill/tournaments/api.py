from dataclasses import dataclass
from typing import Any

from django.http import Http404
from rest_framework import serializers

from annotation.common.api.fields import Seen
from annotation.common.seen import fingerprint
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from skill.league.queries import league_of
from skill.tournaments.actions import arrange_tournaments
from skill.tournaments.queries import results
from skill.tournaments.queries.advantage import SideAdvantage, advantages_in
from skill.tournaments.queries.order import ListedTournament, order_state, tournaments_in_order

routes = Routes("Tournaments")


@dataclass(frozen=True)
class WholeTournament(ListedTournament):
    rounds: list[results.TournamentRound]
    teams: list[results.TeamRecord]
    forecasts: results.ForecastsDid
    side_advantage: list[SideAdvantage]
    seen: str


class TournamentChangesSerializer(serializers.Serializer):
    starts = serializers.DateField(required=False, allow_null=True)
    ends = serializers.DateField(required=False, allow_null=True)
    place = serializers.IntegerField(required=False, help_text="From 1, in the order of play.")
    seen = Seen()


@routes.get("tournaments/", READERS, reply=ListedTournament, paged=True)
def list_tournaments(member: Member) -> list[ListedTournament]:
    """List the tournaments in the order of play."""
    return tournaments_in_order(member.project)


@routes.get("tournaments/<int:tournament_id>/", READERS, reply=WholeTournament)
def get_tournament(member: Member, tournament_id: int) -> WholeTournament:
    """Read a tournament: its rounds, records, forecasts and side advantage.

    A round lists its debates by their `number`.
    """
    league, listed = league_of(member.project), tournaments_in_order(member.project)
    own = next((each for each in listed if each.id == tournament_id), None)
    if own is None:
        raise Http404
    played = results.played_in(league, own.id)
    return WholeTournament(
        **vars(own),
        rounds=results.rounds_of(played),
        teams=results.records_of(played),
        forecasts=results.forecasts_did(played, results.chances_in(league, own.id)),
        side_advantage=advantages_in(league, own.id),
        seen=fingerprint(order_state(listed)),
    )


@routes.patch(
    "tournaments/<int:tournament_id>/",
    ADMINS,
    body=TournamentChangesSerializer,
    reply=WholeTournament,
)
def arrange_tournament(member: Member, tournament_id: int, body: dict[str, Any]) -> WholeTournament:
    """Date a tournament, or move it in the order of play."""
    seen = body.pop("seen", "")
    arrange_tournaments(member.project, {tournament_id: body}, member, seen)
    return get_tournament(member, tournament_id)
