"""The columns of a results table that give four teams, speakers, their points and judges.

Their fields are named “SIDE WHAT” or “SIDE WHAT NUMBER”, such as “2 rank” and “0 speaker 1”.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import product

from annotation.common.files.headers import header_key
from skill.formats.cells import NAMES
from skill.formats.results import SIDE_WORDS

POSITIONS = ("OG", "OO", "CG", "CO")
HALVES = (("opening", "first", "1st"), ("closing", "second", "2nd"))
BENCHES = (("government", "gov", "proposition", "prop"), ("opposition", "opp"))
ROOM_WORDS = [
    (short.lower(), *(f"{one}_{other}" for one, other in product(half, bench)))
    for short, (half, bench) in zip(POSITIONS, product(HALVES, BENCHES), strict=True)
]
ROOM_HEADERS = {
    word + end for words in ROOM_WORDS for word in words for end in ("", "_team", "_rank")
}
SPEAKER_HEADERS = {
    word + end
    for words in (*SIDE_WORDS, *ROOM_WORDS)
    for word in words
    for end in ("_speakers", "_debaters", "_speaker_1", "_1")
}
ORDINALS = (("1st", "first"), ("2nd", "second"), ("3rd", "third"), ("4th", "fourth"))
PERSON = r"(?:speaker|debater|member)?(\d)(?:st|nd|rd|th)?(?:speaker)?"
MARKS = "(?:speakerpoints|points|pts|scores?|speaks)"
# What follows a side's word in a header, without underscores.
OF_A_SIDE = {
    "speakers": "speakers?|debaters|members|names|speakernames",
    "speaker": rf"{PERSON}(?:name)?",
    "mark": rf"{PERSON}{MARKS}|{MARKS}(\d)",
    "marks": "speaks|speakers?(?:points|scores?)",
    "institution": "school|institution",
}
OF_A_ROOM = {
    "name": "|team|entry",
    "rank": "rank|ranking|place|placing|position",
    "points": "points|pts|teampoints|score",
    "result": "result|advances|advanced|advancing",
}
JUDGES = re.compile(r"(?:judges?|adjudicators?|adjs?|chair|panel|panell?ists?|wings?)\d?")
ADVANCING = ("advancing", "advances", "advanced", "winners", "winner")


def room_columns(header: Sequence[str]) -> dict[str, str]:
    """The header that holds each field."""
    keys = {header_key(name).replace("_", ""): name for name in header}
    columns = _by_side(keys, ROOM_WORDS, OF_A_SIDE | OF_A_ROOM)
    if sum(names_side(columns, side) for side in range(4)) > 2:
        for place, words in enumerate(ORDINALS, 1):
            spellings = [word + end for word in words for end in ("", "place")]
            columns |= _first(keys, f"place {place}", [*spellings, f"rank{place}"])
        columns |= _first(keys, "advancing", ADVANCING)
    else:
        columns = _by_side(keys, SIDE_WORDS, OF_A_SIDE)
    if not any("speaker" in field for field in columns):  # only people have an institution
        columns = {field: name for field, name in columns.items() if "institution" not in field}
    return columns | {f"judge {key}": name for key, name in keys.items() if JUDGES.fullmatch(key)}


def names_side(fields: Iterable[str], side: int) -> bool:
    return not {f"{side} name", f"{side} speakers", f"{side} speaker 1"}.isdisjoint(fields)


def is_room(fields: Iterable[str]) -> bool:
    return any(field.startswith(("2 ", "3 ")) for field in fields)


def lacking(columns: dict[str, str]) -> tuple[str, str] | None:
    """A column that the table needs and does not have, and its other names."""
    if is_room(columns):
        for side, short in enumerate(POSITIONS):
            if not names_side(columns, side):
                return ROOM_WORDS[side][1].replace("_", " ").title(), short
        results = ("0 rank", "0 points", "0 result", "place 1", "advancing")
        return None if columns.keys() & results else ("OG rank", "OG points, 1st or Advancing")
    for side, others in enumerate(("Aff or Pro", "Neg or Con")):
        if NAMES[side] not in columns and not names_side(columns, side):
            return NAMES[side], others
    return None if columns.keys() & {"winner", "instigator_score"} else ("winner", "Win")


def _by_side(
    keys: dict[str, str], words: Sequence[Sequence[str]], kinds: dict[str, str]
) -> dict[str, str]:
    columns: dict[str, str] = {}
    for (side, own), (kind, rest) in product(enumerate(words), kinds.items()):
        start = "|".join(own).replace("_", "")
        for key, name in keys.items():
            if found := re.fullmatch(f"(?:{start})(?:{rest})", key):
                columns.setdefault(" ".join([str(side), kind, *filter(None, found.groups())]), name)
    return columns


def _first(keys: dict[str, str], field: str, spellings: Iterable[str]) -> dict[str, str]:
    return next(({field: keys[each]} for each in spellings if each in keys), {})
