"""Inviting people to a project by link."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.accounts.actions.accounts import create_account
from annotation.accounts.actions.sign_on import Identity
from annotation.accounts.models import User, digest_of
from annotation.common.errors import Refusal
from annotation.projects.actions.people import checked_roles
from annotation.projects.actions.projects import add_member
from annotation.projects.models import Invitation, Member

DEFAULT_DAYS = 7
MAX_DAYS = 90
MAX_PLACES = 500
MAX_NOTE = 100


def invite(
    by: Member, roles: Iterable[str], *, note: str = "", places: int = 1, days: int = DEFAULT_DAYS
) -> tuple[Invitation, str]:
    """Make an invitation. Its secret is returned here, and cannot be looked up later."""
    if not 1 <= days <= MAX_DAYS:
        raise Refusal(f"An invitation lasts 1 to {MAX_DAYS} days.")
    if not 1 <= places <= MAX_PLACES:
        raise Refusal(f"An invitation is for 1 to {MAX_PLACES} people.")
    if len(note) > MAX_NOTE or not note.isprintable():
        raise Refusal(f"The note is at most {MAX_NOTE} printable characters.")
    token = secrets.token_urlsafe(24)
    invitation = by.project.invitations.create(
        digest=digest_of(token),
        roles=checked_roles(roles),
        note=note.strip(),
        places=places,
        created_by=by,
        expires_at=timezone.now() + timedelta(days=days),
    )
    return invitation, token


def revoke_invitation(invitation: Invitation) -> None:
    invitation.is_revoked = True
    invitation.save(update_fields=["is_revoked"])
    invitation.refresh_from_db(fields=["taken"])


def usable_invitation(token: str) -> Invitation:
    invitation = Invitation.objects.filter(digest=digest_of(token)).first()
    if invitation is None:
        cause = "is not known. Check that you copied the whole link"
    elif invitation.is_revoked or not _can_still_invite(invitation.created_by):
        cause = "was withdrawn"
    elif invitation.taken >= invitation.places:
        cause = "has been used. If that was you, sign in"
    elif invitation.expires_at <= timezone.now():
        cause = "has expired"
    else:
        return invitation
    raise Refusal(f"This invitation {cause}. The project's admin can send you another.")


def check_admits(invitation: Invitation, user: User) -> None:
    """Refuse a link that would restore roles which were removed after it was made."""
    members = invitation.project.members
    member = members.filter(user=user, lost_role_at__gte=invitation.created_at).first()
    if member and not set(invitation.roles) <= set(member.roles):
        change = "Your roles were changed" if member.roles else "You were removed from this project"
        raise Refusal(f"{change} after this link was made. Ask the project's admin for a new one.")


@transaction.atomic
def accept_invitation(token: str, user: User) -> Member:
    """Someone who has these roles already takes no place, so an admin can try the link."""
    invitation = usable_invitation(token)
    invitation.project.lock()  # against a removal at the same moment
    member = invitation.project.members.filter(user=user).first()
    if member and set(invitation.roles) <= set(member.roles):
        return member
    check_admits(invitation, user)
    # Conditional, so that two people cannot both take the last place.
    if not Invitation.usable().filter(pk=invitation.pk).update(taken=F("taken") + 1):
        raise Refusal("Someone else has just used this invitation. Ask for another.")
    return add_member(invitation.project, user, invitation.roles)


@transaction.atomic
def join_as_newcomer(token: str, username: str, credential: str | Identity) -> Member:
    usable_invitation(token)
    return accept_invitation(token, create_account(username, credential))


def _can_still_invite(member: Member) -> bool:
    return member.is_admin and member.user is not None and member.user.is_active
