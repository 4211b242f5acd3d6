from typing import Any

from rest_framework import serializers

from annotation.common.api.fields import SeenSerializer, Whole
from annotation.labelling.actions import setting_aside
from annotation.projects.api.people import MemberSerializer, member_of
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.quality.queries.counts import current_counts
from annotation.study.rounds.api import MovedSerializer
from annotation.study.team import actions
from annotation.study.team.queries import TeamProgress, team_progress

routes = Routes("Team")


class PauseSerializer(serializers.Serializer):
    is_paused = serializers.BooleanField()


class AskedAgainSerializer(serializers.Serializer):
    asked_again = serializers.IntegerField(help_text="Items that now lack an answer.")


class HandOnSerializer(SeenSerializer):
    to = serializers.ListField(
        child=Whole(), default=list, help_text="Members' ids. By default, all other annotators."
    )


@routes.get("team/", ADMINS, reply=TeamProgress)
def get_team_progress(member: Member) -> TeamProgress:
    """See who has done how much, and what is left."""
    return team_progress(member.project, current_counts(member.project))


@routes.patch("team/<int:member_id>/", ADMINS, body=PauseSerializer, reply=MemberSerializer)
def set_paused(member: Member, member_id: int, body: dict[str, Any]) -> Member:
    """Pause or resume an annotator."""
    person = member_of(member, member_id)
    actions.set_paused(person, body["is_paused"])
    return person


@routes.post("team/<int:member_id>/set-aside/", ADMINS, reply=AskedAgainSerializer)
def set_answers_aside(member: Member, member_id: int) -> dict[str, int]:
    """Set all of a worker's answers aside.

    They count for nothing, and the worker is paused, until they are put back.
    """
    return {"asked_again": setting_aside.set_aside(member_of(member, member_id))}


@routes.delete("team/<int:member_id>/set-aside/", ADMINS)
def put_answers_back(member: Member, member_id: int) -> None:
    """Let a worker's answers count again."""
    setting_aside.put_answers_back(member_of(member, member_id))


@routes.post("team/<int:member_id>/hand-on/", ADMINS, body=HandOnSerializer, reply=MovedSerializer)
def hand_on(member: Member, member_id: int, body: dict[str, Any]) -> dict[str, int]:
    """Divide a person's open items among colleagues."""
    colleagues = [member_of(member, each) for each in dict.fromkeys(body["to"])]
    person = member_of(member, member_id)
    return {"moved": actions.hand_on(person, colleagues, seen=body.get("seen", ""))}


@routes.post("team/share-evenly/", ADMINS, body=SeenSerializer, reply=MovedSerializer)
def share_evenly(member: Member, body: dict[str, Any]) -> dict[str, int]:
    """Divide all unstarted items afresh.

    `seen` comes from the team's progress, as for handing on.
    """
    return {"moved": actions.share_evenly(member.project, **body)}
