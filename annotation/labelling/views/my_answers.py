"""An annotator's earlier answers, and changing one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.common.search import containing
from annotation.corpus.context import Detail, shown_details, shown_of
from annotation.labelling.actions.drafts import draft_of
from annotation.labelling.actions.leases import locked_workload
from annotation.labelling.actions.marks import withdraw_mark
from annotation.labelling.models import Assignment, Judgment, Queue
from annotation.labelling.queries.own_answers import own_answers, own_marks
from annotation.labelling.queries.queues import WORK_QUEUES
from annotation.labelling.views.sync import card_key
from annotation.labelling.views.work import script_settings, work_context
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Project, Role
from annotation.questions.answer import UNSURE
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.menus import choice_of, chosen_option, option_groups
from annotation.questions.shown import ShownAnswer, shown_answer

PAGE_SIZE = 50


class HistoryFilter(forms.Form):
    text = forms.CharField(label="Words in the text", required=False, max_length=200)
    type = forms.ChoiceField(label="Question", required=False)
    queue = forms.ChoiceField(
        required=False, choices=[("", "All"), *((each, each.label) for each in WORK_QUEUES)]
    )
    value = forms.ChoiceField(label="Answer", required=False)
    # Pages start from an answer and not from a number, which would need a count of them all.
    before = forms.IntegerField(required=False, widget=forms.HiddenInput)

    LOOKUPS = {
        "type": "item__type__key",
        "queue": "queue",
        "value": "value",
        "before": "pk__lt",
    }

    def __init__(self, member: Member, data: dict[str, Any]) -> None:
        types = list(member.project.types.all())
        self.option = chosen_option(types, data.get("value", ""))
        if self.option:
            data = data | {"type": self.option[0].key, "value": choice_of(*self.option)}
        super().__init__(data)
        values = (YES, NO, UNSURE) if any(each.spec.is_binary for each in types) else (UNSURE,)
        menus: dict[str, list[Any]] = {
            "type": [(each.key, each.name) for each in types],
            "value": [*((each, each.title()) for each in values), *option_groups(types)],
        }
        for name, choices in menus.items():
            self.fields[name].choices = [("", "All"), *choices]  # type: ignore[attr-defined]

    def lookups(self) -> list[Q]:
        self.is_valid()
        chosen = self.cleaned_data | ({"value": self.option[1]} if self.option else {})
        return [
            containing("item__proposition__text", value)
            if name == "text"
            else Q((self.LOOKUPS[name], value))
            for name, value in chosen.items()
            if value
        ]


@project_page(Role.ANNOTATOR)
def history(request: HttpRequest, member: Member) -> HttpResponse:
    form = HistoryFilter(member, request.GET.dict())
    answers = list(own_answers(member).filter(*form.lookups())[: PAGE_SIZE + 1])
    context = {
        "form": form,
        "answers": answers[:PAGE_SIZE],
        "rows": [_row(member.project, each) for each in answers[:PAGE_SIZE]],
        "older": answers[PAGE_SIZE - 1].pk if len(answers) > PAGE_SIZE else None,
        "marks": own_marks(member)[:PAGE_SIZE],
        "is_filtered": bool(form.lookups()),
        "settings": script_settings(request, member, "work"),
    }
    return render(request, "labelling/my_answers.html", context)


@project_page(Role.ANNOTATOR)
def revise(request: HttpRequest, member: Member, assignment_id: int) -> HttpResponse:
    assignment = get_object_or_404(member.assignments, pk=assignment_id)
    answer = own_answers(member).filter(item=assignment.item_id).first()
    if answer is None:
        raise Http404("You have no answer on this item.")
    card = _revision_card(answer, assignment)
    context = work_context(
        request, member, Queue(assignment.queue), [answer.item.type], revision=card
    )
    if request.GET:
        context["settings"]["urls"]["history"] += f"?{request.GET.urlencode()}"
    context |= {"earlier": answer, "earlier_name": answer.item.type.spec.name_of(answer.value)}
    return render(request, "labelling/annotate.html", context)


@project_button(Role.ANNOTATOR)
def unmark(request: HttpRequest, member: Member, assignment_id: int) -> HttpResponse:
    with locked_workload(member) as workload:
        withdraw_mark(workload, [assignment_id])
    messages.success(request, "Your mark is undone. Its items are back in your queues.")
    return redirect("work-history", member.project.slug)


def _row(project: Project, answer: Judgment) -> tuple[Judgment, ShownAnswer, list[Detail]]:
    proposition = answer.item.proposition
    shown = shown_answer(answer.item.type.spec, answer.answer, proposition.text)
    return answer, shown, shown_details(project, proposition)


def _revision_card(answer: Judgment, assignment: Assignment) -> dict[str, Any]:
    proposition = answer.item.proposition
    item = {
        "assignment": assignment.pk,
        "type": answer.item.type.key,
        "draft": draft_of(answer.item.type.spec, answer) or {"value": answer.value},
        "replaces": str(answer.pk),
    }
    return {
        "key": card_key(proposition.pk),
        **shown_of(assignment.project, proposition),
        "items": [item],
        # The revision carries all the time that the item has taken.
        "seconds": answer.seconds or 0,
    }
