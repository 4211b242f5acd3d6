"""Each debate's forecast, as the command and the API give it."""

from typing import Any

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from skill.debates.models import Side
from skill.debates.queries.debates import forecasts_in_order
from skill.formats.cells import NAMES
from skill.league.models import League
from skill.stats.catalogue import DEFAULT_PREDICTOR

SIDES = (*NAMES, "third", "fourth")


def forecast_rows(league: League) -> QuerySet[Any]:
    """In the order of play, with the sides as their files write them."""
    sides = Side.objects.filter(debate=OuterRef("debate_id")).values("name")
    names: dict[str, Any] = {
        role: Subquery(sides.filter(position=position)) for position, role in enumerate(SIDES)
    }
    names |= {role: Coalesce(names[role], f"debate__{role}__name") for role in NAMES}
    facts = {name: F(f"debate__{name}") for name in ("external_id", "event", "round")}
    return forecasts_in_order(league).values("chances", "places", **facts, **names)


def forecast_line(row: dict[str, Any], model: str) -> dict[str, Any]:
    line = {"id": row["external_id"], "p_instigator": row["chances"][model]}
    line |= {key: row[key] for key in ("event", "round", *NAMES)}
    if row["places"]:
        line["sides"] = [row[role] for role in SIDES if row[role]]
        if model == DEFAULT_PREDICTOR:
            line |= {f"p_{place}": chances for place, chances in row["places"].items()}
    return line
