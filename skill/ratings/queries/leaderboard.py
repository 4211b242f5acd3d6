from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from annotation.common.errors import Refusal
from annotation.common.files.safe_csv import csv_chunks
from skill.formats.records import name_key
from skill.league.models import League
from skill.ratings.models import Rating

# Each column's natural order. A leading minus reverses it.
SORTS = {
    "skill": "rank",
    "name": "key",
    "skill_sd": "skill_sd",
    "change": "-change",
    "elo": "-elo",
    "debates": "-debates",
    "wins": "-wins",
}
CSV_COLUMNS = ["skill", "skill_sd", "change", "elo", "margin_elo"]
CSV_COLUMNS += ["debates", "wins", "ties", "losses"]
MOST_DEBATES = 1_000_000


def leaderboard(
    league: League, search: str = "", category: str = "", min_debates: int = 1, sort: str = "skill"
) -> QuerySet[Rating]:
    if league.run is None:
        return Rating.objects.none()
    if sort.removeprefix("-") not in SORTS:
        raise Refusal(f"The leaderboard sorts by {', '.join(SORTS)}.")
    if category and category not in (known := league.run.summary["categories"]):
        listed = ", ".join(known[:30]) or "none"
        raise Refusal(f"There is no category “{category}”. Categories here: {listed}.")
    ratings = league.run.ratings.filter(category=category)
    if search:
        ratings = ratings.filter(key__contains=name_key(search))
    if min_debates > 1:
        ratings = ratings.filter(debates__gte=min(min_debates, MOST_DEBATES))
    ratings = ratings.order_by(SORTS[sort.removeprefix("-")], "rank", "id")
    return ratings.reverse() if sort.startswith("-") else ratings


def leaderboard_csv(ratings: QuerySet[Rating]) -> Iterator[str]:
    return ratings_csv(ratings.defer("trend"), "debater", CSV_COLUMNS)


def ratings_csv(ratings: QuerySet[Any], who: str, columns: Sequence[str]) -> Iterator[str]:
    figures = attrgetter(*columns)
    rows = (
        [each.rank, str(each), *(round(cell, 2) for cell in figures(each))]
        for each in ratings.iterator(2_000)
    )
    return csv_chunks(["rank", who, *columns], rows)
