"""Derives again the states that the rules on spans and on later answers can have changed."""

from collections import defaultdict
from types import SimpleNamespace
from typing import Any

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps
from django.db.models import Count, F, Q

from annotation.common.batches import batches
from annotation.labelling.queries.outcomes import outcome_of, revision_of
from annotation.questions.defaults import REPORT


def settle(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    items, judgments, decisions = (
        apps.get_model("annotation", name).objects for name in ("Item", "Judgment", "Adjudication")
    )
    detailed = judgments.filter(Q(spans__isnull=False) | ~Q(credibility=""))
    compared = detailed.values("item").annotate(answers=Count("id")).filter(answers__gt=1)
    followed = decisions.filter(item__judgments__id__gt=F("last_judgment_id"))
    ids = {row["item"] for rows in (compared, followed.values("item")) for row in rows}
    for batch in batches(sorted(ids)):
        # Read through this migration's own models, which lack the columns that come later.
        answers, decided = (
            _by_item(rows.filter(item__in=batch)) for rows in (judgments, decisions)
        )
        for item in items.filter(pk__in=batch):
            # Every type was a report, or a yes or no, which is a report with no details.
            outcome = outcome_of(REPORT, _terms(item), answers[item.pk], decided[item.pk])
            if (outcome.state, outcome.origin) != (item.state, item.origin):
                fields = ("state", "label", "origin", "dispute", "guideline_version")
                changes = {field: getattr(outcome, field) for field in fields}
                items.filter(pk=item.pk).update(**changes, seats=-item.held)


def _terms(item: Any) -> SimpleNamespace:
    return SimpleNamespace(**vars(item), machine_option="", confidence=None, accepted_under=None)


def _by_item(rows: Any) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for row in rows.order_by("id"):
        found[row.item_id].append(revision_of(SimpleNamespace(**vars(row), choice=row.credibility)))
    return found


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_drafts_and_leases")]
    operations = [migrations.RunPython(settle, migrations.RunPython.noop)]
