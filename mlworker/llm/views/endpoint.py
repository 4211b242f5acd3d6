"""The site admin's page for the LLM."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from annotation.accounts.access import site_admin_view
from annotation.common.pages.forms import SeenForm, posted, refusals_on
from mlworker.llm.actions.endpoint import remove_endpoint, set_endpoint
from mlworker.llm.actions.trying import try_endpoint
from mlworker.llm.models import Consent, Endpoint
from mlworker.llm.queries.access import LIMITS, endpoint_state, lacks_key, site_endpoint


def _number(name: str, label: str, help_text: str) -> forms.IntegerField:
    least, most = LIMITS[name]
    return forms.IntegerField(label=label, help_text=help_text, min_value=least, max_value=most)


class EndpointForm(SeenForm):
    address = forms.CharField(
        help_text="Of any OpenAI-compatible server, such as http://127.0.0.1:8080/v1."
    )
    model = forms.CharField(help_text="Its name on that server.")
    key = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="It is never shown again. A local server may need none.",
    )
    drop_key = forms.BooleanField(label="Remove the stored key", required=False)
    side_by_side = _number("side_by_side", "Requests side by side", "In each job.")
    requests_per_minute = _number("requests_per_minute", "Requests a minute", "0 is no limit.")
    timeout_seconds = _number("timeout_seconds", "Seconds to wait", "For each reply.")
    reply_tokens = _number("reply_tokens", "Tokens a reply", "A model that thinks needs thousands.")

    def __init__(self, data: Any, endpoint: Endpoint | None) -> None:
        shown = endpoint or Endpoint()
        initial = {name: getattr(shown, name) for name in ("address", "model", *LIMITS)}
        super().__init__(data, initial=initial, state=endpoint_state(endpoint))
        if shown.has_key:
            kept = "A key is stored. Leave this empty to keep it. Another address never gets it."
            self.fields["key"].help_text = kept
        else:
            del self.fields["drop_key"]


@require_http_methods(["GET", "POST"])
@site_admin_view
def endpoint_page(request: HttpRequest) -> HttpResponse:
    endpoint = site_endpoint()
    form = EndpointForm(posted(request), endpoint)
    if form.is_valid():
        with refusals_on(form):
            values = dict(form.cleaned_data)
            is_dropped = values.pop("drop_key", False)
            values["key"] = values["key"] or ("" if is_dropped else None)
            saved = set_endpoint(**values)
            messages.success(request, f"Saved, {'with a' if saved.has_key else 'with no'} key.")
            return redirect("site-llm")
    consents = Consent.objects.filter(ended_at=None, project__deleted_at=None)
    context = {
        "form": form,
        "numbers": [form[name] for name in LIMITS],
        "endpoint": endpoint,
        "state": endpoint_state(endpoint),
        "lacks_key": endpoint and lacks_key(endpoint),
        "consents": consents.select_related("project", "given_by"),
    }
    return render(request, "mlworker/llm/endpoint.html", context)


@require_POST
@site_admin_view
def try_it(request: HttpRequest) -> HttpResponse:
    messages.success(request, try_endpoint())
    return redirect("site-llm")


@require_POST
@site_admin_view
def remove(request: HttpRequest) -> HttpResponse:
    remove_endpoint(seen=request.POST.get("seen", ""))
    messages.success(request, "The endpoint and its key are removed. Nothing more is sent.")
    return redirect("site-llm")
