"""A debate as a file gives it, and the rules that say who won."""

import datetime as dt
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from annotation.common.files.limits import MAX_NAME_CHARACTERS
from annotation.common.files.sources import UNSTORABLE
from skill.formats.sides import JudgeRecord, SideRecord, SpeakerRecord

MAX_TURNS = 200
MAX_DEBATE_CHARACTERS = 500_000
MAX_TOPIC_CHARACTERS = 1_000
MAX_SCORE = 1e9
MAX_SPEAKERS = 12
MAX_JUDGES = 50
SHORT_OPENING_WORDS = 250

# The instigator's, then the contender's.
Scores = tuple[float, float]


class BadDebate(Exception):
    """One debate cannot be used. The message is the cause, as a sentence."""


class Outcome(StrEnum):
    INSTIGATOR = "instigator"
    CONTENDER = "contender"
    TIE = "tie"
    # A room of more than two, whose result is in its sides.
    RANKED = "ranked"
    # The reasons for which a debate is not rated, in the order in which they apply.
    BYE = "bye"
    FORFEIT = "forfeit"
    NO_BALLOT = "no_ballot"
    LEVEL = "level"
    UNKNOWN = "unknown"


RESULTS = {Outcome.INSTIGATOR: 1.0, Outcome.CONTENDER: 0.0, Outcome.TIE: 0.5}
DROPPED = {
    Outcome.BYE: "without an opponent",
    Outcome.FORFEIT: "forfeited",
    Outcome.NO_BALLOT: "without the seven-point ballot",
    Outcome.LEVEL: "with a level score",
    Outcome.UNKNOWN: "without a result",
}


class Turn(NamedTuple):
    side: int  # 0 is the instigator, 1 the contender
    text: str


class Vote(NamedTuple):
    """A side is 0 or 1, or None for a tie."""

    voter: str
    before: int | None
    after: int | None
    convincing: int | None
    points: Scores
    is_seven_point: bool
    is_own: bool

    @property
    def converted_to(self) -> int | None:
        """The side that scores under the paper's rule."""
        if self.is_own or self.before is None or self.convincing != 1 - self.before:
            return None
        return self.convincing


@dataclass(slots=True)
class DebateRecord:
    instigator: str
    # Empty in a bye.
    contender: str
    id: str = ""
    stated: Outcome | None = None
    scores: Scores | None = None
    points: Scores | None = None
    is_forfeit: bool = False
    lacks_ballot: bool = False
    date: dt.date | None = None
    time: dt.time | None = None
    event: str = ""
    round: str = ""
    category: str = ""
    topic: str = ""
    is_synthetic: bool = False
    # Whether the opening is merged for counting features. The turns themselves stay as given.
    opening_merged: bool = False
    turns: list[Turn] = field(default_factory=list)
    votes: list[Vote] = field(default_factory=list)
    # Ballots that were left out because their voter cast a later one.
    repeated_votes: int = 0
    # The scores are a panel's votes, from the winner's cell.
    is_panel: bool = False
    # One side had a score and the other none, so it was left out.
    has_lone_score: bool = False
    # None, or all of them. The first two have the instigator's and the contender's names.
    sides: tuple[SideRecord, ...] = ()
    judges: tuple[JudgeRecord, ...] = ()

    @property
    def every_side(self) -> tuple[SideRecord, ...]:
        return self.sides or tuple(SideRecord(n) for n in (self.instigator, self.contender) if n)

    @property
    def by_winner(self) -> Outcome:
        """A stated winner stands. Otherwise the paper's rule decides."""
        if self.is_forfeit or not self.contender:
            return Outcome.FORFEIT if self.contender else Outcome.BYE
        if len(self.sides) > 2:
            is_ranked = any(side.rank or side.advances for side in self.sides)
            return Outcome.RANKED if is_ranked else Outcome.UNKNOWN
        return self.stated or (Outcome.NO_BALLOT if self.lacks_ballot else outcome_of(self.scores))

    @property
    def by_points(self) -> Outcome:
        """The higher total wins. A stated result counts only where the totals do not decide."""
        if self.is_forfeit or not self.contender or len(self.sides) > 2:
            return self.by_winner
        outcome = outcome_of(self.points or self.scores)
        return outcome if outcome in RESULTS else self.stated or outcome

    def tidy(self, is_bye: bool = False) -> "DebateRecord":
        """Check it, and give its names one spelling."""
        self.instigator = clean_name(self.instigator, "the instigator")
        self.contender = clean_name(self.contender, "the contender")
        for side in ("instigator",) if is_bye else ("instigator", "contender"):
            if not getattr(self, side):
                raise BadDebate(f"the {side} is missing.")
        self._tidy_sides()
        self.round = clean_name(self.round, "the round")
        self.id = clean_name(self.id, "the id")
        self.event = clean_name(self.event, "the event")
        self.category = clean_name(self.category, "the category")
        self.topic = clean_name(self.topic, "the topic", MAX_TOPIC_CHARACTERS)
        if not all(abs(score) < MAX_SCORE for score in (self.scores or ()) + (self.points or ())):
            raise BadDebate(f"a score must be a number below {MAX_SCORE:,.0f}.")
        self._tidy_turns()
        return self

    def _tidy_sides(self) -> None:
        if len(self.judges) > MAX_JUDGES:
            raise BadDebate(f"it has more than {MAX_JUDGES} judges.")
        self.judges = tuple(JudgeRecord(clean_name(n, "a judge"), v) for n, v in self.judges)
        if self.sides:
            names = [self.instigator, self.contender, *(side.name for side in self.sides[2:])]
            self.sides = tuple(map(_tidy_side, self.sides, names[: None if self.contender else 1]))
        seen: dict[str, str] = {}
        for side in self.every_side:
            for name, institution, _ in side.speakers or [SpeakerRecord(side.name)]:
                if (key := person_key(name, institution)) in seen:
                    raise BadDebate(f"“{seen[key]}” cannot debate against themself.")
                seen[key] = name

    def _tidy_turns(self) -> None:
        if len(self.turns) > MAX_TURNS:
            raise BadDebate(f"it has more than {MAX_TURNS} turns.")
        if sum(len(turn.text) for turn in self.turns) > MAX_DEBATE_CHARACTERS:
            raise BadDebate(f"its turns hold more than {MAX_DEBATE_CHARACTERS:,} characters.")
        turns = [Turn(side, storable(text).strip()) for side, text in self.turns]
        self.turns = [turn for turn in turns if turn.text]
        self.opening_merged = len(merge_opening(self.turns)) < len(self.turns)


