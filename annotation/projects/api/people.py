from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request

from annotation.common.api.fields import Fingerprint, Seen, Text, Whole
from annotation.projects.actions import invitations, people
from annotation.projects.fields import PersonSerializer
from annotation.projects.models import Invitation, Member, Role
from annotation.projects.queries import open_invitations, roles_state
from annotation.projects.routes import ADMINS, Routes

routes = Routes("People")


class RoleListSerializer(serializers.Serializer):
    roles = serializers.ListField(child=serializers.ChoiceField(Role.values), min_length=1)


class MemberSerializer(PersonSerializer):
    """Someone who has left has no roles. An annotator from a file has no username."""

    roles = serializers.ListField(child=serializers.ChoiceField(Role.values))
    username = serializers.CharField(source="user.username", allow_null=True)
    is_paused = serializers.BooleanField()
    set_aside_at = serializers.DateTimeField(allow_null=True)
    seen = Fingerprint(roles_state)


class RolesSerializer(RoleListSerializer):
    seen = Seen()


class RemovalSerializer(serializers.Serializer):
    withdraw_invitations = serializers.BooleanField(
        default=False,
        help_text="End every open invitation, by which they could join as someone else.",
    )
    seen = Seen()


class NewInvitationSerializer(RoleListSerializer):
    note = Text(max_length=invitations.MAX_NOTE)
    places = Whole(1, invitations.MAX_PLACES, default=1)
    days = Whole(1, invitations.MAX_DAYS, default=invitations.DEFAULT_DAYS)


class InvitationSerializer(RoleListSerializer):
    id = serializers.IntegerField()
    note = serializers.CharField()
    places = serializers.IntegerField()
    taken = serializers.IntegerField()
    expires_at = serializers.DateTimeField()


class InvitationLinkSerializer(serializers.Serializer):
    invitation = InvitationSerializer()
    link = serializers.URLField(help_text="Shown only here.")


def member_of(admin: Member, member_id: int) -> Member:
    return get_object_or_404(admin.project.members, pk=member_id)


@routes.get("members/", ADMINS, reply=MemberSerializer, paged=True)
def list_members(member: Member) -> QuerySet[Member]:
    """List the members."""
    return member.project.members.filter(is_participant=False).select_related("user")


@routes.patch("members/<int:member_id>/", ADMINS, body=RolesSerializer, reply=MemberSerializer)
def set_roles(member: Member, member_id: int, body: dict[str, Any]) -> Member:
    """Set a member's roles."""
    person = member_of(member, member_id)
    people.set_roles(person, body["roles"], seen=body.get("seen", ""))
    return person


@routes.delete("members/<int:member_id>/", ADMINS, query=RemovalSerializer)
def remove_member(member: Member, member_id: int, query: dict[str, Any]) -> None:
    """Remove a member.

    Their labels stay, and their unfinished work is open to the others. No invitation from before
    admits their account again.
    """
    links = open_invitations(member.project) if query["withdraw_invitations"] else []
    people.remove_member(
        member_of(member, member_id),
        withdraw=[each.pk for each in links],
        seen=query.get("seen", ""),
    )


@routes.get("invitations/", ADMINS, reply=InvitationSerializer, paged=True)
def list_invitations(member: Member) -> list[Invitation]:
    """List the invitations that can still be used."""
    return open_invitations(member.project)


@routes.post(
    "invitations/", ADMINS, body=NewInvitationSerializer, reply=InvitationLinkSerializer, status=201
)
def invite(member: Member, body: dict[str, Any], request: Request) -> dict[str, Any]:
    """Make an invitation link."""
    invitation, token = invitations.invite(member, **body)
    link = request.build_absolute_uri(reverse("invitation", args=[token]))
    return {"invitation": invitation, "link": link}


@routes.delete("invitations/<int:invitation_id>/", ADMINS)
def revoke_invitation(member: Member, invitation_id: int) -> None:
    """Withdraw an invitation."""
    invitations.revoke_invitation(get_object_or_404(member.project.invitations, pk=invitation_id))
