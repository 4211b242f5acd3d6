"""The forms of the Machine pages."""

from typing import Any

from django import forms
from django.utils.html import format_html

from annotation.common.pages.forms import PercentField, SeenForm
from annotation.labelling.machines.queries import shown_machines
from annotation.labelling.scores.models import Ensemble
from annotation.labelling.scores.thresholds import STEPS, step_of
from annotation.projects.models import Member
from annotation.study.settings.actions import LIMITS
from annotation.study.splits.actions import MAX_SEED
from mlworker.actions.training import MAX_MODEL_NAME, may_name_models
from mlworker.engine import PRESETS
from mlworker.queries.reports import KChoice
from mlworker.queries.stand_ins import written_examples

TARGETS = ("recall_target", "audit_share")


class TrainForm(SeenForm):
    model = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial="default",
        required=False,
        choices=[
            (name, format_html("<strong>{}</strong> <small>{}</small>", name, recipe.summary))
            for name, recipe in PRESETS.items()
        ],
    )
    other = forms.CharField(
        label="Or another model",
        required=False,
        max_length=MAX_MODEL_NAME,
        help_text="A name on the Hugging Face hub, or a folder on the server. It replaces the "
        "choice above. For a corpus that is not in English, name a multilingual encoder.",
    )
    seed = forms.IntegerField(
        initial=0,
        min_value=0,
        max_value=MAX_SEED,
        help_text="The same seed and labels give the same model.",
    )
    machine = forms.ChoiceField(
        label="Also learn from a machine's labels",
        required=False,
        help_text="They stand in where people have given none, and never decide k or a figure.",
    )
    written = forms.BooleanField(label="Also learn from the LLM's written examples", required=False)
    curve_only = forms.BooleanField(
        label="Only add a point to the learning curve",
        required=False,
        help_text="Leaves eval and heldout unscored, which saves time on a large corpus.",
    )

    def __init__(self, member: Member, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if not may_name_models(member):
            del self.fields["other"]
        names = {each.name: each.name for each in shown_machines(member.project)}
        self.fields["machine"].choices = {"": "None", **names}  # type: ignore[attr-defined]
        has_examples = written_examples(member.project).exists()
        for name, is_offered in (("machine", names), ("written", has_examples)):
            # What a stale page asks for is refused, not dropped.
            if not (is_offered or self.data.get(name)):
                del self.fields[name]

    def clean(self) -> None:
        """A chosen preset wins over a name that was only carried over from the last run."""
        preset, other = self.cleaned_data.get("model"), self.cleaned_data.get("other")
        is_typed = other and other != self.initial.get("other")
        self.cleaned_data["model"] = other if is_typed else preset or other
        if not (self.cleaned_data["model"] or self.errors):
            self.add_error("model", "Choose a model.")


def _percent_field(setting: str, label: str) -> PercentField:
    least, most = LIMITS[setting]
    return PercentField(
        required=False, label=label, min_value=least * 100, max_value=round(most * 100, 6)
    )


class TargetForm(SeenForm):
    """Sent with each button of the run's page. A field that is left empty keeps its setting."""

    recall_target = _percent_field("recall_target", "Recall target, %")
    audit_share = _percent_field("audit_share", "Audit share, %")

    @property
    def targets(self) -> dict[str, float]:
        """Those that are valid."""
        typed = {name: self.cleaned_data.get(name) for name in TARGETS}
        return {name: value for name, value in typed.items() if value is not None}


class ChoiceForm(forms.Form):
    """One type's controls, prefixed with its key. The slider's value is an index into STEPS."""

    step = forms.IntegerField(
        label="Threshold k",
        min_value=0,
        max_value=len(STEPS) - 1,
        widget=forms.NumberInput({"type": "range"}),
    )
    ensemble = forms.ChoiceField(
        label="Of the folds, take the", choices=Ensemble.choices, widget=forms.RadioSelect
    )
    curve = forms.ChoiceField(
        label="Draw the curve on",
        choices=[("dev", "Dev"), ("eval", "Eval")],
        widget=forms.RadioSelect,
        required=False,
    )

    @classmethod
    def showing(cls, choice: KChoice) -> "ChoiceForm":
        initial = {"step": step_of(choice.k), "ensemble": choice.ensemble, "curve": "dev"}
        return cls(initial=initial, prefix=choice.type)

    @property
    def choice(self) -> KChoice:
        chosen = self.cleaned_data
        return KChoice(self.prefix or "", STEPS[chosen["step"]], chosen["ensemble"])
