"""Who stood on each side of a debate and who judged it, as a file gives them."""

from collections.abc import Sequence
from typing import NamedTuple


class SpeakerRecord(NamedTuple):
    name: str
    institution: str = ""
    points: float | None = None


class SideRecord(NamedTuple):
    """Without speakers, its name is one debater."""

    name: str
    speakers: tuple[SpeakerRecord, ...] = ()
    # In a room of more than two: its place from 1, or else whether it went through.
    rank: int | None = None
    advances: bool | None = None
    # Speaker points that belong to none of the speakers, each with the name beside it.
    loose_points: tuple[tuple[str, float], ...] = ()


class JudgeRecord(NamedTuple):
    name: str
    # The position of the side that they voted for.
    vote: int | None = None


def versus(sides: Sequence[object]) -> str:
    """A debate by its sides, of which a bye has one."""
    return " v ".join(map(str, sides if len(sides) > 1 else [*sides, "nobody (a bye)"]))