def _tidy_side(side: SideRecord, name: str) -> SideRecord:
    if not (name := clean_name(name, "a side")):
        raise BadDebate("a side is missing.")
    if max(len(side.speakers), len(side.loose_points)) > MAX_SPEAKERS:
        raise BadDebate(f"“{name}” has more than {MAX_SPEAKERS} speakers.")
    speakers = tuple(
        SpeakerRecord(person, clean_name(institution, "an institution"), _points(points))
        for written, institution, points in side.speakers
        if (person := clean_name(written, "a speaker"))
    )
    loose = tuple((clean_name(n, "a speaker"), _points(p) or 0.0) for n, p in side.loose_points)
    return side._replace(name=name, speakers=speakers, loose_points=loose)


def _points(points: float | None) -> float | None:
    if points is not None and not abs(points) < MAX_SCORE:
        raise BadDebate(f"speaker points must be a number below {MAX_SCORE:,.0f}.")
    return None if points is None else points + 0.0


def outcome_of(scores: Scores | None) -> Outcome:
    if scores is None:
        return Outcome.UNKNOWN
    if scores[0] == scores[1]:
        return Outcome.LEVEL
    return Outcome.INSTIGATOR if scores[0] > scores[1] else Outcome.CONTENDER


def merge_opening(turns: list[Turn]) -> list[Turn]:
    """A short first turn only sets the terms, so each side's first two turns count as one."""
    if not turns or len(turns[0].text.split(maxsplit=SHORT_OPENING_WORDS)) >= SHORT_OPENING_WORDS:
        return turns
    merged = list(turns)
    for side in (0, 1):
        own = [position for position, turn in enumerate(merged) if turn.side == side]
        if len(own) > 1:
            second = merged.pop(own[1])
            merged[own[0]] = Turn(side, f"{merged[own[0]].text}\n\n{second.text}")
    return merged


def storable(text: str) -> str:
    """Scraped text holds NULs and halves of emoji, which a database refuses."""
    return text if text.isascii() and "\0" not in text else UNSTORABLE.sub("\ufffd", text)


def clean_name(text: str, what: str = "the name", most: int = MAX_NAME_CHARACTERS) -> str:
    name = text and unicodedata.normalize("NFC", " ".join(storable(text).split()))
    if len(name) > most:
        raise BadDebate(f"{what} is longer than {most:,} characters.")
    return name


@lru_cache(maxsize=65_536)
def name_key(name: str) -> str:
    """Spellings that differ only in case or spacing are one debater."""
    return unicodedata.normalize("NFC", " ".join(storable(name).split()).casefold())


def person_key(name: str, institution: str = "") -> str:
    """Surnames repeat between institutions. No name's key has a tab, so none is taken for this."""
    return f"{name_key(name)}\t{name_key(institution)}" if institution else name_key(name)


def side_key(side: SideRecord) -> str:
    """Of the debater who stands for it: one person, or a team whatever its code."""
    people = sorted(person_key(name, institution) for name, institution, _ in side.speakers)
    return "\n".join(people) or name_key(side.name)


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """By key, the commonest spelling, or the first of those that are as common."""
    spellings: dict[str, str] = {}
    for name, _ in Counter(filter(None, names)).most_common():
        spellings.setdefault(name_key(name), name)
    return spellings
