from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import Seen, SeenSerializer
from annotation.common.seen import fingerprint
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from skill.debates.actions import debates as actions
from skill.debates.actions.following import MAX_SENT_DEBATES
from skill.debates.actions.sentences import send_to_annotation
from skill.debates.models import OUTCOMES, Debate
from skill.debates.queries.debates import (
    STATUSES,
    debate_state,
    find_debates,
    outcome_note,
    side_names,
)
from skill.debates.queries.names import debater_named
from skill.debates.queries.rooms import (
    JudgeDetails,
    SideDetails,
    SpeakerDetails,
    judges_of,
    sides_of,
)
from skill.formats.cells import NAMES
from skill.formats.records import MAX_SPEAKERS, Turn
from skill.league.models import League
from skill.league.queries import league_of

routes = Routes("Debates")


class DebateSerializer(serializers.ModelSerializer):
    """`number` is the debate's address in this API, and `id` is what its file called it."""

    number = serializers.IntegerField(source="pk")
    id = serializers.CharField(source="external_id")
    instigator = serializers.CharField(source="first", help_text="A person, or a team's people.")
    contender = serializers.CharField(source="second", allow_null=True, help_text="Null in a bye.")
    outcome = serializers.ChoiceField(
        OUTCOMES, help_text="Who won under the project's rule, or why the debate is not rated."
    )

    class Meta:
        model = Debate
        fields = ["number", "id", *NAMES, "outcome", "date", "event", "round", "category", "topic"]
        fields += ["instigator_score", "contender_score", "has_text", "is_synthetic"]

    @cached_property
    def league(self) -> League:
        return league_of(self.context["caller"].project)

    def to_representation(self, debate: Any) -> dict[str, Any]:
        debate.first, debate.second, *_ = *side_names(debate), None
        debate.outcome = getattr(debate, self.league.rule)
        return super().to_representation(debate)


class DebateTurnSerializer(serializers.Serializer):
    speaker = serializers.ChoiceField(NAMES)
    text = serializers.CharField()


class DebateSpeakerSerializer(serializers.Serializer):
    person = serializers.CharField(help_text="`Name (School)`, or a name.")
    points = serializers.FloatField(required=False, allow_null=True)


class DebateSideSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="Its code or, without speakers, its one debater.")
    speakers = DebateSpeakerSerializer(many=True, required=False, max_length=MAX_SPEAKERS)  # type: ignore[call-arg]
    rank = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=4)
    advances = serializers.BooleanField(required=False, allow_null=True)


class DebateJudgeSerializer(serializers.Serializer):
    name = serializers.CharField()
    vote = serializers.IntegerField(required=False, allow_null=True, help_text="A side, from 0.")


class WholeDebateSerializer(DebateSerializer):
    sides = DebateSideSerializer(
        many=True, source="seated", help_text="Empty if it has only names."
    )
    judges = DebateJudgeSerializer(many=True, source="panel")
    turns = DebateTurnSerializer(many=True, source="spoken")
    note = serializers.CharField(
        allow_blank=True, help_text="Which counts, if the stated result and the scores disagree."
    )
    seen = serializers.CharField(help_text="Send it with a change, to refuse one that is stale.")

    class Meta(DebateSerializer.Meta):
        fields = [*DebateSerializer.Meta.fields, "sides", "judges", "turns", "note", "seen"]

    def to_representation(self, debate: Any) -> dict[str, Any]:
        turns = debate.transcript.turns if debate.transcript else []
        debate.spoken = [{"speaker": NAMES[side], "text": text} for side, text in turns]
        debate.seated, debate.panel = sides_of(debate), judges_of(debate)
        debate.note = outcome_note(self.league, debate)
        debate.seen = fingerprint(debate_state(debate))
        return super().to_representation(debate)


