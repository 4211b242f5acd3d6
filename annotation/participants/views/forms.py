"""The admin's form for a study link."""

from typing import Any

from django import forms
from django.http import QueryDict

from annotation.common.pages.forms import SeenForm
from annotation.participants.actions.links import LIMITS, LONGEST
from annotation.participants.models import Platform, StudyLink
from annotation.participants.queries.links import CHANGEABLE, link_state
from annotation.study.splits.actions import MAX_OVERLAP

RARE = (
    *("pass_mark", "screened_out_code", "no_consent_code", "id_parameter", "return_url"),
    "starts_per_minute",
)


def _number(name: str, label: str, help_text: str, **options: Any) -> forms.IntegerField:
    least, most = LIMITS[name]
    return forms.IntegerField(
        label=label, help_text=help_text, min_value=least, max_value=most, **options
    )


def _optional(label: str, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False)


class LinkForm(SeenForm):
    name = forms.CharField(max_length=LONGEST["name"], help_text="Participants see it.")
    platform = forms.ChoiceField(label="Participants come from", choices=Platform.choices)
    places = _number("places", "Places", "How many people may finish.", initial=30)
    quota = _number("quota", "Texts for each", "Checks included.", initial=40)
    answers_per_item = forms.IntegerField(
        label="Answers for each item",
        min_value=1,
        max_value=MAX_OVERLAP,
        help_text="The project's overlap, so it also holds for your team's open items.",
    )
    questions = _number(
        "questions", "Questions to qualify", "From the known answers. 0 for none.", required=False
    )
    completion_code = _optional(
        "Completion code", "Blank: one is made for Prolific, and elsewhere one for each person."
    )
    consent = forms.CharField(
        label="Consent text",
        widget=forms.Textarea({"rows": 7, "dir": "auto"}),
        help_text="In Markdown. Say who you are, what you store and publish, and how to withdraw.",
    )
    pass_mark = _number("questions", "Right answers to qualify", "Blank: 80%.", required=False)
    screened_out_code = _optional("Code for not qualifying")
    no_consent_code = _optional("Code for not agreeing")
    id_parameter = _optional(
        "Parameter that holds the id",
        "Outside Prolific. Blank: id. Without it, people type theirs.",
    )
    return_url = _optional(
        "Return address", "Outside Prolific. {code} and {id} in it are filled in."
    )
    starts_per_minute = _number(
        "starts_per_minute", "Most starts in a minute", "Blank: all places.", required=False
    )

    def __init__(self, data: QueryDict | None, link: StudyLink | None, **initial: Any) -> None:
        """With a link, only what can be changed."""
        if link:
            initial = {name: getattr(link, name) for name in CHANGEABLE}
        super().__init__(data, initial=initial, state=link_state(link) if link else {})
        if link:
            kept = {*CHANGEABLE, "seen"} - ({"return_url"} if link.is_prolific else set())
            self.fields = {name: field for name, field in self.fields.items() if name in kept}
        else:
            del self.fields["seen"]

    @property
    def usual(self) -> list[forms.BoundField]:
        return [each for each in self.visible_fields() if each.name not in (*RARE, "consent")]

    @property
    def rare(self) -> list[forms.BoundField]:
        return [each for each in self.visible_fields() if each.name in RARE]
