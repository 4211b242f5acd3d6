from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import SeenSerializer, Whole
from annotation.common.errors import Refusal
from annotation.common.files.limits import MAX_NOTE_CHARACTERS
from annotation.labelling.checks import actions
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.questions.queries import types_named
from annotation.study.checks.queries import ListedKnown, all_known, listed_known

routes = Routes("Checks")


class NewKnownSerializer(serializers.Serializer):
    type = serializers.CharField(help_text="A question's key.")
    ids = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=actions.MOST_KNOWN,
        help_text="The corpus's own ids of propositions that have a final label.",
    )
    total = Whole(1, actions.MOST_KNOWN, required=False, help_text="Or draw until it has so many.")
    among = serializers.ChoiceField(
        list(actions.SOURCES), default="decided", help_text="`decided` is adjudicated or imported."
    )


class AddedKnownSerializer(serializers.Serializer):
    added = serializers.IntegerField()


class ExplanationSerializer(SeenSerializer):
    explanation = serializers.CharField(max_length=MAX_NOTE_CHARACTERS, allow_blank=True)


@routes.get("known-answers/", ADMINS, reply=ListedKnown, paged=True)
def list_known_answers(member: Member) -> list[ListedKnown]:
    """List the known answers, those that people miss most first."""
    return listed_known(member.project)


@routes.post("known-answers/", ADMINS, body=NewKnownSerializer, reply=AddedKnownSerializer)
def add_known_answers(member: Member, body: dict[str, Any]) -> dict[str, int]:
    """Make final labels known answers.

    They are mixed into every queue as checks, in the share that the setting `check_share` gives.
    """
    (question,) = types_named(member.project, [body["type"]])
    if ("ids" in body) == ("total" in body):
        raise Refusal("Give either the `ids` to add, or the `total` to draw.")
    if "ids" in body:
        return {"added": actions.name_known(question, body["ids"])}
    return {"added": actions.draw_known(question, body["total"], body["among"])}


@routes.patch("known-answers/<int:known_id>/", ADMINS, body=ExplanationSerializer)
def explain_known_answer(member: Member, known_id: int, body: dict[str, Any]) -> None:
    """Say why an answer is right, for a qualification's feedback."""
    actions.explain(get_object_or_404(all_known(member.project), pk=known_id), **body)


@routes.delete("known-answers/<int:known_id>/", ADMINS)
def remove_known_answer(member: Member, known_id: int) -> None:
    """Stop asking and scoring a known answer. Its label stays."""
    actions.forget(get_object_or_404(all_known(member.project), pk=known_id))
