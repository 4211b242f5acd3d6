"""A row of a results table, or an object of JSON Lines, as a debate."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from annotation.common.files.dates import DateReader
from annotation.common.files.headers import header_key
from skill.formats.records import BadDebate, DebateRecord, Outcome, Turn, name_key

SIDE_WORDS = (
    ("instigator", "aff", "affirmative", "pro", "gov", "government", "prop", "proposition"),
    ("contender", "neg", "negative", "con", "opp", "opposition"),
)
# For each field, the headers that can hold it, the likeliest first.
HEADERS = {
    "instigator": [word + end for end in ("", "_team", "_entry") for word in SIDE_WORDS[0]],
    "contender": [word + end for end in ("", "_team", "_entry") for word in SIDE_WORDS[1]],
    "winner": ["winner", "win", "won", "decision", "result"],
    "id": ["id", "debate_id"],
    "date": ["date", "start_date"],
    "event": ["event", "tournament"],
    "round": ["round"],
    "category": ["category"],
    "topic": ["topic", "motion", "resolution", "title"],
    "instigator_score": [word + end for end in ("_score", "_ballots") for word in SIDE_WORDS[0]],
    "contender_score": [word + end for end in ("_score", "_ballots") for word in SIDE_WORDS[1]],
    "turns": ["turns"],
}
KNOWN_HEADERS = {
    spelling for names in HEADERS.values() for n in names for spelling in (n, n.replace("_", ""))
}
SIDE_HEADERS = {*HEADERS["instigator"], *HEADERS["contender"]}
TIES = {"tie", "tied", "draw", "split"}
BYE = re.compile(r"\W*(?:bye(?: ?\d\d?| team| round)?|no opponent|n/a)\W*|[-–—]+")
# What tournament software adds to a result that nobody debated for: "Aff FFT Neg BYE".
NOT_DEBATED = re.compile(
    r"\W*\b(?:(?:wins? |won )?(?:by|on) )?(?:double )?"
    r"(?:fft|forfeit(?:s|ed)?|walk ?-?over|w/o|bye|advances|default)\b\W*"
)
BLANKS = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"}
UNDECIDED = {*BLANKS, "tbd", "tba", "pending"}
# Tournament software writes a panel's decision as "2-1 NEG", and people also as "Neg (2-1)".
BALLOTS = r"\(?(?P<one>\d\d?) ?[-–:] ?(?P<other>\d\d?)\)?"
PANELS = (re.compile(rf"{BALLOTS}(?: (?P<who>.+))?"), re.compile(rf"(?P<who>.+?),? {BALLOTS}"))
WINS = re.compile(r" (?:wins?|won)$")
NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
# pandas writes the id 7 as 7.0 once its column has a gap.
WHOLE_WITH_POINT = re.compile(r"^(\d+)\.0$")
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def columns_of(header: Iterable[str]) -> dict[str, str]:
    """The header that holds each field."""
    found = {header_key(name).replace("_", ""): name for name in header}
    columns = {}
    for field, names in HEADERS.items():
        if present := [key for name in names if (key := name.replace("_", "")) in found]:
            columns[field] = found[present[0]]
    return columns


def as_text(value: Any, what: str) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict | list):
        raise BadDebate(f"{what} must be text, not a list or an object.")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def read_result(values: Mapping[str, Any], dates: DateReader) -> DebateRecord:
    """`values` are keyed by field."""
    cells = {field: as_text(values.get(field), field) for field in HEADERS if field != "turns"}
    debate = DebateRecord(
        instigator=cells["instigator"],
        contender=cells["contender"],
        id=WHOLE_WITH_POINT.sub(r"\1", cells["id"]),
        event=cells["event"],
        round=WHOLE_WITH_POINT.sub(r"\1", cells["round"]),
        category=cells["category"],
        topic=cells["topic"],
    )
    if cells["date"].lower() not in BLANKS:
        debate.date, debate.time = dates.read(cells["date"])
    if not values.get("turns") and make_bye(debate, cells["winner"]):
        return debate.tidy(is_bye=True)
    _give_scores(debate, cells)
    if debate.instigator and debate.contender:
        state_winner(debate, cells["winner"])
        debate.turns = _turns(debate, values.get("turns"))
    return debate.tidy()


def make_bye(debate: DebateRecord, winner: str) -> bool:
    """If one side is BYE, or is empty although the other goes through, leave only the debater."""
    names, key = [debate.instigator, debate.contender], name_key(winner)
    for side, name in enumerate(names):
        goes_through = not name and (key in SIDE_WORDS[1 - side] or _is_forfeit(debate, key))
        if goes_through or BYE.fullmatch(name_key(name)):
            debate.instigator = "" if BYE.fullmatch(name_key(names[1 - side])) else names[1 - side]
            debate.contender, debate.scores = "", None
            return True
    return False


def state_winner(debate: DebateRecord, winner: str) -> None:
    """Take a name, a side, a panel's decision, "tie", a forfeit or nothing."""
    key = name_key(winner)
    side = _winning_side(debate, key)
    if side is None and (panel := PANELS[0].fullmatch(key) or PANELS[1].fullmatch(key)):
        who = panel["who"] or ""
        side = _winning_side(debate, who)
        fewer, more = sorted([float(panel["one"]), float(panel["other"])])
        if side is None and fewer == more and (who in TIES or (more and not who)):
            key = "tie"
        debate.is_panel = not debate.scores
        debate.scores = debate.scores or ((fewer, more) if side else (more, fewer))
    if side is not None:
        debate.stated = Outcome.CONTENDER if side else Outcome.INSTIGATOR
    elif key in TIES:
        debate.stated = Outcome.TIE
    elif _is_forfeit(debate, key):
        debate.is_forfeit = True
    elif key not in UNDECIDED:
        raise BadDebate(
            f"the winner “{' '.join(winner[:200].split())}” is not a participant: {_either(debate)}"
        )


