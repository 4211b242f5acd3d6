"""The adjudicator's page, and the request that saves decisions and loads more disputes."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_GET, require_POST

from annotation.access import project_view
from annotation.actions.adjudications import Decision, adjudicate
from annotation.errors import Refusal
from annotation.models import Dispute, Member, Role, Split
from annotation.queries.context import context_of
from annotation.queries.disputes import DisputeFilter, Order, disputes, own_disputes
from annotation.queries.projects import active_types
from annotation.views import desk_messages as messages
from annotation.views.desk_page import guidelines_of, script_settings
from annotation.views.dispute_cards import dispute_cards

DISPUTES_IN_HAND = 20


class DisputeForm(forms.Form):
    decided = forms.TypedChoiceField(
        label="Show", required=False, coerce=bool, choices=[("", "Open"), ("1", "Decided by me")]
    )
    type = forms.ChoiceField(required=False)
    split = forms.ChoiceField(required=False, choices=[("", "All"), *Split.choices])
    cause = forms.ChoiceField(required=False, choices=[("", "All"), *Dispute.choices])
    order = forms.ChoiceField(required=False, choices=Order.choices)
    hide_names = forms.BooleanField(required=False)
    item = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, member: Member, data: Any) -> None:
        super().__init__(data)
        self.types = active_types(member.project)
        choices = [("", "All"), *((each.key, each.name) for each in self.types)]
        self.fields["type"].choices = choices  # type: ignore[attr-defined]

    def wanted(self) -> DisputeFilter:
        if not self.is_valid():
            raise Refusal(f"This filter has no such value: {', '.join(self.errors)}.")
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        chosen.pop("hide_names", None)
        return DisputeFilter(**chosen)


@require_GET
@project_view(Role.ADJUDICATOR)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    form = DisputeForm(member, request.GET)
    wanted = form.wanted()
    offers_decided = wanted.decided or wanted.item is not None
    context = {
        "form": form,
        "wanted": wanted,
        "is_filtered": any((offers_decided, wanted.type, wanted.split, wanted.cause)),
        "has_spans": any(each.has_spans for each in form.types),
        "guidelines": guidelines_of(form.types),
        "settings": script_settings(
            request, member, "adjudicate", filters=request.GET.dict(), offers_decided=offers_decided
        ),
    }
    return render(request, "desk/adjudicate.html", context)


@require_POST
@project_view(Role.ADJUDICATOR)
def sync(request: HttpRequest, member: Member) -> JsonResponse:
    envelope = messages.open_envelope(request, member)
    wanted = envelope["next"] and messages.read(messages.NextDisputes, envelope["next"])
    handlers = {"decision": (messages.DecisionEntry, _decide)}
    refused = messages.deliver(envelope["entries"], handlers, member)
    return JsonResponse({"refused": refused, **(_next(member, **wanted) if wanted else {})})


@require_GET
@project_view(Role.ADJUDICATOR)
def context(request: HttpRequest, member: Member) -> HttpResponse:
    item_id = DisputeForm(member, request.GET).wanted().item
    item = get_object_or_404(member.project.items, pk=item_id)
    return render(request, "desk/context.html", {"context": context_of(item.proposition)})


def _decide(member: Member, item: int, **decision: Any) -> None:
    adjudicate(member, item, Decision(**decision))


def _next(member: Member, filters: dict[str, str], passed: list[int]) -> dict[str, Any]:
    form = DisputeForm(member, filters)
    items = disputes(member, form.wanted()).exclude(pk__in=passed)
    # Sorting has to read them all, so counting them here saves a second pass.
    ids = list(items.values_list("pk", flat=True))
    return {
        "cards": dispute_cards(ids[:DISPUTES_IN_HAND], form.cleaned_data["hide_names"]),
        "left": len(ids),
        "own": 0 if ids else own_disputes(member, form.wanted()),
    }
