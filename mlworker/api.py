from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import DataSerializer, Seen, SeenSerializer, Whole, serializer_for
from annotation.common.seen import fingerprint
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.labelling.audits.queries import AuditStanding
from annotation.labelling.queries.heldout import Heldout, heldout_by_type
from annotation.labelling.scores import queries as machine
from annotation.labelling.scores import thresholds
from annotation.labelling.scores.models import Ensemble, ModelRun, Routing
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.quality.queries.audit import AuditReport, audit_reports
from annotation.questions.fields import TypeKey
from annotation.study.settings.actions import LIMITS
from annotation.study.splits.actions import MAX_SEED
from mlworker.actions import (
    finishing,
    measuring,
    routing,
    runs,
    scoring,
    taking_back,
    training,
)
from mlworker.queries.examples import training_state
from mlworker.queries.finishing import FinishOutlook, finish_outlooks
from mlworker.queries.learning import LearningCurve, learning_curve
from mlworker.queries.reports import KChoice, TypeReport, dev_tally, eval_tally, starter_tally
from mlworker.queries.routing import hand_out_state
from mlworker.queries.sizes import with_hours_saved

routes = Routes("Machine")


class RunSerializer(serializers.ModelSerializer):
    columns = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="What it reads beside each text."
    )

    class Meta:
        model = ModelRun
        fields = ["id", "job", "model", "seed", "examples", "folds", "revision", "versions"]
        fields += ["columns", "borrowed_from", "seconds", "created_at", "finished_at", "pruned_at"]
        fields += ["is_trained", "machine", "machine_labelled", "model_written"]
        read_only_fields = fields


class RunReportSerializer(serializers.Serializer):
    run = RunSerializer()
    types = serializer_for(TypeReport, many=True)


class BorrowableRunSerializer(RunSerializer):
    project = serializers.CharField(source="project.slug")

    class Meta(RunSerializer.Meta):
        fields = ["project", *RunSerializer.Meta.fields]


class TrainingSerializer(serializers.Serializer):
    model = serializers.CharField(
        max_length=training.MAX_MODEL_NAME,
        default="default",
        help_text="A preset, such as `linear`. A site admin may also name a hub model or a folder.",
    )
    seed = Whole(0, MAX_SEED, default=0)
    machine = serializers.CharField(
        required=False, max_length=100, help_text="Also learn the labels of the machine so named."
    )
    written = serializers.BooleanField(default=False, help_text="Also learn the LLM's examples.")
    seen = Seen()


class BorrowingSerializer(serializers.Serializer):
    run = Whole()
    seen = Seen()


class CurveQuery(serializers.Serializer):
    ensemble = serializers.ChoiceField(Ensemble.values, default=Ensemble.MEAN.value)
    labels = serializers.ChoiceField(["dev", "eval", "starter"], default="dev")


class ChoiceSerializer(serializers.Serializer):
    type = serializers.CharField()
    k = serializers.FloatField(
        min_value=0, max_value=0.5, help_text="Below 0.5, and 0 where there is no default option."
    )
    ensemble = serializers.ChoiceField(Ensemble.values, default=Ensemble.MEAN.value)


class NewRoutingSerializer(serializers.Serializer):
    run = Whole(allow_null=True, help_text="With null, everything goes to the annotate queue.")
    choices = ChoiceSerializer(many=True, required=False, help_text="By default, the proposed k.")
    audit_share = serializers.FloatField(
        min_value=LIMITS["audit_share"][0],
        max_value=LIMITS["audit_share"][1],
        required=False,
        help_text="Also becomes the project's setting.",
    )
    seen = Seen()


class TakenBackSerializer(serializers.Serializer):
    items = serializers.IntegerField()


class MachineStateSerializer(serializers.Serializer):
    training = serializers.CharField(help_text="The `seen` for training and borrowing.")
    hand_out = serializers.CharField(help_text="The `seen` for applying k, and taking it back.")


class RoutingSerializer(serializers.ModelSerializer):
    type = TypeKey()

    class Meta:
        model = Routing
        fields = ["type", "run", "k", "ensemble", "audit_share", "created_at"]
        read_only_fields = fields


class LearningSerializer(serializers.Serializer):
    curve = serializer_for(LearningCurve, allow_null=True)


def _run(member: Member, run_id: int) -> ModelRun:
    return get_object_or_404(member.project.runs, pk=run_id)


@routes.get("runs/", ADMINS, reply=RunSerializer, paged=True)
def list_runs(member: Member) -> QuerySet[ModelRun]:
    """List the finished runs, newest first."""
    return machine.finished_runs(member.project)


@routes.post("runs/", ADMINS, body=TrainingSerializer, reply=JobSerializer, status=202)
def train(member: Member, body: dict[str, Any]) -> Job:
    """Train a model, and score eval and heldout with it.

    The job's result names the run.
    """
    return training.start_training(member.project, by=member, **body)


@routes.post("machines/<int:machine_id>/measure/", ADMINS, reply=JobSerializer, status=202)
def measure_machine(member: Member, machine_id: int) -> Job:
    """Make a run of an LLM's or an imported machine's answers, so that it can route.

    The job's result names the run.
    """
    found = get_object_or_404(member.project.machines, pk=machine_id)
    return measuring.start_measuring(found, member)


@routes.get("runs/<int:run_id>/", ADMINS, reply=RunReportSerializer)
def get_run(member: Member, run_id: int) -> dict[str, Any]:
    """Get a run's figures, and the k proposed for each question."""
    run = _run(member, run_id)
    return {"run": run, "types": with_hours_saved(run)}


