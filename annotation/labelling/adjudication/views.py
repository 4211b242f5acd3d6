"""The adjudicator's page, and the request that saves decisions and loads more disputes."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render

from annotation.common.errors import Refusal
from annotation.common.pages.figures import duration
from annotation.corpus.context import context_of, shown_of
from annotation.corpus.models import Split
from annotation.labelling.actions.leases import locked_workload
from annotation.labelling.adjudication.actions import claim_disputes
from annotation.labelling.adjudication.advice import advice_on
from annotation.labelling.adjudication.models import DisputeLease
from annotation.labelling.adjudication.queries import (
    DisputeFilter,
    Order,
    disputes,
    newest_judgments,
    own_disputes,
)
from annotation.labelling.machines.models import MachineAnswer
from annotation.labelling.models import Adjudication, Dispute, Item, Judgment, Origin
from annotation.labelling.outcome import MACHINE_SAYS_YES_FROM, standing
from annotation.labelling.queries.marks import to_rule_on
from annotation.labelling.scores.models import Prediction
from annotation.labelling.views import messages
from annotation.labelling.views.sync import deliver
from annotation.labelling.views.work import guidelines_of, guidelines_url, script_settings
from annotation.labelling.votes.queries import needs_a_vote
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Project, Role
from annotation.questions.for_scripts import for_scripts
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.queries import active_types

DISPUTES_HELD = 20
Card = dict[str, Any]


class DisputeForm(forms.Form):
    decided = forms.TypedChoiceField(
        label="Show", required=False, coerce=bool, choices=[("", "Open"), ("1", "Decided by me")]
    )
    type = forms.ChoiceField(label="Question", required=False)
    split = forms.ChoiceField(required=False, choices=[("", "All"), *Split.choices])
    cause = forms.ChoiceField(
        required=False,
        choices=[("", "All"), *Dispute.choices, (Origin.VOTED.value, Origin.VOTED.label)],
    )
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


@project_page(Role.ADJUDICATOR)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    form = DisputeForm(member, request.GET)
    wanted = form.wanted()
    context = {
        "form": form,
        "wanted": wanted,
        "needs_a_vote": not wanted.looks_back and needs_a_vote(member.project),
        "is_filtered": any((wanted.looks_back, wanted.type, wanted.split, wanted.cause)),
        "has_spans": any(each.spec.span_labels for each in form.types),
        "guidelines": guidelines_of(form.types, member),
        "settings": script_settings(
            request,
            member,
            "adjudicate",
            {"guidelines": guidelines_url(member, form.types)},
            filters=request.GET.dict(),
            looks_back=wanted.looks_back,
        ),
    }
    return render(request, "labelling/adjudication/adjudicate.html", context)


@project_button(Role.ADJUDICATOR)
def sync(request: HttpRequest, member: Member) -> JsonResponse:
    envelope = messages.open_envelope(request, member)
    wanted = envelope["next"] and messages.read(messages.NextDisputes, envelope["next"])
    with locked_workload(member) as workload:
        refused = deliver(workload, envelope["entries"])
    return JsonResponse({"refused": refused, **(_next(member, **wanted) if wanted else {})})


@project_page(Role.ADJUDICATOR)
def context(request: HttpRequest, member: Member) -> HttpResponse:
    item_id = DisputeForm(member, request.GET).wanted().item
    item = get_object_or_404(Item.stored, pk=item_id, project=member.project)
    around = context_of(member.project, item.proposition)
    return render(request, "labelling/context.html", {"context": around})


def _next(
    member: Member, filters: dict[str, str], passed: list[int], holding: list[int]
) -> dict[str, Any]:
    form = DisputeForm(member, filters)
    wanted = form.wanted()
    items = disputes(member, wanted).exclude(pk__in=passed)
    reply: dict[str, Any] = {}
    if holding:
        still_wanted = set(items.filter(pk__in=holding).values_list("pk", flat=True))
        offered = [pk for pk in holding if pk in still_wanted]
    else:
        # Sorting has to read them all, so counting them here saves a second pass.
        offered = list(items.values_list("pk", flat=True))
        reply["left"], reply["marked"] = len(offered), to_rule_on(member).count()
    ids = offered[:DISPUTES_HELD]
    if not wanted.looks_back:
        ids = claim_disputes(member, offered, DISPUTES_HELD)
    return reply | {
        "cards": dispute_cards(member, ids, form.cleaned_data["hide_names"]),
        "own": 0 if offered else own_disputes(member, wanted),
        "held_by_others": 0 if ids else len(offered),
        "types": [for_scripts(each) for each in form.types],
        "guideline_versions": {each.key: each.guideline_version for each in form.types},
    }


def dispute_cards(member: Member, item_ids: Sequence[int], hide_names: bool) -> list[Card]:
    items = (
        Item.objects.select_related("proposition", "type")
        .prefetch_related("judgments__member", "adjudications__member", "predictions")
        .in_bulk(item_ids)
    )
    leases = DisputeLease.objects.filter(item__in=item_ids, member=member)
    drafts = dict(leases.values_list("item_id", "draft"))
    advice, newest = advice_on(list(items.values())), newest_judgments(item_ids)
    return [
        _card(member.project, items[pk], hide_names)
        | {"last_judgment_id": newest[pk]}
        | {"draft": drafts.get(pk), "advice": [_advice(each) for each in advice[pk]]}
        for pk in item_ids
        if pk in items
    ]


def _card(project: Project, item: Item, hide_names: bool) -> Card:
    history = sorted(item.judgments.all(), key=lambda each: each.pk)
    answers = standing(history, item.min_guideline_version)
    if hide_names:
        # The order in which people answered would tell them apart as well as their names.
        answers.sort(key=lambda each: (each.value, str(each.spans)), reverse=True)
    cause = item.get_dispute_display() or f"Final: {item.option_name} · {item.get_origin_display()}"
    return {
        "key": f"item-{item.pk}",
        "item": item.pk,
        **shown_of(project, item.proposition),
        "type": for_scripts(item.type),
        "cause": cause,
        "answers": [
            _answer(each, f"Annotator {number}" if hide_names else None)
            for number, each in enumerate(answers, 1)
        ],
        "machine": _machine(item),
        "decision": _decision(item) if item.origin == Origin.ADJUDICATED else None,
    }


def _answer(judgment: Judgment, alias: str | None) -> Card:
    details = [
        f"{judgment.get_queue_display()} queue",
        duration(judgment.seconds) if judgment.seconds is not None else "",
        f"guideline version {judgment.guideline_version}",
        "spans proposed by the machine" if judgment.spans_proposed else "",
    ]
    return {
        **judgment.answer.fields(),
        "name": (alias or judgment.member.name) if judgment.member else "Imported label",
        "note": judgment.note,
        "is_raised": judgment.is_raised,
        "detail": " · ".join(filter(None, details)),
    }


def _machine(item: Item) -> Card | None:
    spec = item.type.spec
    if item.probability is None or not (spec.is_binary or item.machine_option):
        return None
    of_its_run = (each for each in item.predictions.all() if each.run_id == item.run_id)
    prediction = next(of_its_run, Prediction())
    return {
        "value": item.machine_option or (YES if item.probability >= MACHINE_SAYS_YES_FROM else NO),
        "probability": item.probability if spec.default else None,
        "confidence": item.confidence,
        "evidence": prediction.evidence or [],
        "spans": prediction.spans or [],
    }


def _advice(said: MachineAnswer) -> Card:
    return {
        **said.answer.fields(),
        "name": said.machine.name,
        "reason": said.reason,
        "probability": said.probability,
        "is_stated": said.probability_from == "stated",
        "guideline_version": said.guideline_version,
    }


def _decision(item: Item) -> Card:
    latest: Adjudication = max(item.adjudications.all(), key=lambda each: each.pk)
    return {
        "id": str(latest.pk),
        "name": f"Decided by {latest.member.name}",
        "answer": {**latest.answer.fields(), "reason": latest.reason},
    }
