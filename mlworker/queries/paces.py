"""How long a project's people take over an item now."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from annotation.labelling.models import Judgment, Queue
from annotation.projects.models import Project
from annotation.questions.queries import active_types
from mlworker.effort import Pace, paper_pace

# A pace rests on no fewer answers than these, and on each person's newest: fewer of them in a
# large team.
FEWEST_TIMED, NEWEST, NEWEST_OF_ALL = 30, 1000, 5000


class CurrentPace(NamedTuple):
    pace: Pace
    # Otherwise it is the paper's.
    is_own: bool


def current_paces(project: Project) -> dict[int, CurrentPace]:
    """By question id. Review keeps the paper's ratio to annotation until it has been timed."""
    timed: dict[tuple[int, bool], list[float]] = defaultdict(list)
    people = project.members.exclude(user=None, is_simulated=False)
    each_gives = min(NEWEST, max(NEWEST_OF_ALL // max(len(people), 1), FEWEST_TIMED))
    for member in people:
        newest = Judgment.objects.filter(member=member).order_by("-id")[:each_gives]
        for type_id, queue, seconds in newest.values_list("item__type", "queue", "seconds"):
            if seconds:
                timed[type_id, queue == Queue.REVIEW].append(seconds)
    own = {key: fmean(each) for key, each in timed.items() if len(each) >= FEWEST_TIMED}
    paces = {}
    for question in active_types(project):
        paper = paper_pace(question.key)
        annotate = own.get((question.pk, False), paper.annotate)
        review = own.get((question.pk, True), annotate * paper.review / paper.annotate)
        paces[question.pk] = CurrentPace(Pace(annotate, review), (question.pk, False) in own)
    return paces


def whose_pace(are_own: list[bool]) -> str:
    paper = "the pace of the annotators of Jo et al. (2020)"
    if not any(are_own):
        return f"{paper}, until your team has {FEWEST_TIMED} timed answers to a question"
    return "your team's own pace" + f" where it is known, and else {paper}" * (not all(are_own))
