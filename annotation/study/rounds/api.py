from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import Fingerprint, SeenSerializer, Whole
from annotation.corpus.fields import PropositionSerializer
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.labelling.models import Round
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.quality.api import AgreementSerializer
from annotation.quality.queries.counts import current_counts
from annotation.questions.fields import TypeKey
from annotation.questions.queries import active_types
from annotation.study.propositions.api import HistoryEntrySerializer
from annotation.study.rounds import actions, queries
from annotation.study.rounds.pool import MOST_DRAWN
from annotation.study.splits import actions as split_actions

routes = Routes("Rounds")


class RoundSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    size = serializers.IntegerField()
    opened_at = serializers.DateTimeField()
    pool = serializers.IntegerField(allow_null=True, help_text="How many it was drawn from.")
    is_enriched = serializers.BooleanField(help_text="Likely positives had a higher chance.")


class NewRoundSerializer(SeenSerializer):
    size = Whole(
        1,
        required=False,
        help_text="In propositions. By default, all that are left in training. "
        "If none is, this many are drawn from heldout.",
    )


class EnrichedRoundSerializer(SeenSerializer):
    size = Whole(1, MOST_DRAWN, help_text="In propositions.")


class TypeAgreementSerializer(serializers.Serializer):
    type = TypeKey()
    agreement = AgreementSerializer()


class RoundReportSerializer(serializers.Serializer):
    round = RoundSerializer()
    items = serializers.IntegerField()
    open = serializers.IntegerField()
    to_discuss = serializers.IntegerField()
    types = TypeAgreementSerializer(many=True)
    requeued = serializers.IntegerField()
    is_begun = serializers.BooleanField(help_text="If not, the round can be closed.")


class DisagreementSerializer(serializers.Serializer):
    item = serializers.IntegerField(source="item.pk")
    type = TypeKey(source="item.type")
    proposition = PropositionSerializer(source="item.proposition")
    answers = HistoryEntrySerializer(many=True)
    seen = Fingerprint(lambda disagreement: disagreement.state)


class MovedSerializer(serializers.Serializer):
    moved = serializers.IntegerField()


@routes.get("rounds/", ADMINS, reply=RoundReportSerializer, paged=True)
def list_rounds(member: Member) -> list[queries.RoundReport]:
    """List the training rounds, with their agreement."""
    return queries.round_reports(member.project, current_counts(member.project))


@routes.post("rounds/", ADMINS, body=NewRoundSerializer, reply=RoundSerializer, status=201)
def open_round(member: Member, body: dict[str, Any]) -> Round:
    """Open the next training round.

    `seen` comes from the stages, here and for closing a round, opening eval and ending stage 1.
    """
    return actions.open_round(member.project, **body)


@routes.post(
    "rounds/enriched/", ADMINS, body=EnrichedRoundSerializer, reply=JobSerializer, status=202
)
def open_enriched_round(member: Member, body: dict[str, Any]) -> Job:
    """Draw the next round with more likely positives, by the latest model's scores."""
    return actions.start_enriched_round(member.project, by=member, **body)


@routes.post("rounds/<int:number>/close/", ADMINS, body=SeenSerializer)
def close_round(member: Member, number: int, body: dict[str, Any]) -> None:
    """Close a round that nobody has begun."""
    get_object_or_404(member.project.rounds, number=number)
    actions.close_round(member.project, number, **body)


@routes.get("rounds/<int:number>/disagreements/", ADMINS, reply=DisagreementSerializer, paged=True)
def list_disagreements(member: Member, number: int) -> list[Any]:
    """List what a round leaves to discuss.

    Items that you have yet to answer yourself are not listed.
    """
    project = member.project
    training_round = get_object_or_404(project.rounds, number=number)
    ids = queries.items_to_discuss(current_counts(project), training_round, active_types(project))
    return queries.disagreements(member, ids)


@routes.post("open-eval/", ADMINS, body=SeenSerializer)
def open_eval(member: Member, body: dict[str, Any]) -> None:
    """Open eval for blind labelling."""
    actions.open_eval(member.project, **body)


@routes.post("end-stage-one/", ADMINS, body=SeenSerializer, reply=MovedSerializer)
def end_stage_one(member: Member, body: dict[str, Any]) -> dict[str, int]:
    """Move the training propositions that no round has taken to heldout, and open eval."""
    return {"moved": split_actions.end_stage_one(member.project, **body)}
