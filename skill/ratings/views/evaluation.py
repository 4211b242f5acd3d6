"""How good the forecasts are, and the paper's six analyses."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation.projects.access import READERS, project_view
from annotation.projects.models import Member
from skill.league.queries import evaluation_of, funnel, league_of
from skill.league.views.pages import render_page
from skill.ratings.views import figures as draw
from skill.ratings.views.figures import Data, figure, in_order, is_thin
from skill.stats.catalogue import PREDICTORS
from skill.stats.features import FEATURES

# For each gain: the question, and what is compared.
GAINS = {
    "skill_gain": (
        "Does skill beat Elo?",
        "The skill rating against the paper’s Elo, on every debate with a winner.",
    ),
    "language_gain": (
        "Does language add to Elo?",
        "The full model against Elo with a fitted weight, on the same debates.",
    ),
    "types_gain": (
        "Do the types add to that?",
        "The full model with and without type shares, where both debaters had them.",
    ),
}


@require_safe
@project_view(*READERS)
def evaluation(request: HttpRequest, member: Member) -> HttpResponse:
    league, stored = league_of(member.project), evaluation_of(member.project)
    context: dict[str, Any] = {}
    if stored:
        asked = request.GET.get("feature", "")
        feature = asked if asked in FEATURES else next(iter(FEATURES))
        context = _comparisons(stored.figures) | _analyses(stored.figures, feature)
        context |= {"features": FEATURES, "feature": feature}
    return render_page(
        request,
        league,
        "evaluation",
        is_evaluating=(stored.revision if stored else 0) != league.revision,
        funnel=funnel(league),
        **context,
    )


def _comparisons(data: Data) -> dict[str, Any]:
    by_year = is_thin(data["periods"]) or data["periods"]["is_by_year"]
    return {
        "gains": [(*words, data[name]) for name, words in GAINS.items()],
        "running": _scores(data["running"]),
        "rooms": data.get("rooms"),
        "tested": _scores(data["tested"], data["periods"]),
        "calibration": figure("Calibration", data["calibration"], draw.calibration),
        "periods": figure(
            "Year by year" if by_year else "Block by block", data["periods"], draw.periods
        ),
    }


def _scores(comparison: Data, periods: Data = None) -> dict[str, Any]:
    if is_thin(comparison):
        return comparison
    groups = periods["groups"] if periods else []
    rows = [
        (
            PREDICTORS[key],
            comparison["scores"][key],
            [(each, each["accuracy"][key]) for each in groups],
        )
        for key in in_order(comparison["scores"])
    ]
    return {"debates": comparison["debates"], "rows": rows, "groups": groups}


def _analyses(data: Data, feature: str) -> dict[str, Any]:
    aggregations = draw.breakdown(
        "Aggregation", "Growth favours the latest debates, and decay the earliest."
    )
    newcomers = draw.breakdown("Debaters", "A new debater has no rating or profile to go by.")
    errors = draw.breakdown(
        "Earlier debates", "By the less experienced side’s earlier debates.", errors=True
    )
    cut = draw.breakdown(
        "History", "What is lost if Elo and the profile stop at each debater’s tenth debate."
    )
    categories = draw.breakdown("Category", "The largest categories.")
    upsets = data["upsets"]
    trends = {"won_or_lost": "Upsets won or lost: the paper’s rate", "lost": "Upsets lost"}
    return {
        "winners": figure("Winners against losers", data["winners"], draw.winners),
        "ablation": figure("Each feature left out", data["ablation"], draw.ablation),
        "aggregations": figure("Four ways to sum up a career", data["aggregations"], aggregations),
        "histories": [
            figure("Accuracy by newcomers", data["newcomers"], newcomers),
            figure("Errors by the shorter history", data["shorter_history"], errors),
            figure("Histories cut to ten debates", data["cut_histories"], cut),
            figure("Accuracy by category", data["categories"], categories),
        ],
        "careers": figure(
            f"{FEATURES[feature]} over a career", data["careers"], draw.careers(feature)
        ),
        "upsets": upsets,
        "upset_figures": [figure("Upsets over a career", upsets, draw.upsets)]
        if is_thin(upsets)
        else [figure(title, upsets[key], draw.upsets) for key, title in trends.items()],
    }
