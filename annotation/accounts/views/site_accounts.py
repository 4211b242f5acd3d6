"""The site admin's list of accounts."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotation.accounts.access import site_admin_view
from annotation.accounts.actions.accounts import update_account
from annotation.accounts.models import User
from annotation.accounts.queries import account_state, resettable
from annotation.accounts.views.links import render_with_link, show_reset_link
from annotation.common.seen import Stale


@never_cache
@require_GET
@site_admin_view
def site_accounts(request: HttpRequest) -> HttpResponse:
    return _accounts_page(request)


def _accounts_page(request: HttpRequest, refused: User | None = None) -> HttpResponse:
    """The row of `refused` keeps what was ticked."""
    users = User.objects.prefetch_related("memberships__project", "socialaccount_set").order_by(
        "-is_active", "username"
    )
    rows = []
    for user in users:
        stored = {"is_active": user.is_active, "is_site_admin": user.is_superuser}
        rows.append((user, _ticked(request) if user == refused else stored, account_state(user)))
    return render_with_link(
        request, "accounts/accounts.html", {"accounts": rows, "resettable": resettable(users)}
    )


def _ticked(request: HttpRequest) -> dict[str, bool]:
    return {"is_active": "active" in request.POST, "is_site_admin": "site_admin" in request.POST}


@require_http_methods(["GET", "POST"])
@site_admin_view
def change_account(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    if request.method == "GET":
        return redirect("accounts")
    try:
        update_account(user, seen=request.POST.get("seen", ""), **_ticked(request))
    except Stale as refusal:
        messages.error(request, str(refusal))
        return _accounts_page(request, refused=user)
    messages.success(request, f"The account of {user.username} is changed.")
    return redirect("projects" if user == request.user else "accounts")


@require_POST
@site_admin_view
def reset_account(request: HttpRequest, user_id: int) -> HttpResponse:
    return show_reset_link(request, reverse("accounts"), get_object_or_404(User, pk=user_id))
