"""The labels that the machine may learn from."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Count, Min, Q, QuerySet

from annotation.models import Item, Project, PropositionType, Queue, Split, State
from annotation.queries.outcomes import outcome_batches
from annotation.queries.projects import active_types
from mlworker.engine import duplicate_key

# Labels from the queues stop adding to a retraining here, per type, so that its time is bounded.
MOST_ROUTED_LABELS = 10_000
ROUTED = [Queue.ANNOTATE, Queue.REVIEW]


@dataclass
class Row:
    """One proposition and its final labels, in a form that JSON keeps."""

    id: str
    text: str
    is_heldout: bool
    labels: dict[str, bool] = field(default_factory=dict)
    spans: dict[str, list[int]] = field(default_factory=dict)
    # The types whose label is part of a random sample, so that figures may rest on it.
    measured: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Labels:
    """How many final labels one type has outside eval."""

    type: PropositionType
    items: int
    positives: int
    # How many of the items came from the annotate and review queues.
    routed: int


def label_counts(project: Project) -> list[Labels]:
    """From the index alone, so duplicates of eval's texts are still counted."""
    final = project.items.filter(split__in=["", Split.TRAINING, Split.HELDOUT], state=State.FINAL)
    columns = ("split", "queue", "state", "type", "label", "guideline_version")
    groups = defaultdict(list)
    for _, queue, _, type_id, *rest in final.values_list(*columns).annotate(Count("id")):
        groups[type_id].append((queue, *rest))
    counts = []
    for each in active_types(project):
        holding = [group for group in groups[each.pk] if group[2] >= each.holds_from_version]
        counts.append(
            Labels(
                each,
                items=sum(n for *_, n in holding),
                positives=sum(n for _, label, _, n in holding if label),
                routed=sum(n for queue, *_, n in holding if queue in ROUTED),
            )
        )
    return counts


def training_rows(project: Project) -> list[Row]:
    """Dev, and heldout as far as it is final. Never eval, nor a duplicate of an eval text."""
    rows: dict[int, Row] = {}
    types = active_types(project)
    span_type = next((each for each in types if each.has_spans), None)
    for each in types:
        holding = project.items.filter(
            type=each, state=State.FINAL, guideline_version__gte=each.holds_from_version
        ).exclude(split=Split.EVAL)
        _add(rows, each.key, holding.exclude(queue__in=ROUTED), complete_below=None)
        routed = holding.filter(queue__in=ROUTED).order_by("rank")[:MOST_ROUTED_LABELS]
        _add(rows, each.key, routed, complete_below=_first_unfinished(project, each))
        if each == span_type:
            _add_spans(rows, holding.filter(label=True))
    eval_texts = project.propositions.filter(split=Split.EVAL).values_list("text", flat=True)
    forbidden = set(map(duplicate_key, eval_texts))
    return [row for _, row in sorted(rows.items()) if duplicate_key(row.text) not in forbidden]


def _first_unfinished(project: Project, proposition_type: PropositionType) -> int | None:
    """The order of work is random, so the items before this rank are a random sample.

    Those after it are not: they lack whatever is still in the slower queue or with the
    adjudicator, and that is where the machine's misses are.
    """
    unfinished = project.items.filter(
        ~Q(state=State.FINAL), split=Split.HELDOUT, queue__in=ROUTED, type=proposition_type
    )
    return unfinished.aggregate(rank=Min("rank"))["rank"]


def _add(rows: dict[int, Row], key: str, items: QuerySet[Item], complete_below: int | None) -> None:
    columns = ("proposition", "proposition__external_id", "proposition__text", "split")
    for pk, external_id, text, split, label, rank in items.values_list(*columns, "label", "rank"):
        row = rows.setdefault(pk, Row(external_id, text, split == Split.HELDOUT))
        row.labels[key] = label
        if complete_below is None or rank < complete_below:
            row.measured.append(key)


def _add_spans(rows: dict[int, Row], positives: QuerySet[Item]) -> None:
    for batch in outcome_batches(positives):
        for item, outcome in batch:
            if item.proposition_id in rows and outcome.verdict:
                for span in outcome.verdict.spans or ():
                    spans = rows[item.proposition_id].spans
                    spans.setdefault(span["label"], [span["start"], span["end"]])
