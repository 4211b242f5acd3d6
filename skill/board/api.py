from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import Fingerprint, Seen
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from skill.board import actions
from skill.board.models import Board
from skill.board.queries.boards import board_of, board_state, path_of
from skill.board.queries.hiding import people_of
from skill.debates.models import Debater

routes = Routes("The public board")


class BoardChangeSerializer(serializers.ModelSerializer):
    seen: serializers.CharField = Seen()

    class Meta:
        model = Board
        fields: tuple[str, ...] = ("is_public", *actions.SHOWN, "seen")
        extra_kwargs = {"least_debates": {"min_value": 1, "max_value": actions.MOST_LEAST_DEBATES}}


class BoardSerializer(BoardChangeSerializer):
    path = serializers.SerializerMethodField(help_text="Its address on this site. Null while off.")
    seen = Fingerprint(board_state)

    class Meta(BoardChangeSerializer.Meta):
        fields = (*BoardChangeSerializer.Meta.fields, "path")

    def get_path(self, board: Board) -> str | None:
        return path_of(board)


class BoardPersonSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    institution = serializers.CharField()
    hidden = serializers.BooleanField()


class BoardPeopleQuerySerializer(serializers.Serializer):
    search = serializers.CharField(max_length=200, default="", allow_blank=True)


class HidingSerializer(serializers.Serializer):
    hidden = serializers.BooleanField()


@routes.get("board/", ADMINS, reply=BoardSerializer)
def get_board(member: Member) -> Board:
    """Get the public board's settings."""
    return board_of(member.project)


@routes.patch("board/", ADMINS, body=BoardChangeSerializer, reply=BoardSerializer)
def change_board(member: Member, body: dict[str, Any]) -> Board:
    """Turn the public board on or off, or change what it shows."""
    return actions.change_board(member.project, **body)


@routes.post("board/new-address/", ADMINS, reply=BoardSerializer)
def renew_board_address(member: Member) -> Board:
    """Give the public board a new address.

    The old one stops working at once.
    """
    return actions.renew_address(member.project)


@routes.get(
    "board/people/",
    ADMINS,
    query=BoardPeopleQuerySerializer,
    reply=BoardPersonSerializer,
    paged=True,
)
def list_board_people(member: Member, query: dict[str, Any]) -> QuerySet[Debater]:
    """List people, and whether each is hidden from the public board."""
    return people_of(member.project, query["search"])


@routes.patch(
    "board/people/<int:debater_id>/", ADMINS, body=HidingSerializer, reply=BoardPersonSerializer
)
def hide_from_board(member: Member, debater_id: int, body: dict[str, Any]) -> Debater:
    """Hide a person from the public board, or show them again."""
    found = get_object_or_404(member.project.debaters, pk=debater_id, is_team=False)
    return people_of(member.project).get(pk=actions.set_hidden(found, body["hidden"]).pk)