class DebateDetailsSerializer(serializers.Serializer):
    instigator = serializers.CharField(required=False)
    contender = serializers.CharField(required=False)
    winner = serializers.CharField(
        required=False, allow_blank=True, help_text="A name, a side, `tie`, or empty."
    )
    date = serializers.DateField(required=False, allow_null=True)
    event = serializers.CharField(required=False, allow_blank=True)
    category = serializers.CharField(required=False, allow_blank=True)
    topic = serializers.CharField(required=False, allow_blank=True)
    instigator_score = serializers.FloatField(required=False, allow_null=True)
    contender_score = serializers.FloatField(required=False, allow_null=True)
    is_forfeit = serializers.BooleanField(required=False)
    round = serializers.CharField(required=False, allow_blank=True)
    sides = DebateSideSerializer(many=True, required=False, help_text="All of them, in order.")
    judges = DebateJudgeSerializer(many=True, required=False)


class DebateChangesSerializer(DebateDetailsSerializer):
    seen = Seen()


class NewDebateSerializer(DebateDetailsSerializer):
    instigator = serializers.CharField()
    contender = serializers.CharField()
    id = serializers.CharField(required=False)
    turns = DebateTurnSerializer(many=True, required=False)


class DebateQuerySerializer(serializers.Serializer):
    search = serializers.CharField(required=False, help_text="A debater, topic, event or id.")
    category = serializers.CharField(required=False)
    status = serializers.ChoiceField(list(STATUSES), required=False)
    debater = serializers.CharField(required=False, help_text="A whole name.")


class ChosenDebatesSerializer(serializers.Serializer):
    numbers = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=MAX_SENT_DEBATES
    )


def _details(body: dict[str, Any]) -> dict[str, Any]:
    if "judges" in body:
        body["judges"] = [JudgeDetails(**judge) for judge in body["judges"]]
    if "sides" in body:
        for side in body["sides"]:
            side["speakers"] = [SpeakerDetails(**each) for each in side.get("speakers", ())]
        body["sides"] = [SideDetails(**side) for side in body["sides"]]
        return dict(zip(NAMES, (side.name for side in body["sides"]), strict=False)) | body
    return body


@routes.get("debates/", READERS, query=DebateQuerySerializer, reply=DebateSerializer, paged=True)
def list_debates(member: Member, query: dict[str, Any]) -> QuerySet[Debate]:
    """List the debates in the order of play."""
    if "debater" in query:
        query["debater"] = debater_named(member.project, query["debater"]).pk
    found = find_debates(league_of(member.project), **query)
    return found.reverse().prefetch_related(*NAMES, "sides")


@routes.post("debates/", ADMINS, body=NewDebateSerializer, reply=WholeDebateSerializer, status=201)
def add_debate(member: Member, body: dict[str, Any]) -> Debate:
    """Add one debate.

    Give it an `id`, and sending it again cannot add it twice.
    """
    turns = [Turn(NAMES.index(each["speaker"]), each["text"]) for each in body.pop("turns", [])]
    external_id = body.pop("id", "")
    details = actions.DebateDetails(**_details(body))
    return actions.add_debate(member.project, details, turns, external_id, member)


@routes.get("debates/<int:debate_id>/", READERS, reply=WholeDebateSerializer)
def get_debate(member: Member, debate_id: int) -> Debate:
    """Read a debate, by its number, with its turns."""
    return get_object_or_404(member.project.debates, pk=debate_id)


@routes.patch(
    "debates/<int:debate_id>/", ADMINS, body=DebateChangesSerializer, reply=WholeDebateSerializer
)
def correct_debate(member: Member, debate_id: int, body: dict[str, Any]) -> Debate:
    """Correct a debate."""
    seen = body.pop("seen", "")
    with transaction.atomic():
        # The details that the request leaves out must not undo someone else's correction.
        member.project.lock()
        debate = get_debate(member, debate_id)
        details = replace(actions.details_of(debate), **_details(body))
        return actions.correct_debate(debate, details, member, seen)


@routes.delete("debates/<int:debate_id>/", ADMINS, query=SeenSerializer)
def delete_debate(member: Member, debate_id: int, query: dict[str, Any]) -> None:
    """Delete a debate."""
    actions.delete_debate(get_debate(member, debate_id), member, query.get("seen", ""))


@routes.post("debates/send/", ADMINS, body=ChosenDebatesSerializer, reply=JobSerializer, status=202)
def send_debates_to_annotation(member: Member, body: dict[str, Any]) -> Job:
    """Add debates' sentences to the project as propositions."""
    return send_to_annotation(member.project, body["numbers"], member)