@routes.get(
    "runs/<int:run_id>/curves/<slug:key>/",
    ADMINS,
    query=CurveQuery,
    reply=thresholds.Point,
    paged=True,
)
def get_curve(member: Member, run_id: int, key: str, query: dict[str, Any]) -> list[Any]:
    """Get coverage, alpha and accuracy against k."""
    result = get_object_or_404(_run(member, run_id).results, type__key=key)
    tally_of = {"dev": dev_tally, "eval": eval_tally, "starter": starter_tally}[query["labels"]]
    return thresholds.curve(tally_of(result, query["ensemble"]))


@routes.post("runs/<int:run_id>/score/", ADMINS, reply=JobSerializer, status=202)
def score_with_run(member: Member, run_id: int) -> Job:
    """Score what was imported since a run was trained."""
    return scoring.start_scoring(_run(member, run_id), member)


@routes.post("runs/<int:run_id>/prune/", ADMINS)
def prune_run(member: Member, run_id: int) -> None:
    """Delete a run's files. Its figures and predictions stay."""
    runs.prune_run(_run(member, run_id))


@routes.get("borrowable-runs/", ADMINS, reply=BorrowableRunSerializer, paged=True)
def list_borrowable_runs(member: Member) -> QuerySet[ModelRun]:
    """List the runs of your other projects."""
    return runs.borrowable_runs(member)


@routes.post("borrowed-runs/", ADMINS, body=BorrowingSerializer, reply=JobSerializer, status=202)
def borrow_run(member: Member, body: dict[str, Any]) -> Job:
    """Start from another project's model."""
    return runs.borrow_run(member, body["run"], seen=body.get("seen", ""))


@routes.get("learning-curve/", ADMINS, reply=LearningSerializer)
def get_learning_curve(member: Member) -> dict[str, Any]:
    """See whether another training round would pay."""
    return {"curve": learning_curve(member.project)}


@routes.get("routings/", ADMINS, reply=RoutingSerializer, paged=True)
def list_routings(member: Member) -> list[Routing]:
    """List the k that is in force for each question."""
    return list(machine.current_routings(member.project).values())


@routes.post("routings/", ADMINS, body=NewRoutingSerializer, reply=JobSerializer, status=202)
def apply_k(member: Member, body: dict[str, Any]) -> Job:
    """Apply k, and hand out heldout.

    Only work that nobody has started is moved, and it stays with its owner. In a project that is
    not split, this skips stage 1.
    """
    run = None if body["run"] is None else _run(member, body["run"])
    choices = [KChoice(**each) for each in body["choices"]] if "choices" in body else None
    targets = {"audit_share": body["audit_share"]} if "audit_share" in body else None
    seen = body.get("seen", "")
    return routing.start_routing(member.project, run, choices, member, targets=targets, seen=seen)


@routes.post("routings/take-back/", ADMINS, body=SeenSerializer, reply=TakenBackSerializer)
def take_back_hand_out(member: Member, body: dict[str, Any]) -> dict[str, int]:
    """Take back the hand-out of heldout.

    Possible until its first answer. A project that skipped stage 1 can then be split.
    """
    return {"items": taking_back.take_back_hand_out(member.project, member, **body)}


@routes.get("machine-state/", ADMINS, reply=MachineStateSerializer)
def get_machine_state(member: Member) -> dict[str, str]:
    """Get the `seen` that protects training and routing from a colleague's changes."""
    return {
        "training": fingerprint(training_state(member.project)),
        "hand_out": fingerprint(hand_out_state(member.project)),
    }


@routes.get("heldout/", ADMINS, reply=Heldout, paged=True)
def list_heldout(member: Member) -> list[Heldout]:
    """See the size of each question's two queues."""
    return list(heldout_by_type(member.project).values())


@routes.get("audits/", READERS, reply=AuditReport, paged=True)
def list_audits(member: Member) -> list[AuditReport]:
    """See the audit's interval of missed positives."""
    return audit_reports(member.project)


class AuditStandingSerializer(DataSerializer):
    """`limit` is the most positives among the unseen items, with 95% confidence."""

    recall = serializers.FloatField(allow_null=True, help_text="The least, by that limit.")
    is_met = serializers.BooleanField()

    class Meta:
        dataclass = AuditStanding


class FinishSerializer(DataSerializer):
    standing = AuditStandingSerializer(allow_null=True)

    class Meta:
        dataclass = FinishOutlook


class NewFinishSerializer(SeenSerializer):
    finish = serializers.ChoiceField(finishing.FINISHES)
    is_blind = serializers.BooleanField(default=False, help_text="Annotate the audit's sample.")


class ChosenFinishSerializer(serializers.Serializer):
    job = JobSerializer(allow_null=True, help_text="In a large project, it moves the items.")


@routes.get("finishes/", READERS, reply=FinishSerializer, paged=True)
def list_finishes(member: Member) -> list[FinishOutlook]:
    """See each question's hours with review and with an audit, and where its audit stands."""
    return finish_outlooks(member.project)


@routes.post("finishes/<slug:key>/", ADMINS, body=NewFinishSerializer, reply=ChosenFinishSerializer)
def choose_finish(member: Member, key: str, body: dict[str, Any]) -> dict[str, Job | None]:
    """Finish a question by audit, or send its unseen items to review after all."""
    return {"job": finishing.choose_finish(member.project, key, by=member, **body)}


@routes.post("audits/<slug:key>/lower-k/", ADMINS, reply=JobSerializer, status=202)
def lower_k(member: Member, key: str) -> Job:
    """Apply the lower k that the audit offers."""
    return routing.start_lowering_k(member.project, key, member)
