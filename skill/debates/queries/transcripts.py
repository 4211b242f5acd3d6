"""A debate's text as its page shows it, and the turn that a sentence came from."""

from dataclasses import dataclass

from annotation.corpus.models import Proposition
from skill.debates.models import Debate
from skill.debates.queries.debates import side_names
from skill.formats.records import Scores, Vote
from skill.league.models import League
from skill.stats.features import Piece, mark, top_terms
from skill.stats.word_lists import word_lists


@dataclass(frozen=True)
class MarkedTranscript:
    # Each with its side.
    turns: list[tuple[int, list[Piece]]]
    fightin_words: list[tuple[str, list[str]]]
    votes: list[Vote]
    # What the votes come to under the paper's rule.
    vote_scores: Scores


def marked_transcript(league: League, debate: Debate) -> MarkedTranscript | None:
    if debate.transcript is None:
        return None
    lists, votes = word_lists(league.word_lists), debate.transcript.votes
    terms = top_terms(debate.transcript.counted_turns, lists)
    sets = [set(each) for each in terms]
    converts = [vote.converted_to for vote in votes]
    return MarkedTranscript(
        [(side, mark(text, sets, lists)) for side, text in debate.transcript.turns],
        list(zip(side_names(debate), terms, strict=False)),
        votes,
        (converts.count(0), converts.count(1)),
    )


def turn_of_proposition(proposition: Proposition) -> tuple[Debate, int] | None:
    """The debate, and the turn counted from 1, that a sentence was sent from."""
    external_id, turn = (str(proposition.extra.get(key, "")) for key in ("debate", "turn"))
    debate = proposition.project.debates.filter(external_id=external_id).first()
    return (debate, int(turn)) if debate and turn.isdecimal() and len(turn) < 5 else None
