"""The forms that enter and correct a debate."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django import forms
from django.urls import reverse

from annotation.common.pages.forms import SeenForm
from annotation.projects.models import Project
from skill.debates.actions.debates import DebateDetails
from skill.debates.queries.debates import roles_of
from skill.debates.queries.rooms import JudgeDetails, SideDetails, SpeakerDetails
from skill.formats.cells import NAMES


def suggest_debaters(form: forms.Form, project: Project, *fields: str) -> None:
    """Fill the page's list of names as the person types."""
    for name in fields:
        form.fields[name].widget.attrs |= {
            "dir": "auto",
            "list": "debater-names",
            "autocomplete": "off",
            "hx-get": reverse("skill-names", args=[project.slug]),
            "hx-trigger": "input changed delay:150ms",
            "hx-target": "#debater-names",
        }


class DebateForm(forms.Form):
    instigator = forms.CharField(help_text="Speaks first: Aff, in tournament terms.")
    contender = forms.CharField(
        help_text="A new name becomes a new debater. For a team, join its people with “&”."
    )
    winner = forms.CharField(
        required=False, help_text="A name, a side or “tie”. If empty, the higher score wins."
    )
    date = forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text="Without one, a new debate comes after all the others.",
    )
    instigator_score = forms.FloatField(label="Instigator’s score", required=False)
    contender_score = forms.FloatField(label="Contender’s score", required=False)
    event = forms.CharField(required=False)
    round = forms.CharField(required=False)
    category = forms.CharField(required=False)
    topic = forms.CharField(required=False)
    is_forfeit = forms.BooleanField(label="Forfeited, so leave it unrated", required=False)


class SpeechesForm(forms.Form):
    first = forms.CharField(label="What the instigator said", required=False, widget=forms.Textarea)
    second = forms.CharField(label="What the contender said", required=False, widget=forms.Textarea)


class CorrectionForm(SeenForm, DebateForm):
    """With a field for each speaker and judge, and a spare one to add another."""

    def __init__(self, *arguments: Any, stored: DebateDetails, **options: Any) -> None:
        super().__init__(*arguments, initial=asdict(stored), **options)
        self.stored, self.groups = stored, dict[str, list[str]]()
        roles = roles_of(len(stored.sides))
        if is_room := len(stored.sides) > 2:
            for name in ("winner", "instigator_score", "contender_score"):
                del self.fields[name]
        for at, (role, side) in enumerate(zip(roles, stored.sides, strict=False)):
            self._add_side(at, role, side, is_room)
        votes = {"": "No vote"} | {str(at): role for at, role in enumerate(roles)}
        judges = [*stored.judges, JudgeDetails("")] if stored.sides or stored.judges else []
        for at, judge in enumerate(judges):
            self._add("Judges", f"judge_{at}", forms.CharField(), f"Judge {at + 1}", judge.name)
            vote = forms.TypedChoiceField(choices=votes, coerce=int, empty_value=None)
            self._add("Judges", f"vote_{at}", vote, f"Vote of judge {at + 1}", judge.vote)

    def _add_side(self, at: int, role: str, side: SideDetails, is_room: bool) -> None:
        if at < 2:
            self.groups[role] = [NAMES[at]]
            self.fields[NAMES[at]].help_text = ""
            self.fields[NAMES[at]].label = "Name of the side"
        else:
            self._add(role, f"side_{at}", forms.CharField(), "Name of the side", side.name)
        if is_room and side.advances is not None:
            self._add(role, f"advances_{at}", forms.BooleanField(), "Advances", side.advances)
        elif is_room:
            self._add(role, f"rank_{at}", forms.IntegerField(), "Rank", side.rank)
        for n, each in enumerate([*side.speakers, SpeakerDetails("")]):
            self._add(role, f"person_{at}_{n}", forms.CharField(), f"Speaker {n + 1}", each.person)
            label = f"Points of speaker {n + 1}"
            self._add(role, f"points_{at}_{n}", forms.FloatField(), label, each.points)

    def _add(self, group: str, name: str, field: forms.Field, label: str, initial: Any) -> None:
        field.label, field.required, field.initial = label, False, initial
        self.fields[name] = field
        self.groups.setdefault(group, []).append(name)

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        grouped = {name for names in self.groups.values() for name in names}
        yield "", [field for field in self.visible_fields() if field.name not in grouped]
        for group, names in self.groups.items():
            yield group, [self[name] for name in names]

    def details(self) -> DebateDetails:
        data, stored = self.cleaned_data, self.stored
        sides = [
            SideDetails(
                data.get(f"side_{at}", side.name),
                [
                    SpeakerDetails(data[f"person_{at}_{n}"], data[f"points_{at}_{n}"])
                    for n in range(len(side.speakers) + 1)
                ],
                data.get(f"rank_{at}", side.rank),
                data.get(f"advances_{at}", side.advances),
            )
            for at, side in enumerate(stored.sides)
        ]
        judges = [
            JudgeDetails(data[f"judge_{at}"], data[f"vote_{at}"])
            for at in range(len(self.groups.get("Judges", ())) // 2)
        ]
        plain = {name: data[name] for name in DebateForm.base_fields if name in data}
        return DebateDetails(**plain, sides=sides, judges=judges)
