"""Which account a sign-on opens. Only the provider's lasting id says so, never a name or an e-mail
address: Argumark verifies no address of its own, so a match would prove nothing."""

from dataclasses import dataclass

from allauth.socialaccount.models import SocialAccount
from django.db import IntegrityError, transaction

from annotation.accounts.models import User
from annotation.accounts.queries import connection_of, has_password, uses_password
from annotation.common.errors import Refusal


@dataclass(frozen=True)
class Identity:
    """Someone whom the provider has just vouched for."""

    issuer: str
    subject: str
    # What the provider calls them. It is only ever shown.
    label: str


def account_of(identity: Identity) -> User | None:
    known = SocialAccount.objects.filter(provider=identity.issuer, uid=identity.subject).first()
    if known and not known.user.is_active:
        raise Refusal("Your account here is deactivated. A site admin can activate it again.")
    return known.user if known else None


def attach(user: User, identity: Identity) -> None:
    try:
        with transaction.atomic():
            SocialAccount.objects.create(
                user=user,
                provider=identity.issuer,
                uid=identity.subject,
                extra_data={"label": identity.label},
            )
    except IntegrityError:
        raise Refusal(f"{identity.label} already opens another account here.") from None


def check_may_connect(user: User) -> None:
    if connection_of(user):
        raise Refusal("Your account is connected already.")
    if not (user.is_active and has_password(user)):
        raise Refusal("Only an account with a password can be connected to single sign-on.")


@transaction.atomic
def connect(user: User, identity: Identity) -> None:
    """For a person who is signed in. Their password stays theirs, but can no longer be reset."""
    user = _locked(user)
    check_may_connect(user)
    attach(user, identity)


@transaction.atomic
def disconnect(user: User) -> None:
    if not uses_password(_locked(user)):
        raise Refusal("Single sign-on is your only way in, so it cannot be disconnected.")
    SocialAccount.objects.filter(user=user).delete()


def _locked(user: User) -> User:
    return User.objects.select_for_update(no_key=True).get(pk=user.pk)
