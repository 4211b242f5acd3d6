"""Checking, changing and resetting passwords."""

from django.contrib.auth import authenticate
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from annotation.accounts.actions.accounts import (
    check_passwords_are_on,
    choose_password,
    create_account,
)
from annotation.accounts.actions.guesses import Throttled, counted_guess
from annotation.accounts.models import User
from annotation.accounts.queries import find_user, may_reset_password, why_no_new_password
from annotation.common.errors import Refusal


def check_password(username: str, password: str, address: str) -> User:
    """Return the account with this name and password. Wrong guesses are throttled."""
    check_passwords_are_on()
    known = find_user(username)
    # Guesses count against the present password, so a new one starts with none.
    name = User.normalize_username(username.strip()).casefold()
    with counted_guess(f"{known.pk} {known.password}" if known else name, address):
        user = authenticate(username=known.username if known else "", password=password)
        if user is None:
            raise Refusal("That username and password do not match.")
    return user


def confirm_password(user: User, current: str, address: str) -> None:
    try:
        check_password(user.username, current, address)
    except Throttled:
        raise
    except Refusal:
        raise Refusal("That is not your current password.") from None


def change_password(user: User, current: str, new: str, address: str) -> None:
    confirm_password(user, current, address)
    _store_password(user, new)


def issue_reset(issuer: User, user: User) -> str:
    """The secret of a link with which `user` chooses a new password, once."""
    if not may_reset_password(issuer, user):
        raise PermissionDenied(
            f"Only a site admin can reset the password of {user.username}, "
            "unless every project they are in is one that you run."
        )
    _check_takes_password(user)
    claim = [issuer.pk, user.pk, default_token_generator.make_token(user)]
    return signing.dumps(claim, salt="password-reset")


def user_to_reset(token: str) -> User:
    """The issuer's right is checked again: the account may have joined other projects since."""
    lapsed = Refusal("This reset link has been used, or has lapsed. Ask your admin for another.")
    try:
        issuer_id, user_id, proof = signing.loads(token, salt="password-reset")
        issuer, user = User.objects.get(pk=issuer_id), User.objects.get(pk=user_id)
    except (signing.BadSignature, User.DoesNotExist):
        raise lapsed from None
    if not default_token_generator.check_token(user, proof) or not may_reset_password(issuer, user):
        raise lapsed
    _check_takes_password(user)
    return user


@transaction.atomic
def reset_password(token: str, password: str) -> User:
    """API tokens end too: whoever had the account before may have made some."""
    # Checked again under the lock, so that of two people with one link only the first gets in.
    User.objects.select_for_update(no_key=True).get(pk=user_to_reset(token).pk)
    user = user_to_reset(token)
    _store_password(user, password)
    user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
    return user


@transaction.atomic
def recover_account(username: str, password: str, *, as_site_admin: bool) -> User:
    """For the command line: set the password, and reactivate or create the account."""
    user = find_user(username)
    if user is None and as_site_admin:
        return create_account(username, password, is_site_admin=True)
    if user is None:
        known = ", ".join(User.objects.order_by("username").values_list("username", flat=True))
        raise Refusal(f"There is no account “{username}”. Accounts here: {known or 'none yet'}.")
    _check_takes_password(user)
    user.is_active = True
    user.is_superuser |= as_site_admin
    user.save(update_fields=["is_active", "is_superuser"])
    _store_password(user, password)
    return user


def _check_takes_password(user: User) -> None:
    if reason := why_no_new_password(user):
        raise Refusal(reason)


def _store_password(user: User, password: str) -> None:
    """Sessions and reset links depend on the old password, so they all end here."""
    choose_password(user, password)
    user.save(update_fields=["password"])
