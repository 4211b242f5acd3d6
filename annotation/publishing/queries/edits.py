"""What was done to a study's corpus on the site, for its raw judgments."""

from collections.abc import Iterator

from django.db.models import Exists, FloatField, OuterRef
from django.db.models.functions import Coalesce

from annotation.corpus.formats.setup import LeftOutSetup, MarkSetup
from annotation.corpus.models import Derivation, LeftOut, Proposition
from annotation.labelling.models import Judgment, Mark
from annotation.projects.models import Project
from annotation.publishing.queries.names import Names


def left_out(project: Project) -> Iterator[LeftOutSetup]:
    stored = Proposition.stored.filter(project=project).exclude(left_out=LeftOut.UNDONE)
    rows = {each.pk: each for each in stored.exclude(left_out="")}
    in_order = stored.order_by(Coalesce("position", "id", output_field=FloatField()), "id")
    after = ""
    for pk, key in in_order.values_list("id", "external_id").iterator() if rows else ():
        if (row := rows.get(pk)) is None:
            after = key
            continue
        details = {
            name: getattr(row, name) for name in ("text", "speaker", "group", "extra", "split")
        }
        yield LeftOutSetup(id=key, reason=row.left_out, after=after, **details)


def answered_left_out(project: Project) -> list[int]:
    rows = Proposition.stored.filter(project=project).exclude(left_out__in=["", LeftOut.UNDONE])
    answers = Judgment.given.filter(item__proposition=OuterRef("pk"))
    return list(rows.filter(Exists(answers)).values_list("id", flat=True))


def origins(project: Project) -> list[list[str]]:
    rows = Derivation.objects.filter(origin__project=project).order_by("id")
    return list(map(list, rows.values_list("proposition__external_id", "origin__external_id")))


def marks(project: Project, names: Names, with_open: bool) -> Iterator[MarkSetup]:
    rows = Mark.objects.filter(project=project).exclude(status=Mark.Status.WITHDRAWN)
    rows = rows if with_open else rows.exclude(status=Mark.Status.OPEN)
    for mark in rows.select_related("proposition").order_by("id"):
        yield MarkSetup(
            id=mark.proposition.external_id,
            annotator=names.person(mark.member_id),
            status=mark.status,
            note="" if names.pseudonyms else mark.note,
            ruled_by=names.person(mark.ruled_by_id),
            reason="" if names.pseudonyms else mark.reason,
        )