def _is_forfeit(debate: DebateRecord, key: str) -> bool:
    """Such words with nothing beside them but the debaters or their sides."""
    rest = NOT_DEBATED.split(key) if len(key) < 500 else []
    names = [name_key(debate.instigator), name_key(debate.contender), *chain(*SIDE_WORDS), ""]
    return len(rest) > 1 and {*map(_letters, rest)} <= {*map(_letters, names)}


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _side(debate: DebateRecord, key: str) -> int | None:
    """A debater who is called "Pro" is meant by that name, whichever side they took."""
    names = [name_key(debate.instigator), name_key(debate.contender)]
    if key in names:
        return names.index(key)
    return next((side for side, words in enumerate(SIDE_WORDS) if key in words), None)


def _winning_side(debate: DebateRecord, key: str) -> int | None:
    side = _side(debate, key)
    return _side(debate, WINS.sub("", key)) if side is None else side


def _either(debate: DebateRecord) -> str:
    return f"the debaters are “{debate.instigator[:200]}” and “{debate.contender[:200]}”."


def _give_scores(debate: DebateRecord, cells: Mapping[str, str]) -> None:
    both = cells["instigator_score"], cells["contender_score"]
    given = [read_number(cell) for cell in both if cell.lower() not in BLANKS]
    if len(given) == 1 and cells["winner"].lower() in UNDECIDED:
        raise BadDebate(f"only one side has a score ({given[0]:g}). Give both, or the winner.")
    debate.scores = (given[0], given[1]) if len(given) == 2 else None
    debate.has_lone_score = len(given) == 1


def read_number(cell: str) -> float:
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if len(text) > 30 or not NUMBER.fullmatch(text):
        raise BadDebate(f"the score “{cell[:30]}” is not a number.")
    if MAYBE_THOUSANDS.fullmatch(text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise BadDebate(f"the score “{cell}” could be {whole} or {decimal}. Write one of those.")
    return float(text.replace(",", "."))


def _turns(debate: DebateRecord, given: Any) -> list[Turn]:
    if not given:
        return []
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise BadDebate("“turns” must be a JSON list of objects with a speaker and a text.")
    turns = []
    for number, each in enumerate(given, 1):
        values = {header_key(key): value for key, value in each.items()}
        speaker = as_text(values.get("speaker", values.get("side")), "a speaker")
        side = _side(debate, name_key(speaker))
        if side is None:
            raise BadDebate(f"“{speaker[:200]}” speaks in turn {number}, but {_either(debate)}")
        if "text" not in values:
            raise BadDebate(f"turn {number} has no “text”.")
        turns.append(Turn(side, as_text(values["text"], "a turn")))
    return turns
