"""What a project's corpus holds."""

from typing import Any

from django.db.models import Count, FloatField, Q, QuerySet
from django.db.models.functions import Coalesce

from annotation.corpus.models import LeftOut, Proposition
from annotation.projects.models import Project


def extra_columns(project: Project) -> list[str]:
    """The keys of the project's `Proposition.extra`, in the order in which files gave them."""
    imports = project.imports.filter(taken_back_at=None).order_by("id")
    names = (name for columns in imports.values_list("columns", flat=True) for name in columns)
    return list(dict.fromkeys(names))


def column_names(project: Project) -> list[str]:
    return list(dict.fromkeys(["speaker", "group", *extra_columns(project)]))


def corpus_revision(project: Project | None) -> int:
    """Rises with every import, with every one that is taken back, and with every edit."""
    if project is None:
        return 0
    counts = {
        "made": Count("imports", filter=Q(imports__arrival=None)),
        "taken_back": Count("imports__taken_back_at"),
    }
    rows = Project.objects.filter(pk=project.pk).values_list("corpus_edits").annotate(**counts)
    return sum(sum(row) for row in rows)


def positions_of(project: Project) -> QuerySet[Proposition, tuple[int, Any]]:
    """The id and position of each proposition whose place in the corpus is not its id."""
    moved = Proposition.stored.filter(project=project, position__isnull=False)
    return moved.values_list("id", "position")


def corpus_order(project: Project, through: str = "") -> list[Any]:
    """For `order_by`. Where nothing has moved it is the id, which indexes are sorted by."""
    by_id = f"{through}id"
    if not positions_of(project).exists():
        return [by_id]
    return [Coalesce(f"{through}position", by_id, output_field=FloatField()), by_id]


def left_out_counts(project: Project) -> dict[LeftOut, int]:
    rows = Proposition.stored.filter(project=project).values_list("left_out")
    counts = dict(rows.annotate(Count("id")))
    return {why: counts[why] for why in LeftOut if why in counts and why != LeftOut.UNDONE}
