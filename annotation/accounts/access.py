"""Who the visitor is, and what only a site admin may reach."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

from annotation.accounts.models import User

View = Callable[..., HttpResponseBase]


def signed_in_user(request: HttpRequest) -> User:
    """The middleware has already redirected anyone who is signed out."""
    return cast(User, request.user)


def check_site_admin(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("This is for site admins.")


def site_admin_view(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        check_site_admin(signed_in_user(request))
        return view(request, **arguments)

    return checked
