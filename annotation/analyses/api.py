from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.analyses import actions
from annotation.analyses.models import Group
from annotation.analyses.queries import comparisons
from annotation.analyses.queries.arrays import RowsById
from annotation.analyses.queries.columns import SPEAKER, column_of
from annotation.analyses.queries.estimates import Estimate, estimates_of
from annotation.analyses.queries.groupings import AUTO, PERIODS, grouping_of
from annotation.analyses.queries.labels import FinalLabels, labels_of
from annotation.analyses.queries.pairs import support_pairs
from annotation.analyses.queries.samples import (
    DrawnItem,
    SampleProgress,
    drawn_items,
    sample_state,
    samples_of,
)
from annotation.analyses.stats.comparing import ClaimsByPremises, GroupAnalysis, SpeakerAnalysis
from annotation.common.api.fields import Fingerprint, Seen, SeenSerializer, Text
from annotation.common.seen import fingerprint
from annotation.corpus.fields import PropositionSerializer
from annotation.corpus.models import Link, Proposition
from annotation.corpus.queries import column_names
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes

routes = Routes("Analyses")


def _repeatable(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=Text(), default=list, help_text=f"{help_text} Repeatable.")


class QuestionQuery(serializers.Serializer):
    question = Text(default="", help_text="A type's key, to analyse only that one.")


class SpeakersQuery(QuestionQuery):
    speaker = _repeatable("With no speaker or group, those who spoke most.")
    group = _repeatable("The name of a saved group.")


class GroupsQuery(QuestionQuery):
    by = Text(help_text="A column whose values are compared.")
    value = _repeatable("One of that column's values.")
    group = _repeatable("The name of a saved group.")


class CellQuery(GroupsQuery):
    row = Text(required=True, help_text="One of the values or groups.")
    type = Text(required=True, help_text="A type's key, or `KEY:option`.")


class ClaimsQuery(serializers.Serializer):
    question = Text(default="", help_text="A type's key. By default, the yes-or-no types together.")
    finished_only = serializers.BooleanField(
        default=False, help_text="Only pairs whose ends have a final label for every type."
    )


class PairsQuery(ClaimsQuery):
    claim = Text(required=True, help_text="A type's key, `other`, or `KEY:option`.")
    premise = Text(required=True, help_text="The same.")


class ValuesQuery(serializers.Serializer):
    column = Text(default=SPEAKER)
    find = Text(default="")


class GroupingSerializer(serializers.Serializer):
    by = Text(default="", help_text="A column. With no value or group, all its values.")
    value = _repeatable("One of that column's values.")
    group = _repeatable("The name of a saved group.")
    period = serializers.ChoiceField(["", *PERIODS, AUTO], default="", help_text="Of its dates.")
    question = _repeatable("A type's key. By default, all in use.")


@dataclass
class AllEstimates:
    estimates: dict[str, Estimate]


@dataclass
class SampleState:
    questions: list[SampleProgress]
    seen: str


class ColumnsSerializer(serializers.Serializer):
    columns = serializers.ListField(child=serializers.CharField())


class ColumnValueSerializer(serializers.Serializer):
    value = serializers.CharField()
    propositions = serializers.IntegerField()


class SupportPairSerializer(serializers.Serializer):
    claim = PropositionSerializer()
    premise = PropositionSerializer()


class LeftOutSerializer(serializers.Serializer):
    is_left_out = serializers.BooleanField()
    seen = Seen()


class GroupSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    is_left_out = serializers.BooleanField()
    name = serializers.CharField()
    members = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    seen = Fingerprint(comparisons.group_state)


class GroupMembersSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=actions.MAX_NAME)
    column = Text(default=SPEAKER)
    values = serializers.ListField(child=Text(), min_length=1)


def _labels(member: Member, query: dict[str, Any]) -> FinalLabels:
    labels = labels_of(member.project)
    key = query["question"]
    return comparisons.with_sample(labels.of_question(key) if key else labels)


@routes.get("analyses/speakers/", READERS, query=SpeakersQuery, reply=SpeakerAnalysis)
def compare_speakers(member: Member, query: dict[str, Any]) -> SpeakerAnalysis:
    """Compare the types by speaker."""
    project, labels = member.project, _labels(member, query)
    choice = comparisons.speaker_choice(project, labels, query["speaker"], query["group"])
    return comparisons.compare(project, labels, choice).of_speakers()


