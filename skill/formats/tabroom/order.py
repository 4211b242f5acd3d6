"""The order of rounds and of folders, from their names."""

import re
from collections.abc import Iterable

# The first that fits counts, since "double octafinals" holds "octa" and "final".
STAGES = [
    (r"\btriple|\btrips\b|\b(?:of|top) 64\b", 4),
    (r"\bquads?\b|\bquadruple|\b(?:of|top) 128\b", 3),
    (r"\bdouble|\bdubs\b|\b(?:of|top) 32\b", 5),
    (r"\boct[aoe]|\bocts\b|\b(?:of|top) 16\b", 6),
    (r"\bsext[ao]", 7),
    (r"\bquart|\bqtrs?\b|\bqrts?\b|\bqf\b|\b(?:of|top) 8\b", 8),
    (r"\bsemi|\bsems?\b|\bsf\b|\b(?:of|top) 4\b", 9),
    (r"\b(?:third|3 rd) place|\bbronze", 10),
    (r"\bfinals?\b|\bchampionship round", 11),
    (r"\brun ?offs?\b|\bplay ?in\b|\bpartials?\b|\bbid\b", 1),
    (r"\belims?\b|\belimination|\bout ?rounds?\b", 2),
]
PRELIMINARY = re.compile(r"\b(?:r|rd|rnd|round|prelims?) \d")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def natural(name: str) -> list[str | int]:
    """Round 2 comes before Round 10."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)]


def is_round_name(name: str) -> bool:
    return bool(_stage(words := _words(name)) or PRELIMINARY.search(words))


def in_order_of_play(rounds: Iterable[str]) -> list[str]:
    """By a number at the start of every name; or else preliminary rounds, then the ladder."""
    words = {name: _words(name) for name in rounds}
    are_numbered = all(re.match(r"[0-9]+\b(?! (?:st|nd|rd|th)\b)", each) for each in words.values())

    def place(name: str) -> tuple[list[str | int], int, list[str | int], str]:
        numbers = natural(words[name])[1::2]
        return numbers[: int(are_numbered)], _stage(words[name]), numbers, words[name]

    return sorted(words, key=place)


def _words(name: str) -> str:
    words = re.findall(r"[0-9]+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return " ".join(str(NUMBERS.index(word) + 1) if word in NUMBERS else word for word in words)


def _stage(words: str) -> int:
    return next((stage for pattern, stage in STAGES if re.search(pattern, words)), 0)
