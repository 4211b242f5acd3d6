"""A person's page, a team's page, and the names that fields suggest."""

from collections.abc import Sequence

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from annotation.common.charts import Chart, Series, line_chart
from annotation.projects.access import (
    READERS,
    project_view,
)
from annotation.projects.models import Member
from skill.debates.models import LATEST_FIRST
from skill.debates.queries.appearances import debater_state
from skill.debates.queries.debates import debates_of_team, find_debates
from skill.debates.queries.names import (
    MOST_TYPED,
    people_of,
    suggest_names,
    team_name,
)
from skill.debates.queries.outcomes import seen_by, views_of
from skill.debates.views.forms import suggest_debaters
from skill.formats.records import MAX_SPEAKERS, storable
from skill.league.queries import league_of
from skill.league.views.pages import page_of, render_page
from skill.ratings.models import team_key
from skill.ratings.queries import debaters as queries
from skill.ratings.queries.teams import team_board, teams_of
from skill.ratings.views.head_to_head import asking_for

MOST_POINTS = 200
DEBATES_SHOWN = 25


class MergeForm(forms.Form):
    name = forms.CharField(label="The other spelling", max_length=MOST_TYPED)


@require_safe
@project_view(*READERS)
def debater(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    project = member.project
    shown = get_object_or_404(people_of(project), pk=debater_id)
    if shown.merged_into_id:
        return redirect("skill-debater", project.slug, shown.merged_into_id)
    league, merge_form = league_of(project), MergeForm()
    suggest_debaters(merge_form, project, "name")
    career, profile = queries.career_of(league, shown), queries.profile_of(league, shown)
    rating = queries.rating_of(league, shown)
    # With a debate missing from it, a career would not add up to the rating.
    is_whole = rating is not None and len(career) == rating.debates
    debates = find_debates(league, debater=shown.pk)
    page = page_of(request, debates, DEBATES_SHOWN)
    teams = teams_of(league, shown.pk)
    people = project.debaters.in_bulk({pk for team in teams for pk in team.debater_ids})
    return render_page(
        request,
        league,
        "debater",
        debater=shown,
        rating=rating,
        career=career,
        skill_parts=queries.skill_parts(rating, career) if rating and is_whole else None,
        career_chart=_career_chart(career) if is_whole and len(career) > 1 else None,
        profile=profile,
        profile_lines=queries.profile_lines(league, profile) if profile else [],
        types=queries.type_shares(league, shown),
        page=page,
        rows=seen_by([shown.pk], views_of(league, page)),
        points=queries.speaker_points(shown),
        teams=[(team, [people[pk] for pk in team.debater_ids if pk != shown.pk]) for team in teams],
        asking=asking_for(league, [shown]),
        merge_form=merge_form,
        name_state=debater_state(shown),
        spellings=shown.spellings.order_by("key"),
    )


@require_safe
@project_view(*READERS)
def team(request: HttpRequest, member: Member, people: str) -> HttpResponse:
    """`people` is their ids, joined by hyphens. The address follows them through a merge."""
    project, league, numbers = member.project, league_of(member.project), people.split("-")
    if len(numbers) > MAX_SPEAKERS or not all(n.isdecimal() and len(n) < 19 for n in numbers):
        raise Http404
    named = (get_object_or_404(people_of(project), pk=number) for number in numbers)
    members = list(dict.fromkeys(each.merged_into or each for each in named))
    if len(members) == 1:
        return redirect("skill-debater", project.slug, members[0].pk)
    ids = [each.pk for each in members]
    debates = debates_of_team(members).order_by(*LATEST_FIRST)
    page = page_of(request, debates, DEBATES_SHOWN)
    rows = seen_by(ids, views_of(league, page))
    return render_page(
        request,
        league,
        "team",
        team_name=team_name(members),
        rating=team_board(league).filter(key=team_key(ids)).first(),
        members=[
            (each, queries.rating_of(league, each), queries.speaker_points(each))
            for each in members
        ],
        asking=asking_for(league, members),
        page=page,
        rows=rows,
        has_points=any(row.points for row in rows),
    )


@require_safe
@project_view(*READERS)
def names(request: HttpRequest, member: Member) -> HttpResponse:
    """Whichever field asks, its text is the only parameter."""
    typed = storable(str(next(iter(request.GET.values()), ""))[:200])
    found = suggest_names(member.project, typed)
    return render(request, "skill/names.html", {"names": found})


def _career_chart(career: Sequence[queries.CareerPoint]) -> Chart:
    """A long career is thinned evenly, and always ends on its last debate."""
    points = career[:: -(1 + len(career) // MOST_POINTS)][::-1]
    skill = Series(
        "Skill",
        [point.move.skill_after for point in points],
        low=[point.move.skill_after - 1.96 * point.move.skill_sd for point in points],
        high=[point.move.skill_after + 1.96 * point.move.skill_sd for point in points],
    )
    dates = [point.date for point in points if point.date]
    by_date = len(dates) == len(points) and 2 * len(set(dates)) > len(points) + 1
    return line_chart(
        "Rating over time",
        dates if by_date else [point.number for point in points],
        [skill, Series("Elo", [point.move.elo_after for point in points])],
        x_label="Date" if by_date else "Debates so far",
        y_label="Rating",
        y_format=".0f",
    )