@routes.get("analyses/groups/", READERS, query=GroupsQuery, reply=GroupAnalysis)
def compare_groups(member: Member, query: dict[str, Any]) -> GroupAnalysis:
    """Compare each pair of groups."""
    project, labels = member.project, _labels(member, query)
    choice = comparisons.group_choice(
        project, labels, query.get("by"), query["value"], query["group"]
    )
    return comparisons.compare(project, labels, choice).of_groups()


@routes.get(
    "analyses/propositions/", READERS, query=CellQuery, reply=PropositionSerializer, paged=True
)
def list_propositions_of_cell(member: Member, query: dict[str, Any]) -> RowsById[Proposition]:
    """List the propositions behind one cell of a comparison."""
    choice = comparisons.ComparedGroups(query.get("by") or SPEAKER, query["value"], query["group"])
    comparison = comparisons.compare(member.project, _labels(member, query), choice)
    return RowsById(Proposition.objects.all(), comparison.behind(query["row"], query["type"]))


@routes.get("analyses/claims-by-premises/", READERS, query=ClaimsQuery, reply=ClaimsByPremises)
def claims_by_premises(member: Member, query: dict[str, Any]) -> ClaimsByPremises:
    """Count which types of premise support which types of claim."""
    return support_pairs(member.project, labels_of(member.project), **query).analysis()


@routes.get("analyses/pairs/", READERS, query=PairsQuery, reply=SupportPairSerializer, paged=True)
def list_pairs_of_cell(member: Member, query: dict[str, Any]) -> RowsById[Link]:
    """List the support pairs behind one cell of claims by premises."""
    labels = labels_of(member.project)
    pairs = support_pairs(member.project, labels, query["finished_only"], query["question"])
    links = Link.objects.select_related("claim", "premise")
    return RowsById(links, pairs.behind(query["claim"], query["premise"]))


@routes.get("estimates/", READERS, query=GroupingSerializer, reply=AllEstimates)
def get_estimates(member: Member, query: dict[str, Any]) -> AllEstimates:
    """Estimate shares in the whole corpus, and differences between groups."""
    project = member.project
    grouping = grouping_of(project, query["by"], query["value"], query["group"], query["period"])
    return AllEstimates(estimates_of(project, grouping, query["question"]))


@routes.get("sample/", READERS, reply=SampleState)
def get_sample(member: Member) -> SampleState:
    """Say how far each question's sample has come."""
    seen = fingerprint(sample_state(member.project))
    return SampleState([each.progress for each in samples_of(member.project)], seen)


@routes.get("sample/items/", ADMINS, reply=DrawnItem, paged=True)
def list_drawn_items(member: Member) -> list[DrawnItem]:
    """List the drawn items in the order of work, each with its chance."""
    return drawn_items(member.project)


@routes.get("columns/", READERS, reply=ColumnsSerializer)
def list_columns(member: Member) -> dict[str, list[str]]:
    """Name the columns that groups can be built from."""
    return {"columns": column_names(member.project)}


@routes.get("columns/values/", READERS, query=ValuesQuery, reply=ColumnValueSerializer, paged=True)
def list_column_values(member: Member, query: dict[str, Any]) -> list[dict[str, Any]]:
    """List a column's values, commonest first."""
    column = column_of(member.project, query["column"])
    found = column.matching(query["find"])
    return [{"value": value, "propositions": column.sizes[value]} for value in found]


@routes.get("groups/", READERS, reply=GroupSerializer, paged=True)
def list_groups(member: Member) -> QuerySet[Group]:
    """List the saved groups."""
    return member.project.groups.all()


@routes.post("groups/", READERS, body=GroupMembersSerializer, reply=GroupSerializer)
def add_to_group(member: Member, body: dict[str, Any]) -> Group:
    """Add a column's values to a group, which is made if it is new."""
    return actions.add_to_group(member.project, **body)


@routes.patch("groups/<int:group_id>/", READERS, body=LeftOutSerializer, reply=GroupSerializer)
def leave_group_out(member: Member, group_id: int, body: dict[str, Any]) -> Group:
    """Leave a group out of the comparisons, or count it again."""
    group = get_object_or_404(member.project.groups, pk=group_id)
    actions.leave_out(group, **body)
    return group


@routes.delete("groups/<int:group_id>/", READERS, query=SeenSerializer)
def delete_group(member: Member, group_id: int, query: dict[str, Any]) -> None:
    """Delete a group."""
    actions.delete_group(get_object_or_404(member.project.groups, pk=group_id), **query)
