"""Setting up the public board. Each change draws a new `version`, which outdates every cache."""

import secrets
from typing import Any

from django.db import transaction
from django.db.models import Q

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.projects.models import Project
from skill.board.models import Board
from skill.board.queries.boards import board_of, board_state
from skill.debates.models import Debater

SHOWN = ("title", "names", "least_debates", "shows_schools", "shows_records", "shows_debates")
MOST_LEAST_DEBATES = 1_000


@transaction.atomic
def change_board(project: Project, *, seen: str = "", **changes: Any) -> Board:
    """Takes `is_public` and any of SHOWN. Turning it off is never refused, however old the page."""
    board = _locked(project)
    if not changes.get("title", "").isprintable():
        raise Refusal("The title is one line of printable characters.")
    if changes != {"is_public": False}:
        check_seen(seen, board_state(board))
    for name, value in changes.items():
        setattr(board, name, value)
    return _saved(board)


@transaction.atomic
def renew_address(project: Project) -> Board:
    board = _locked(project)
    board.token = ""
    return _saved(board)


@transaction.atomic
def set_hidden(person: Debater, is_hidden: bool) -> Debater:
    """Every spelling is marked, so that undoing a merge shows nobody. Returns who it is now."""
    board = _locked(person.project)
    person.refresh_from_db()
    person = person.merged_into or person
    Debater.objects.filter(Q(pk=person.pk) | Q(merged_into=person)).update(is_hidden=is_hidden)
    _saved(board)
    return person


def _locked(project: Project) -> Board:
    project.lock()
    return board_of(project)


def _saved(board: Board) -> Board:
    board.token = board.token or secrets.token_urlsafe(16)
    board.version = secrets.token_hex(16)
    board.save()
    return board
