"""A project's board, and finding one by its address."""

from django.urls import reverse

from annotation.common.seen import State
from annotation.projects.models import Project
from skill.board.models import Board


def board_of(project: Project) -> Board:
    """Until an admin changes something, this is an unsaved board that is off."""
    board = Board.objects.filter(project=project).first() or Board()
    board.project = project
    return board


def public_board(token: str) -> Board | None:
    """Asked of the database on every request, so that no process can be behind."""
    boards = Board.objects.filter(token=token, is_public=True, project__deleted_at=None)
    return boards.select_related("project").first()


def path_of(board: Board) -> str | None:
    return reverse("board", args=[board.token]) if board.is_public else None


def board_state(board: Board) -> State:
    return {
        "whether it is public": board.is_public,
        "the title": board.title,
        "how names are shown": str(board.names),
        "the least number of debates": board.least_debates,
        "showing schools": board.shows_schools,
        "showing records": board.shows_records,
        "showing single debates": board.shows_debates,
    }
