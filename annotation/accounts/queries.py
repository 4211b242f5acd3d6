from collections.abc import Iterable

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db.models import QuerySet

from annotation.accounts.environment import SignOn
from annotation.accounts.models import User
from annotation.common.errors import Refusal
from annotation.common.seen import State

PASSWORDS_OFF = "Passwords are off on this site. Everyone signs in by single sign-on."


def find_user(username: str) -> User | None:
    """Usernames are matched without regard to case."""
    username = User.normalize_username(username.strip())
    if not username.isprintable():
        return None
    return User.objects.filter(username__iexact=username).order_by("id").first()


def site_admins() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True)


def account_state(user: User) -> State:
    return {
        f"the account of {user.username}": "active" if user.is_active else "deactivated",
        f"whether {user.username} is a site admin": user.is_superuser,
    }


def site_sign_on() -> SignOn:
    if not settings.SIGN_ON:
        raise Refusal("This site has no single sign-on. The deployment guide says how to add it.")
    return settings.SIGN_ON


def connection_of(user: User) -> SocialAccount | None:
    """The person's sign-on at the provider that the site has now."""
    return SocialAccount.objects.filter(user=user, provider=site_sign_on().issuer).first()


def has_password(user: User) -> bool:
    """Not so for an account that was made by signing on, or for a study's participant."""
    return bool(user.password) and user.has_usable_password()


def uses_password(user: User) -> bool:
    return settings.PASSWORDS and has_password(user)


def why_no_new_password(user: User) -> str | None:
    """Why nobody else may set this account's password: it would be a way round the provider."""
    if not settings.PASSWORDS:
        return PASSWORDS_OFF
    if user.socialaccount_set.exists():  # type: ignore[attr-defined]
        return f"{user.username} uses single sign-on, so nobody can give them a password."
    if not has_password(user):
        return f"{user.username} has no password, and cannot be given one."
    return None


def resettable(users: Iterable[User]) -> set[User]:
    return {each for each in users if each.is_active and not why_no_new_password(each)}


def can_a_site_admin_sign_in() -> bool:
    return any(
        uses_password(each) or (settings.SIGN_ON and connection_of(each)) for each in site_admins()
    )


def may_reset_password(issuer: User, user: User) -> bool:
    """A reset link gives access, so its issuer must be an admin of all the user's projects."""
    if not issuer.is_active or not user.is_active or issuer == user:
        return False
    if issuer.is_superuser:
        return True
    runs = {member.project_id for member in issuer.memberships.all() if member.is_admin}
    reaches = {member.project_id for member in user.memberships.all() if member.roles}
    return not user.is_superuser and bool(reaches) and reaches <= runs
