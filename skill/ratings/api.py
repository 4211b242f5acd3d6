from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet, Value
from rest_framework import serializers

from annotation.common.api.fields import Seen
from annotation.common.errors import Refusal
from annotation.common.seen import fingerprint
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from skill.debates.queries.names import debater_named, line_up_named
from skill.league.actions.changes import resume_rating, start_labelling
from skill.league.actions.settings import change_settings
from skill.league.models import League
from skill.league.queries import Funnel, evaluation_of, funnel, league_of, settings_state
from skill.ratings.models import Rating, TeamRating
from skill.ratings.queries import debaters
from skill.ratings.queries.forecasts import forecast_line, forecast_rows
from skill.ratings.queries.head_to_head import HeadToHead, head_to_head
from skill.ratings.queries.leaderboard import SORTS, leaderboard
from skill.ratings.queries.teams import team_board
from skill.stats.catalogue import DEFAULT_PREDICTOR, PREDICTORS

routes = Routes("Ratings and forecasts")


@dataclass(frozen=True)
class LeagueState:
    rule: str
    least_career: int
    # False from a change until the job that it started has renewed the ratings.
    is_current: bool
    funnel: Funnel
    seen: str


@dataclass(frozen=True)
class DebaterProfile:
    debater: str
    debates_with_text: int
    features: list[debaters.ProfileLine]
    type_shares: dict[str, float]


class LeagueChangesSerializer(serializers.Serializer):
    rule = serializers.ChoiceField(League.Rule.choices, required=False)
    least_career = serializers.IntegerField(required=False)
    seen = Seen()


class RatingSerializer(serializers.ModelSerializer):
    debater = serializers.CharField(source="__str__")
    losses = serializers.IntegerField()

    class Meta:
        model = Rating
        fields = ["rank", "debater", "skill", "skill_sd", "change", "elo", "margin_elo"]
        fields += ["debates", "wins", "ties", "losses"]


class TeamRatingSerializer(serializers.ModelSerializer):
    team = serializers.CharField(source="name")
    losses = serializers.IntegerField()

    class Meta:
        model = TeamRating
        fields = ["rank", "team", "skill", "skill_sd", "elo", "debates", "wins", "ties", "losses"]


class TeamQuerySerializer(serializers.Serializer):
    search = serializers.CharField(required=False)
    min_debates = serializers.IntegerField(required=False)


class RatingQuerySerializer(TeamQuerySerializer):
    category = serializers.CharField(required=False)
    sort = serializers.ChoiceField([*SORTS, *(f"-{key}" for key in SORTS)], required=False)


class ForecastQuerySerializer(serializers.Serializer):
    model = serializers.ChoiceField(list(PREDICTORS), default=DEFAULT_PREDICTOR)


class ForecastSerializer(serializers.Serializer):
    id = serializers.CharField()
    p_instigator = serializers.FloatField(help_text="The chance of ending above the contender.")
    event = serializers.CharField()
    round = serializers.CharField()
    instigator = serializers.CharField()
    contender = serializers.CharField()
    sides = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Only in a room."
    )
    p_first = serializers.ListField(child=serializers.FloatField(), required=False)
    p_top_two = serializers.ListField(child=serializers.FloatField(), required=False)

    def to_representation(self, row: dict[str, Any]) -> dict[str, Any]:
        return forecast_line(row, row["model"])


class DebaterQuerySerializer(serializers.Serializer):
    debater = serializers.CharField()


class PairQuerySerializer(serializers.Serializer):
    instigator = serializers.CharField()
    contender = serializers.CharField()


class EvaluationSerializer(serializers.Serializer):
    is_current = serializers.BooleanField()
    figures = serializers.DictField(
        help_text='By name. One that the data cannot bear is `{"too_thin": reason}`.'
    )


@routes.get("league/", READERS, reply=LeagueState)
def get_league(member: Member) -> LeagueState:
    """Read the winner rule, the funnel, and whether the ratings are current."""
    labelling, league = start_labelling(member.project), league_of(member.project)
    if not league.is_current:
        resume_rating(member.project)
    is_current = league.is_current and not (labelling and labelling.is_active)
    seen = fingerprint(settings_state(league))
    return LeagueState(league.rule, league.least_career, is_current, funnel(league), seen)


@routes.patch("league/", ADMINS, body=LeagueChangesSerializer, reply=LeagueState)
def change_league(member: Member, body: dict[str, Any]) -> LeagueState:
    """Change the winner rule or the experiments' minimum."""
    change_settings(member.project, **body, by=member)
    return get_league(member)


@routes.get("ratings/", READERS, query=RatingQuerySerializer, reply=RatingSerializer, paged=True)
def list_ratings(member: Member, query: dict[str, Any]) -> QuerySet[Rating]:
    """Read the leaderboard.

    After a change, wait until `league/` says `is_current`.
    """
    return leaderboard(league_of(member.project), **query)


@routes.get("teams/", READERS, query=TeamQuerySerializer, reply=TeamRatingSerializer, paged=True)
def list_team_ratings(member: Member, query: dict[str, Any]) -> QuerySet[TeamRating]:
    """Read the leaderboard of teams."""
    return team_board(league_of(member.project), **query)


@routes.get("profile/", READERS, query=DebaterQuerySerializer, reply=DebaterProfile)
def get_debater_profile(member: Member, query: dict[str, Any]) -> DebaterProfile:
    """Read a debater's linguistic profile and shares of the types."""
    league = league_of(member.project)
    debater = debater_named(member.project, query["debater"])
    profile = debaters.profile_of(league, debater)
    return DebaterProfile(
        debater.name,
        profile.debates if profile else 0,
        debaters.profile_lines(league, profile) if profile else [],
        {each.key: each.share for each in debaters.type_shares(league, debater).shares},
    )


@routes.get(
    "forecasts/", READERS, query=ForecastQuerySerializer, reply=ForecastSerializer, paged=True
)
def list_forecasts(member: Member, query: dict[str, Any]) -> QuerySet[Any]:
    """List each debate's forecast, in the order of play.

    All but the oracles `final_elo` and `current_text` use earlier rounds only.
    """
    return forecast_rows(league_of(member.project)).annotate(model=Value(query["model"]))


@routes.get("head-to-head/", READERS, query=PairQuerySerializer, reply=HeadToHead)
def forecast_head_to_head(member: Member, query: dict[str, Any]) -> HeadToHead:
    """Forecast a debate between any two people or teams.

    A team is a code, or people joined by ` & `, who need never have debated together.
    """
    sides = (line_up_named(member.project, query[key]) for key in ("instigator", "contender"))
    return head_to_head(league_of(member.project), *sides)


@routes.get("evaluation/", READERS, reply=EvaluationSerializer)
def get_evaluation(member: Member) -> dict[str, Any]:
    """Read the comparison of predictors and the six analyses."""
    stored = evaluation_of(member.project)
    if stored is None:
        raise Refusal("There is no evaluation yet. Import debates, and let the job finish.")
    is_current = stored.revision == league_of(member.project).revision
    return {"is_current": is_current, "figures": stored.figures}
