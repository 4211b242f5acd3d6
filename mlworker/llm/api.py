from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import Fingerprint, Seen, Whole
from annotation.common.seen import fingerprint
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.questions.fields import TypeKey
from annotation.study.splits.actions import MAX_SEED
from mlworker.llm.actions import consent, labelling, writing
from mlworker.llm.models import Consent, Endpoint, WrittenExample
from mlworker.llm.queries.access import MAX_CAP, consent_state, current_consent, site_endpoint
from mlworker.llm.queries.plans import Plan, Scope, Selection, plan_labelling
from mlworker.llm.queries.writing import (
    MAX_ABOUT,
    MOST_WRITTEN,
    USUAL_COUNT,
    WritingPlan,
    plan_writing,
)

routes = Routes("LLM")


class EndpointSerializer(serializers.ModelSerializer):
    class Meta:
        model = Endpoint
        fields = read_only_fields = ["address", "model"]


class ConsentSerializer(serializers.ModelSerializer):
    given_by = serializers.CharField(allow_null=True, help_text="Null from the command line.")
    assumed = serializers.IntegerField(help_text="The part of `spent` that no server confirmed.")

    class Meta:
        model = Consent
        fields = ["address", "model", "given_by", "given_at", "cap", "spent", "assumed"]
        read_only_fields = fields


class LlmSerializer(serializers.Serializer):
    endpoint = EndpointSerializer(allow_null=True)
    consent = ConsentSerializer(allow_null=True)
    seen = serializers.CharField(help_text="Send it back with a consent.")


class AgreementSerializer(serializers.Serializer):
    cap = Whole(1, MAX_CAP, help_text="The most tokens to spend under this consent, in all.")
    seen = Seen()


class LlmSelectionSerializer(serializers.Serializer):
    scope = serializers.ChoiceField(Scope.values)
    questions = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Keys. By default, all in use."
    )
    size = Whole(1, default=Selection.size, help_text="Of a sample.")
    seed = Whole(0, MAX_SEED, default=0)
    again = serializers.BooleanField(default=False, help_text="Also where a reply was of no use.")


class LlmJobSerializer(LlmSelectionSerializer):
    seen = Seen()


class PromptSerializer(serializers.Serializer):
    instructions = serializers.CharField(help_text="The system message.")
    user_message = serializers.CharField(source="data")
    schema = serializers.JSONField()


class LlmPartSerializer(serializers.Serializer):
    type = serializers.CharField(source="question.key")
    machine = serializers.CharField(allow_null=True, help_text="Null if it has yet to answer.")
    answered = serializers.IntegerField()
    requests = serializers.IntegerField()
    expected_tokens = serializers.IntegerField()
    example = PromptSerializer(allow_null=True)


class LlmPlanSerializer(serializers.Serializer):
    endpoint = EndpointSerializer()
    columns = serializers.ListField(child=serializers.CharField(), help_text="Sent with each text.")
    requests = serializers.IntegerField()
    expected_tokens = serializers.IntegerField()
    most_tokens = serializers.IntegerField(help_text="Counted if the server reports no usage.")
    suggested_cap = serializers.IntegerField()
    types = LlmPartSerializer(source="parts", many=True)
    seen = Fingerprint(lambda plan: plan.state)


class WritingSerializer(serializers.Serializer):
    count = Whole(1, MOST_WRITTEN, default=USUAL_COUNT, help_text="For each question, in all.")
    questions = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Keys. By default, all in use."
    )
    about = serializers.CharField(
        max_length=MAX_ABOUT, default="", allow_blank=True, help_text="What the texts are like."
    )


class WritingJobSerializer(WritingSerializer):
    seen = Seen()


class WritingPlanSerializer(serializers.Serializer):
    requests = serializers.IntegerField()
    expected_tokens = serializers.IntegerField()
    suggested_cap = serializers.IntegerField()
    examples = PromptSerializer(many=True)
    seen = Fingerprint(lambda plan: plan.state)


class ExampleRangeSerializer(serializers.Serializer):
    first = Whole(help_text="The lowest id to remove.")
    last = Whole(help_text="The highest.")


class WrittenExampleSerializer(serializers.ModelSerializer):
    type = TypeKey()
    option = serializers.CharField()
    quotes = serializers.JSONField(help_text="[label, words] of each span.")

    class Meta:
        model = WrittenExample
        fields = ["id", "type", "text", "option", "quotes", "is_hard", "guideline_version", "model"]
        read_only_fields = fields


@routes.get("llm/", ADMINS, reply=LlmSerializer)
def get_llm(member: Member) -> dict[str, Any]:
    """Get the site's LLM, and this project's consent."""
    return {
        "endpoint": site_endpoint(),
        "consent": current_consent(member.project),
        "seen": fingerprint(consent_state(member.project)),
    }


@routes.get("llm/plan/", ADMINS, query=LlmSelectionSerializer, reply=LlmPlanSerializer)
def get_llm_plan(member: Member, query: dict[str, Any]) -> Plan:
    """See what a job would send, and for about how many tokens.

    This sends nothing.
    """
    return plan_labelling(member.project, Selection(**query))


@routes.post("llm/consent/", ADMINS, body=AgreementSerializer, reply=ConsentSerializer)
def agree_to_llm(member: Member, body: dict[str, Any]) -> Consent:
    """Agree that the project's texts are sent to the site's LLM, or change the cap."""
    return consent.agree(member.project, by=member, **body)


@routes.delete("llm/consent/", ADMINS)
def withdraw_from_llm(member: Member) -> None:
    """Withdraw the consent, which stops any job."""
    consent.withdraw(member.project, member)


@routes.post("llm/jobs/", ADMINS, body=LlmJobSerializer, reply=JobSerializer, status=202)
def ask_llm(member: Member, body: dict[str, Any]) -> Job:
    """Have the LLM answer the chosen items that it has not answered yet."""
    seen = body.pop("seen", "")
    return labelling.start_labelling(member.project, Selection(**body), member, seen=seen)


@routes.get("llm/examples/plan/", ADMINS, query=WritingSerializer, reply=WritingPlanSerializer)
def get_writing_plan(member: Member, query: dict[str, Any]) -> WritingPlan:
    """See what writing examples would send, and for about how many tokens."""
    return plan_writing(member.project, **query)


@routes.post("llm/examples/", ADMINS, body=WritingJobSerializer, reply=JobSerializer, status=202)
def write_examples(member: Member, body: dict[str, Any]) -> Job:
    """Have the LLM write the examples that are still missing."""
    return writing.start_writing(member.project, by=member, **body)


@routes.get("llm/examples/", ADMINS, reply=WrittenExampleSerializer, paged=True)
def list_written_examples(member: Member) -> QuerySet[WrittenExample]:
    """List the model-written examples."""
    examples = WrittenExample.objects.filter(type__project=member.project)
    return examples.prefetch_related("type").order_by("id")


@routes.delete("llm/examples/", ADMINS, query=ExampleRangeSerializer)
def remove_written_examples(member: Member, query: dict[str, int]) -> None:
    """Remove the model-written examples in a range of ids."""
    writing.remove_examples(member.project, **query)


@routes.delete("llm/examples/<int:example_id>/", ADMINS)
def remove_written_example(member: Member, example_id: int) -> None:
    """Remove a model-written example."""
    get_object_or_404(WrittenExample, type__project=member.project, pk=example_id)
    writing.remove_examples(member.project, example_id, example_id)
