"""A finished replay's labels and hours, beside plain single and double annotation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from django.db.models import QuerySet, Sum

from annotation.corpus.models import Split
from annotation.labelling.audits.queries import AuditStanding, audit_standings
from annotation.labelling.models import Adjudication, Judgment, Origin, Queue
from annotation.labelling.scores.queries import finished_runs
from annotation.projects.models import Project
from annotation.quality.queries.audit import audit_reports
from annotation.questions.queries import active_types
from mlworker.effort import HOUR
from mlworker.measures import hits_by_class, macro
from mlworker.replay.people import ANNOTATORS, KnownItem, Team, Truths
from mlworker.replay.study import ReplayPlan, SimulatedStudy

NOTE = "The annotators and the adjudicator are simulated. Their errors are independent."


def report(study: SimulatedStudy) -> dict[str, Any]:
    """Every item costs time. Only those that the file labels are scored."""
    project, truths, team = study.project, study.truths, study.team
    items = project.items.order_by("proposition", "type")
    rows = items.values_list("proposition__external_id", "type__key", "option")
    final = {truths[id_, key]: option for id_, key, option in rows}
    single, double, hours = _baselines(list(final), team)
    ways = {"machine_aided": final, "single": single, "double": double}
    known = [each for each in final if (each.proposition, each.type) in truths]
    missing = {each.key: each.estimate for each in audit_reports(project)}
    standings = {each.key: each for each in audit_standings(project)}
    types = {}
    for key in (each.key for each in active_types(project)):
        of_type = [each for each in known if each.type == key]
        found, spec = missing.get(key), truths.specs[key]
        types[key] = {
            **_heldout(project, key, truths),
            **_quality(of_type, final),
            "single": _quality(of_type, single),
            "double": _quality(of_type, double),
            "merges_options": bool(spec.default) and len(spec.options) > 2,
            "audit": found and asdict(found),
            "finish": _finish(standings.get(key), project, truths),
        }
    spent = _hours_spent(project)
    return {
        "types": types,
        "hours": {"machine_aided": sum(spent.values()), **hours},
        "machine_aided_hours": spent,
        "all_types": {name: _quality(known, labels) for name, labels in ways.items()},
        "propositions": {
            split: project.propositions.filter(split=split).count() for split in Split
        },
        "columns": project.shown_columns,
        "trained_on": [run.examples for run in finished_runs(project).reverse()],
        "parameters": _parameters(team, study.plan, types),
        "note": NOTE,
    }


def _baselines(
    items: Sequence[KnownItem], team: Team
) -> tuple[dict[KnownItem, str], dict[KnownItem, str], dict[str, float]]:
    """Single annotation shares the items evenly. Double sends each disagreement to adjudication."""
    single, double = {}, {}
    turns = {id_: n for n, id_ in enumerate(dict.fromkeys(each.proposition for each in items))}
    annotating, disagreements = 0.0, 0
    for item in items:
        answers = [team.answer(annotator, item) for annotator in ANNOTATORS]
        single[item] = answers[turns[item.proposition] % len(answers)]
        do_agree = not item.spec.differ(*answers)
        double[item] = answers[0] if do_agree else team.decide(item)
        annotating += fmean(team.pace(each, item.type).annotate for each in ANNOTATORS)
        disagreements += not do_agree
    twice = 2 * annotating + disagreements * team.adjudicate_seconds
    return single, double, {"single": annotating / HOUR, "double": twice / HOUR}


def _quality(items: Sequence[KnownItem], labels: Mapping[KnownItem, str]) -> dict[str, Any]:
    """Recall and F1 of the positives. Where no item has a default, their mean over the options."""
    figures: dict[str, Any] = {"recall": None, "f1": None}
    if with_default := [each for each in items if each.spec.default]:
        truth = [each.spec.is_positive(each.truth.option) for each in with_default]
        given = [each.spec.is_positive(labels[each]) for each in with_default]
        hits = [each for is_yes, each in hits_by_class(truth, given).items() if is_yes]
    else:
        options = [(each.type, each.truth.option) for each in items]
        hits = list(hits_by_class(options, [(it.type, labels[it]) for it in items]).values())
    if hits:
        figures = {name: macro(hits)[name] for name in figures}
    return figures | {"accuracy": _share([labels[it] == it.truth.option for it in items])}


def _heldout(project: Project, key: str, truths: Truths) -> dict[str, float | None]:
    heldout = project.items.filter(split=Split.HELDOUT, type__key=key)
    rows = heldout.values_list("proposition__external_id", "queue", "is_audit")
    covered = {truths[id_, key]: queue == Queue.REVIEW or audited for id_, queue, audited in rows}
    spec = truths.specs[key]
    reached = [not it for item, it in covered.items() if spec.is_positive(item.truth.option)]
    total = max(len(covered), 1)
    return {
        "coverage": sum(covered.values()) / total,
        "recall_at_k": _share(reached) if spec.default else None,
        "adjudicated": heldout.filter(origin=Origin.ADJUDICATED).count() / total,
    }


def _finish(
    standing: AuditStanding | None, project: Project, truths: Truths
) -> dict[str, Any] | None:
    """What an audit states, beside the positives that the file has among the machine's labels."""
    if standing is None:
        return None
    unseen = project.items.filter(type__key=standing.key, origin=Origin.MACHINE)
    ids = unseen.values_list("proposition__external_id", flat=True)
    known = (truths[each, standing.key] for each in ids)
    return {
        **{name: getattr(standing, name) for name in ("machine_labels", "audited", "limit")},
        "recall_at_least": standing.recall,
        "missed": sum(each.spec.is_positive(each.truth.option) for each in known),
    }


def _share(flags: Sequence[bool]) -> float | None:
    return fmean(flags) if flags else None


def _hours_spent(project: Project) -> dict[str, float]:
    """From the seconds that the study itself recorded."""
    judgments = Judgment.objects.filter(item__project=project)
    parts: dict[str, QuerySet[Any]] = {
        "stage_1": judgments.filter(queue__in=[Queue.TRAINING, Queue.EVAL]),
        "annotate": judgments.filter(queue=Queue.ANNOTATE),
        "review": judgments.filter(queue=Queue.REVIEW),
        "adjudication": Adjudication.objects.filter(item__project=project),
    }
    return {
        name: rows.aggregate(seconds=Sum("seconds", default=0.0))["seconds"] / HOUR
        for name, rows in parts.items()
    }


def _parameters(team: Team, plan: ReplayPlan, keys: Iterable[str]) -> dict[str, Any]:
    by_type = {
        key: {
            **team.error_rates(key)._asdict(),
            "seconds": [asdict(team.pace(annotator, key)) for annotator in ANNOTATORS],
        }
        for key in keys
    }
    given = {name: value for name, value in asdict(team).items() if value is not None}
    return {**asdict(plan), **given, "types": by_type}
