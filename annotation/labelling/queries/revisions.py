"""How far a project's records have come, for whatever caches figures about them."""

from dataclasses import dataclass

from django.db.models import Max, OuterRef, Subquery

from annotation.labelling.models import Adjudication, Judgment
from annotation.labelling.scores.models import Routing
from annotation.projects.models import Project


@dataclass(frozen=True)
class Position:
    """A point in a project's records. They are written under its lock, so ids rise in order."""

    judgment: int = 0
    adjudication: int = 0


def basis_of(project: Project) -> str:
    """Everything that changes an answered item without adding a judgment or an adjudication."""
    project.refresh_from_db(fields=["split_at", "item_revision"])
    routing = Routing.objects.filter(type__project=project).aggregate(last=Max("id"))["last"]
    return f"{project.split_at} {project.item_revision} {routing}"


def newest_records(project: Project) -> tuple[list[int], Position]:
    """In one statement, so that no record slips in between two members."""
    newest = (
        Subquery(records.filter(member=OuterRef("pk")).order_by("-id").values("id")[:1])
        for records in (Judgment.given, Adjudication.objects)
    )
    rows = list(project.members.values_list("id", *newest))
    judgment, adjudication = (max((row[i] or 0 for row in rows), default=0) for i in (1, 2))
    return [row[0] for row in rows], Position(judgment, adjudication)
