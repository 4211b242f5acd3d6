from typing import Any

from rest_framework import serializers

from annotation.common.agreement import Agreement, Figure
from annotation.common.api.fields import DataSerializer
from annotation.corpus.models import Split
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import Routes
from annotation.quality.measures import LabelAgreement, OptionAgreement, QuestionAgreement
from annotation.quality.queries.agreement import project_agreement
from annotation.quality.queries.counts import current_counts
from annotation.quality.queries.figure_table import FigureTable
from annotation.quality.queries.tables import quality_tables
from annotation.quality.workers.queries import WorkerFigures, worker_figures

routes = Routes("Agreement and quality")


class AlphaSerializer(DataSerializer):
    """Krippendorff's alpha, and raw and positive agreement, each with its 95% interval."""

    reading = serializers.CharField(help_text="What alpha means, or why it is undefined.")

    class Meta:
        dataclass = Agreement


class OptionAgreementSerializer(AlphaSerializer):
    """On one option against all the others."""

    class Meta:
        dataclass = OptionAgreement


class LabelAgreementSerializer(AlphaSerializer):
    """On which words have one span label. `marked` is the items on which anyone used it."""

    f1 = DataSerializer(dataclass=Figure)

    class Meta:
        dataclass = LabelAgreement


class AgreementSerializer(AlphaSerializer):
    """Alpha on a question's options, by its `metric`. For spans, that is on yes or no."""

    interval = AlphaSerializer(allow_null=True, help_text="A scale's interval alpha.")
    options = OptionAgreementSerializer(many=True, help_text="Of a choice or a scale.")
    confusion = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="In the order of `options`. Each pair of answers counts from both its sides.",
    )
    span_labels = LabelAgreementSerializer(many=True)
    choice = AlphaSerializer(allow_null=True, help_text="On the choice that goes with spans.")

    class Meta:
        dataclass = QuestionAgreement


class AgreementByTypeSerializer(serializers.Serializer):
    types = serializers.DictField(child=AgreementSerializer())


class SplitQuery(serializers.Serializer):
    split = serializers.ChoiceField(Split.values, required=False)


class FigureTableSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    meaning = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField(), source="flat_header")
    rows = serializers.ListField(
        child=serializers.ListField(child=serializers.JSONField(allow_null=True)),
        source="flat_rows",
    )


class WorkerSerializer(DataSerializer):
    member = serializers.IntegerField(source="member.pk")
    name = serializers.CharField(source="member.name")
    set_aside_at = serializers.DateTimeField(source="member.set_aside_at", allow_null=True)

    class Meta:
        dataclass = WorkerFigures


@routes.get("workers/", READERS, reply=WorkerSerializer, paged=True)
def list_workers(member: Member) -> list[WorkerFigures]:
    """Get each worker's agreement with the rest, checks and speed, and what stands out."""
    return list(worker_figures(member.project, current_counts(member.project)).values())


@routes.get("agreement/", READERS, query=SplitQuery, reply=AgreementByTypeSerializer)
def get_agreement(member: Member, query: dict[str, Any]) -> dict[str, Any]:
    """Get each type's agreement on blind labels."""
    return {"types": project_agreement(member.project, query.get("split"))}


@routes.get("quality/", READERS, reply=FigureTableSerializer, paged=True)
def list_quality_tables(member: Member) -> list[FigureTable]:
    """Get every table of the quality page."""
    return list(quality_tables(member.project, current_counts(member.project)).values())
