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
from skill.debates.actions import debaters
from skill.debates.actions import debates as actions
from skill.debates.actions.following import MAX_SENT_DEBATES
from skill.debates.actions.sentences import send_to_annotation
from skill.debates.queries.debates import STATUSES, debate_state, find_debates, outcome_note
from skill.debates.queries.names import debater_named, spelling_named
from skill.formats.cells import NAMES
from skill.formats.records import Turn
from skill.league.queries import league_of
from skill.models import OUTCOMES, Debate, League

routes = Routes("Debates")


class DebateSerializer(serializers.ModelSerializer):
    """`number` is the debate's address in this API, and `id` is what its file called it."""

    number = serializers.IntegerField(source="pk")
    id = serializers.CharField(source="external_id")
    instigator = serializers.CharField()
    contender = serializers.CharField(allow_null=True, help_text="Null in a bye.")
    outcome = serializers.ChoiceField(
        OUTCOMES, help_text="Who won under the project's rule, or why the debate is not rated."
    )

    class Meta:
        model = Debate
        fields = ["number", "id", *NAMES, "outcome", "date", "event", "category", "topic"]
        fields += ["instigator_score", "contender_score", "has_text", "is_synthetic"]

    @cached_property
    def league(self) -> League:
        return league_of(self.context["caller"].project)

    def to_representation(self, debate: Any) -> dict[str, Any]:
        debate.outcome = getattr(debate, self.league.rule)
        return super().to_representation(debate)


class DebateTurnSerializer(serializers.Serializer):
    speaker = serializers.ChoiceField(NAMES)
    text = serializers.CharField()


class WholeDebateSerializer(DebateSerializer):
    turns = DebateTurnSerializer(many=True, source="spoken")
    note = serializers.CharField(
        allow_blank=True, help_text="Which counts, if the stated result and the scores disagree."
    )
    seen = serializers.CharField(help_text="Send it with a change, to refuse one that is stale.")

    class Meta(DebateSerializer.Meta):
        fields = [*DebateSerializer.Meta.fields, "turns", "note", "seen"]

    def to_representation(self, debate: Any) -> dict[str, Any]:
        turns = debate.transcript.turns if debate.transcript else []
        debate.spoken = [{"speaker": NAMES[side], "text": text} for side, text in turns]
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


class DebaterMergeSerializer(serializers.Serializer):
    spelling = serializers.CharField()
    into = serializers.CharField()


class DebaterRenameSerializer(serializers.Serializer):
    debater = serializers.CharField()
    name = serializers.CharField()


class DebaterSpellingSerializer(serializers.Serializer):
    spelling = serializers.CharField()


@routes.get("debates/", READERS, query=DebateQuerySerializer, reply=DebateSerializer, paged=True)
def list_debates(member: Member, query: dict[str, Any]) -> QuerySet[Debate]:
    """List the debates in the order of play."""
    if "debater" in query:
        query["debater"] = debater_named(member.project, query["debater"]).pk
    found = find_debates(league_of(member.project), **query)
    return found.reverse().prefetch_related(*NAMES)


@routes.post("debates/", ADMINS, body=NewDebateSerializer, reply=WholeDebateSerializer, status=201)
def add_debate(member: Member, body: dict[str, Any]) -> Debate:
    """Add one debate.

    Give it an `id`, and sending it again cannot add it twice.
    """
    turns = [Turn(NAMES.index(each["speaker"]), each["text"]) for each in body.pop("turns", [])]
    external_id = body.pop("id", "")
    details = actions.DebateDetails(**body)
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
        details = replace(actions.details_of(debate), **body)
        return actions.correct_debate(debate, details, member, seen)


@routes.delete("debates/<int:debate_id>/", ADMINS, query=SeenSerializer)
def delete_debate(member: Member, debate_id: int, query: dict[str, Any]) -> None:
    """Delete a debate."""
    actions.delete_debate(get_debate(member, debate_id), member, query.get("seen", ""))


@routes.post("debates/send/", ADMINS, body=ChosenDebatesSerializer, reply=JobSerializer, status=202)
def send_debates_to_annotation(member: Member, body: dict[str, Any]) -> Job:
    """Add debates' sentences to the project as propositions."""
    return send_to_annotation(member.project, body["numbers"], member)


@routes.post("debaters/merge/", ADMINS, body=DebaterMergeSerializer)
def merge_debaters(member: Member, body: dict[str, Any]) -> None:
    """Merge two spellings of a debater."""
    spelling = spelling_named(member.project, body["spelling"])
    debaters.merge_debaters(spelling, debater_named(member.project, body["into"]), member)


@routes.post("debaters/unmerge/", ADMINS, body=DebaterSpellingSerializer)
def undo_merge_of_debaters(member: Member, body: dict[str, Any]) -> None:
    """Make a merged spelling a debater again, with its own debates."""
    debaters.undo_merge(spelling_named(member.project, body["spelling"]), member)


@routes.post("debaters/rename/", ADMINS, body=DebaterRenameSerializer)
def rename_debater(member: Member, body: dict[str, Any]) -> None:
    """Rename a debater. Later files may go on using the old name."""
    debaters.rename_debater(debater_named(member.project, body["debater"]), body["name"], member)
