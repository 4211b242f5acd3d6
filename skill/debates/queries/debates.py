"""Finding debates, naming their sides and result, and what a change to one rests on."""

from collections.abc import Iterable, Sequence

from django.db.models import Count, F, Q, QuerySet

from annotation.common.search import containing
from annotation.common.seen import State
from skill.debates.models import LATEST_FIRST, Debate, Debater, Side, Speaker
from skill.debates.queries.names import people_of, team_name
from skill.debates.queries.rooms import judges_of, sides_of
from skill.debates.queries.sides import line_ups
from skill.formats.records import RESULTS, Outcome, Scores, name_key, outcome_of
from skill.formats.sides import versus
from skill.league.models import League
from skill.ratings.models import Forecast

ROOM_ROLES = (
    "Opening Government",
    "Opening Opposition",
    "Closing Government",
    "Closing Opposition",
)
STATUSES = {
    "rated": "Rated",
    "dropped": "Not rated",
    "text": "With text",
    "unsent": "With text, not yet in annotation",
    "sent": "In annotation",
}


def find_debates(
    league: League, search: str = "", category: str = "", status: str = "", debater: int = 0
) -> QuerySet[Debate]:
    """The latest first."""
    project = league.project
    debates = project.debates.order_by(*LATEST_FIRST)
    if debater:
        debates = debates.filter(pk__in=debates_of(debater).values("pk"))
    if search := search.strip():
        named = people_of(project).filter(key__contains=name_key(search))
        speakers = Speaker.objects.filter(side__debate__project=project).filter(
            Q(person__in=named) | containing("side__name", search)
        )
        described = Q(topic__icontains=search) | Q(event__icontains=search) | Q(external_id=search)
        alone = Q(instigator__in=named) | Q(contender__in=named)
        debates = debates.filter(described | alone | Q(pk__in=speakers.values("side__debate")))
    if category:
        debates = debates.filter(category=category)
    rated = Q(**{f"{league.rule}__in": [*RESULTS, Outcome.RANKED]})
    conditions = {
        "rated": rated,
        "dropped": ~rated,
        "text": Q(has_text=True),
        "unsent": Q(has_text=True, sent=None),
        "sent": Q(sent__isnull=False),
    }
    return debates.filter(conditions.get(status, Q()))


def debate_state(debate: Debate) -> State:
    """What correcting or deleting it rests on."""
    winner = _by_outcome(debate).get(debate.stated, debate.stated)
    instigator, contender, *_ = *side_names(debate), "nobody"
    return {
        "the instigator": instigator,
        "the contender": contender,
        "the speakers, their points or the ranks": [sides_of(debate)],
        "the judges or their votes": [judges_of(debate)],
        "the round": debate.round or "none",
        "the winner": str(winner) or "not stated",
        "the date": str(debate.date or "none"),
        "the scores": " to ".join(f"{score:.12g}" for score in debate.scores or ()) or "none",
        "the event": debate.event or "none",
        "the category": debate.category or "none",
        "the topic": debate.topic or "none",
        "whether it was forfeited": debate.is_forfeit,
        "the text or the votes": [debate.transcript_id],
    }


def sending_state(debate_ids: Iterable[int]) -> State:
    return {"which debates these filters find": sorted(debate_ids)}


def _by_outcome(debate: Debate) -> dict[str, str]:
    return dict(zip((Outcome.INSTIGATOR, Outcome.CONTENDER), side_names(debate), strict=False))


def debates_of(debater_id: int) -> QuerySet[Debate]:
    spoken_in = Speaker.objects.filter(person=debater_id).values("side__debate")
    alone = Q(instigator=debater_id) | Q(contender=debater_id)
    return Debate.objects.filter(alone | Q(pk__in=spoken_in))


def debates_of_team(people: Sequence[Debater]) -> QuerySet[Debate]:
    """Those in which exactly these people were a side."""
    ids = {person.pk for person in people}
    theirs = Side.objects.filter(pk__in=Speaker.objects.filter(person=people[0]).values("side"))
    sides = theirs.annotate(
        size=Count("speakers"), own=Count("speakers", filter=Q(speakers__person__in=ids))
    ).filter(size=len(ids), own=len(ids))
    alone = Q(instigator=people[0]) | Q(contender=people[0]) if len(ids) == 1 else Q()
    return Debate.objects.filter(alone | Q(pk__in=sides.values("debate")))


def roles_of(sides: int) -> tuple[str, ...]:
    return ROOM_ROLES[:sides] if sides > 2 else ("Instigator", "Contender")


def side_names(debate: Debate) -> list[str]:
    """Each side by its people as they are called now, never by a code."""
    if debate.sides.exists() and (sides := line_ups([debate.pk]).get(debate.pk)):
        people = Debater.objects.in_bulk({pk for side in sides for pk in side.people})
        return [team_name([people[pk] for pk in side.people]) for side in sides]
    return [str(debater) for debater in debate.debaters]


def title_of(debate: Debate) -> str:
    return debate.topic or versus(side_names(debate))


def forecasts_in_order(league: League) -> QuerySet[Forecast]:
    """Without those whose debate has been deleted, or given other debaters, since the run."""
    forecasts = Forecast.objects.filter(
        run=league.run_id or 0,
        instigator_id=F("debate__instigator"),
        contender_id=F("debate__contender"),
    )
    # A run's rows are written in the order of play.
    return forecasts.order_by("id")


def deciding_scores(league: League, debate: Debate) -> Scores | None:
    return (league.rule == League.Rule.POINTS and debate.points) or debate.scores


def outcome_note(league: League, debate: Debate) -> str:
    """Says which of the two counts, where the stated result and the scores disagree."""
    scores = deciding_scores(league, debate)
    by_scores = outcome_of(scores)
    if not scores or not debate.stated or debate.is_forfeit or by_scores == debate.stated:
        return ""
    if by_scores == Outcome.LEVEL and debate.stated == Outcome.TIE:
        return ""
    winner, leader = map(_by_outcome(debate).get, (debate.stated, by_scores))
    stated = f"“{winner}” is the stated winner" if winner else "A tie is stated"
    high, low = max(scores), min(scores)
    ahead = (
        f"“{leader}” leads by {high:g} to {low:g}" if leader else f"the two are level at {low:g}"
    )
    conflict = f"{stated}, but {ahead}."
    if league.rule == League.Rule.WINNER or not leader:
        return f"{conflict} The stated result counts. If the scores are wrong, correct them too."
    remedy = "These are the voters’ points, so only another rule can change the result."
    if not debate.points:
        remedy = "To change the result, correct the scores."
    return f"{conflict} This project’s rule is total points, so “{leader}” wins. {remedy}"
