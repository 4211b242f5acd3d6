"""Creating, activating and deactivating accounts, and the first admin's link."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.accounts.actions.sign_on import Identity, attach
from annotation.accounts.models import User
from annotation.accounts.queries import PASSWORDS_OFF, account_state, find_user, site_admins
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen

FIRST_ADMIN_LINK_LIFE = timedelta(days=7)
MAX_PASSWORD = 500


def create_account(
    username: str, credential: str | Identity, *, is_site_admin: bool = False
) -> User:
    """With a password, or for someone who has signed on, with none."""
    user = User(username=User.normalize_username(username.strip()), is_superuser=is_site_admin)
    taken = Refusal(f"The name “{user.username}” is taken. Choose another.")
    try:
        User._meta.get_field("username").clean(user.username, user)
    except ValidationError:
        raise Refusal("A username is 1 to 150 letters, digits and @ . + - _, no spaces.") from None
    if find_user(user.username):
        raise taken
    if isinstance(credential, Identity):
        user.set_unusable_password()
    else:
        choose_password(user, credential)
    try:
        with transaction.atomic():
            user.save()
            if isinstance(credential, Identity):
                attach(user, credential)
    except IntegrityError:  # two people chose the name at the same moment
        raise taken from None
    return user


def check_passwords_are_on() -> None:
    if not settings.PASSWORDS:
        raise Refusal(PASSWORDS_OFF)


def choose_password(user: User, password: str) -> None:
    """Validate the password and set it, without saving the user."""
    check_passwords_are_on()
    if len(password) > MAX_PASSWORD:
        raise Refusal(f"A password has at most {MAX_PASSWORD} characters.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    user.set_password(password)


def first_admin_token() -> str | None:
    """The secret of the link that makes the first site admin. None once there is one."""
    return None if site_admins().exists() else _first_admin_signer().sign("new")


def check_first_admin_token(token: str) -> None:
    if site_admins().exists():
        raise Refusal("This site already has its first admin. Sign in, or ask them to invite you.")
    try:
        _first_admin_signer().unsign(token, max_age=FIRST_ADMIN_LINK_LIFE)
    except signing.BadSignature:
        raise Refusal("This link is wrong or too old. Start Argumark again for another.") from None


def _first_admin_signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="first-admin", sep=".")


@transaction.atomic
def update_account(user: User, *, is_active: bool, is_site_admin: bool, seen: str = "") -> None:
    """Deactivating keeps a person's labels, and ends their sessions, tokens and invitations."""
    admins = list(site_admins().select_for_update(no_key=True).order_by("id"))
    user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
    check_seen(seen, account_state(user))
    if admins == [user] and not (is_active and is_site_admin):
        raise Refusal(f"{user.username} is the only site admin. Make another one first.")
    if not (is_active and user.is_active):
        _end_access(user)
    user.is_active, user.is_superuser = is_active, is_site_admin
    user.save(update_fields=["is_active", "is_superuser"])


def _end_access(user: User) -> None:
    """Revoke tokens, invitations and sessions, so that reactivating brings none back."""
    user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
    for member in user.memberships.all():
        member.invitations.update(is_revoked=True)
    for session in list(Session.objects.filter(expire_date__gt=timezone.now())):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
