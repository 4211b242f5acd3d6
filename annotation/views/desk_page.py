"""What every page with an outbox hands its template and its scripts."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.shortcuts import resolve_url
from django.urls import reverse

from annotation.models import Member, PropositionType
from annotation.queries.guidelines import guideline_html
from annotation.views.desk_messages import owner_of


def script_settings(
    request: HttpRequest, member: Member, outbox: str, urls: Mapping[str, str] = {}, **more: Any
) -> dict[str, Any]:
    """`outbox` is "work" or "adjudicate", which is also how their routes' names begin."""
    # Sets the cookie that the scripts read.
    get_token(request)
    slug = member.project.slug
    return {
        "owner": owner_of(member),
        "outbox": outbox,
        "csrf_cookie": settings.CSRF_COOKIE_NAME,
        "urls": {
            "sync": reverse(f"{outbox}-sync", args=[slug]),
            "context": reverse(f"{outbox}-context", args=[slug]),
            "sign_in": resolve_url(settings.LOGIN_URL),
            **urls,
        },
        **more,
    }


def guidelines_of(types: Sequence[PropositionType]) -> list[dict[str, Any]]:
    return [{"type": each, "html": guideline_html(each)} for each in types]
