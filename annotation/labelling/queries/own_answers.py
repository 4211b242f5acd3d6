"""An annotator's own answers. Nothing here says what anyone else made of the same items."""

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from annotation.labelling.models import LEFT_OUT, Assignment, Judgment, Mark
from annotation.labelling.queries.marks import open_marks
from annotation.projects.models import Member
from annotation.questions.answer import WITHDRAWN


def own_answers(member: Member) -> QuerySet[Judgment]:
    """The person's latest answers, newest first, each with its `assignment_id`.

    Checks are among them, or the list would give them away.
    """
    # `+ 0` keeps the search on the item's few judgments, and off all of the person's.
    later = Judgment.stored.alias(person=F("member_id") + 0).filter(
        item=OuterRef("item_id"), person=member.pk, pk__gt=OuterRef("pk")
    )
    assignment = Assignment.objects.filter(item=OuterRef("item_id"), member=member)
    return (
        Judgment.stored.filter(~Exists(later), member=member)
        .exclude(value=WITHDRAWN)
        .exclude(item__state=LEFT_OUT)
        .filter(guideline_version__gte=F("item__min_guideline_version"))
        .annotate(assignment_id=Subquery(assignment.values("pk")))
        .select_related("item__proposition", "item__type")
        .order_by("-id")
    )


def own_marks(member: Member) -> QuerySet[Mark]:
    """Those that wait for a ruling, newest first, each with an `assignment_id` that names it."""
    theirs = Assignment.objects.alias(person=F("member_id") + 0).filter(
        item__proposition=OuterRef("proposition"), person=member.pk
    )
    marks = open_marks(member.project).filter(member=member).select_related("proposition")
    return marks.annotate(assignment_id=Subquery(theirs.values("pk")[:1])).order_by("-id")
