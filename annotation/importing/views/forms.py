"""The preview's form: a choice for each column, label, speaker and question, and the options."""

from typing import Any

from django import forms
from django.forms import BoundField
from django.utils.text import Truncator

from annotation.common.files.json_objects import Json
from annotation.common.files.limits import MAX_NAME_CHARACTERS
from annotation.common.files.sentences import LANGUAGES
from annotation.corpus.formats.columns import KEEP, field_choices, is_repeatable
from annotation.corpus.formats.meanings import target_choices
from annotation.corpus.formats.options import OFFSETS, UNITS
from annotation.corpus.formats.records import Type
from annotation.corpus.readers.table import WHICH_TEXT
from annotation.importing.actions.corpus_uploads import details_of
from annotation.importing.models import Upload
from annotation.importing.queries import types_of
from annotation.importing.views.plans import NamesField, PlanForm
from annotation.importing.views.question_fields import QuestionFields
from annotation.labelling.machines.models import MAX_NAME
from annotation.questions.kinds import spec_of

EARLIER_OFFERED, COLUMNS_OFFERED = 200, 200


class OptionsForm(PlanForm):
    unit = forms.ChoiceField(
        choices=UNITS,
        required=False,
        label="Propositions",
        help_text="A text with labels or links stays whole.",
    )
    language = forms.ChoiceField(required=False, help_text="It decides where sentences end.")
    offsets = forms.ChoiceField(
        choices=OFFSETS,
        required=False,
        label="Unit of span offsets",
        help_text="They differ only after an emoji. Check the spans in the rows below.",
    )
    not_speakers = NamesField(
        label="Not speakers", help_text="Names from the list, one to a line. They stay in the text."
    )
    also_speakers = NamesField(
        label="Speakers who were missed", help_text="One to a line, as the file writes them."
    )
    drop_stage_directions = forms.BooleanField(required=False, label="Drop stage directions")
    without_labels = forms.BooleanField(
        required=False,
        label="Leave the labels out",
        help_text="Import only the propositions, so that your team labels them afresh.",
    )
    machine = forms.CharField(
        required=False,
        max_length=MAX_NAME,
        label="The labels are by this machine",
        help_text="A model's name, such as gpt-4o. Leave it empty for people's labels.",
    )
    only_supported = forms.BooleanField(
        required=False,
        label="Only propositions in a support pair",
        help_text="As Jo et al. (2020) did: each is a premise or a claim of another.",
    )
    empty_is_no = forms.BooleanField(
        required=False,
        label="A row with no label is a no",
        help_text="doccano also writes an empty list for rows that nobody saw.",
    )

    def __init__(self, data: Any, upload: Upload) -> None:
        standing = upload.project.imports.filter(taken_back_at=None).order_by("-id")
        earlier = standing.values_list("id", "file_name")[:EARLIER_OFFERED]
        super().__init__(data, upload, dict(earlier))
        self.preview = preview = details_of(self.preview)
        # With those that it takes over from its earlier version.
        self.chosen = upload.options | preview["choices"]
        self.initial = {**self.initial, **preview["choices"]}
        # Of a very wide table, those that mean something, and the first of the rest.
        plain_last = sorted(preview["columns"], key=lambda each: each["field"] == KEEP)
        shown = {each["name"] for each in plain_last[:COLUMNS_OFFERED]}
        self.more_columns = len(preview["columns"]) - len(shown)
        preview["columns"] = [each for each in preview["columns"] if each["name"] in shown]
        self._fit_options()
        self.types = types_of(upload.project) + [
            Type(each["key"], each["name"], spec_of(each["kind"], each["spec"]))
            for each in preview["questions"]
            if each["is_added"] and "spec" in each
        ]
        choices = field_choices(self.types, bool(upload.options.get("machine")))
        # A whole study brings its own types, which its columns may name.
        for each in preview["columns"]:
            choices.setdefault(each["field"], each["field"])
        self._add("column", preview["columns"], "field", choices)
        self._add("label", preview["label_names"], "target", target_choices(self.types))
        self._add_text_column()
        self._add_speakers()
        self.answers = QuestionFields(self)

    def _fit_options(self) -> None:
        preview, options = self.preview, self.chosen
        is_doccano = any("doccano" in name for name in preview["formats"])
        has_labels = any(row["labels"] for row in preview["rows"]) or preview["label_names"]
        has_labels = has_labels or preview["totals"].get("labels")
        applies = {
            "language": preview["language"],
            "offsets": is_doccano or preview["has_wide_spans"] or preview["rejected_count"],
            "not_speakers": preview["speakers"],
            "also_speakers": preview["speakers"] or "Plain text" in preview["formats"],
            "drop_stage_directions": preview["stage_directions"],
            "without_labels": has_labels and not options.get("machine"),
            "machine": (has_labels or preview["problem"]) and not options.get("without_labels"),
            "only_supported": "Argument map" in preview["formats"],
            "empty_is_no": is_doccano,
        }
        directions = ", ".join(each["name"] for each in preview["stage_directions"])
        self.fields["drop_stage_directions"].help_text = Truncator(directions).chars(300)
        found = "" if options.get("language") else LANGUAGES.get(preview["language"])
        guess = {"": f"Found: {found}" if found else "Recognise it"}
        self.fields["language"].choices = guess | LANGUAGES  # type: ignore[attr-defined]
        for name, is_needed in applies.items():
            if not is_needed and options.get(name) in (None, False, "", "code-points"):
                del self.fields[name]

    def _add(self, kind: str, found: list[Any], key: str, choices: dict[str, str]) -> None:
        for number, each in enumerate(found):
            self.fields[f"{kind}_{number}"] = forms.ChoiceField(
                choices=choices, initial=each[key], required=False, label=each["name"]
            )

    def _add_text_column(self) -> None:
        if WHICH_TEXT in self.preview["problem"]:
            self.fields["text_column"] = forms.ChoiceField(
                label="Which column holds the text?",
                choices={"": "Choose one"}
                | {each["name"]: each["name"][:60] for each in self.preview["columns"]},
                required=False,
            )

    def _add_speakers(self) -> None:
        chosen = self.chosen.get("speakers", {})
        for number, each in enumerate(self.preview["speakers"]):
            name = each["name"]
            self.fields[f"speaker_{number}"] = forms.CharField(
                required=False,
                initial=chosen.get(name) or name,
                max_length=MAX_NAME_CHARACTERS,
                widget=forms.TextInput({"list": "speaker-names", "dir": "auto"}),
            )
            self.fields[f"leave_out_{number}"] = forms.BooleanField(
                required=False,
                initial=chosen.get(name) == "",
                widget=forms.CheckboxInput({"aria-label": f"Leave out {name}"}),
            )

    def _rows(self, kind: str, key: str) -> list[tuple[BoundField, Any]]:
        return [(self[f"{kind}_{n}"], each) for n, each in enumerate(self.preview[key])]

    def column_rows(self) -> list[tuple[BoundField, Any]]:
        return self._rows("column", "columns")

    def label_rows(self) -> list[tuple[BoundField, Any]]:
        return self._rows("label", "label_names")

    def speaker_rows(self) -> list[tuple[BoundField, BoundField, Any]]:
        rows = enumerate(self._rows("speaker", "speakers"))
        return [(name, self[f"leave_out_{n}"], each) for n, (name, each) in rows]

    def speaker_names(self) -> list[str]:
        return sorted({name.initial for name, _, _ in self.speaker_rows()})

    def options(self) -> Json:
        """Only what the person changed is fixed, so that the other columns can give way to it."""
        options = super().options()
        columns, labels = self._changes(self.column_rows()), self._changes(self.label_rows())
        columns = {name: field for name, field in columns.items() if field}
        if text_column := self.cleaned_data.get("text_column"):
            columns[text_column] = "text"
        taken = {field for field in columns.values() if not is_repeatable(field)}
        kept = {name: field for name, field in options["columns"].items() if field not in taken}
        options |= {"columns": kept | columns, "labels": options["labels"] | labels}
        options = self.answers.options(options, is_mapped=bool(columns or labels))
        for name, left_out, each in self.speaker_rows():
            if self.is_changed(name.name) or self.is_changed(left_out.name):
                new = "" if left_out.data else self.cleaned_data[name.name] or each["name"]
                options["speakers"] = options["speakers"] | {each["name"]: new}
        return options

    def _changes(self, rows: list[tuple[BoundField, Any]]) -> dict[str, str]:
        return {
            each["name"]: self.cleaned_data[field.name]
            for field, each in rows
            if self.is_changed(field.name)
        }
