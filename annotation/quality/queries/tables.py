"""All of a project's quality tables. Those on agreement have modules of their own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import OuterRef

from annotation.analyses.queries.labels import labels_of
from annotation.common.intervals import clopper_pearson
from annotation.corpus.models import Split
from annotation.labelling.models import Queue, State
from annotation.labelling.queries.item_counts import ALL_SPLITS, count_of, items_in
from annotation.labelling.review import queries as review
from annotation.labelling.scores.queries import latest_run, results_of
from annotation.projects.models import Project
from annotation.quality.counts import RunningCounts
from annotation.quality.queries import agreement_tables as agreement
from annotation.quality.queries.agreement import agreement_by_type
from annotation.quality.queries.agreement_tables import LARGEST_TEAM, TYPE, Found, Names, Types
from annotation.quality.queries.detail_tables import detail_tables, span_distances
from annotation.quality.queries.figure_table import (
    COUNT,
    DECIMAL,
    MOST_SHOWN,
    SHARE,
    Column,
    FigureTable,
    share,
)
from annotation.quality.workers.queries import worker_figures
from annotation.quality.workers.table import worker_table
from annotation.questions.queries import active_types

LATEST_FAST_PAGES = 20
# split, type, label: final items
LabelTotals = Counter[tuple[str, int, bool | None]]


def quality_sections(
    project: Project, running: RunningCounts, types: Types, found: Found, all_pairs: bool = False
) -> dict[str, list[FigureTable]]:
    # Counts that are behind can still name an annotator whose file was taken back.
    names = defaultdict(lambda: "Taken back", project.members.values_list("id", "name"))
    labels = _final_labels(project, types)
    with_spans = [each for each in types if each.spec.span_labels]
    sections: dict[str, list[FigureTable]] = {
        "Agreement": [
            agreement.blind_alpha(running, types, found),
            agreement.pairwise_alpha(running, types, names, all_pairs),
        ],
        "Workers": [worker_table(worker_figures(project, running).values())],
        "Options": detail_tables([each for each in types if each not in with_spans], found),
        "Spans": [*detail_tables(with_spans, found), span_distances(running, types)]
        if with_spans
        else [],
        "People and the machine": [
            _cross_validation(project),
            agreement.corrected_alpha(running, types),
            agreement.machine_disagreement(running, types, names),
        ],
        "Time": [_seconds(running, types, names)],
        "Reviewers": [_catch_rates(project, types), _fast_pages(project)],
        "Corpus": [_split_sizes(project, types, labels), _prevalence(project)],
    }
    return {title: tables for title, tables in sections.items() if tables}


def quality_tables(
    project: Project, running: RunningCounts, all_pairs: bool = False
) -> dict[str, FigureTable]:
    types = active_types(project)
    found = agreement_by_type(running, types)
    sections = quality_sections(project, running, types, found, all_pairs).values()
    return {table.key: table for tables in sections for table in tables}


def _final_labels(project: Project, types: Types) -> LabelTotals:
    labels: LabelTotals = Counter()
    rows = project.types.filter(pk__in=[each.pk for each in types])
    for split in ALL_SPLITS:
        final = items_in(project, splits=[split], states=[State.FINAL]).filter(type=OuterRef("pk"))
        # `label=True` would be written without a comparison, which SQLite cannot seek on.
        counts = (count_of(final.filter(label__in=[label])) for label in (True, False))
        by_machine = count_of(final.filter(label=None))
        for type_id, yes, no, unseen in rows.values_list("id", *counts, by_machine):
            labels[split, type_id, None] = unseen
            labels[split, type_id, True], labels[split, type_id, False] = yes, no
    return labels


def _split_sizes(project: Project, types: Types, labels: LabelTotals) -> FigureTable:
    sizes = {split: project.propositions.filter(split=split).count() for split in ALL_SPLITS}

    with_default = [each for each in types if each.spec.default]

    def row(name: str, splits: list[str]) -> list[Any]:
        size = sum(sizes[split] for split in splits)
        final = sum(n for key, n in labels.items() if key[0] in splits)
        positives = [sum(labels[split, each.pk, True] for split in splits) for each in with_default]
        return [name, size, size / sum(sizes.values()), share(final, size * len(types)), *positives]

    splits = [split for split in ALL_SPLITS if sizes[split]]
    rows = [row(Split(split).label if split else "Not split", [split]) for split in splits]
    return FigureTable(
        "splits",
        "Split sizes",
        "Each split's propositions, the share of its items that have a final label, and its "
        "positives so far, for each question that has a default option.",
        "Import a corpus first.",
        [
            *(Column("Split"), Column("Propositions", COUNT)),
            *(Column("Of the corpus", SHARE), Column("Final", SHARE)),
            *(Column(each.name, COUNT) for each in with_default),
        ],
        [*rows, row("All", splits)] if len(rows) > 1 else rows,
    )


def _prevalence(project: Project) -> FigureTable:
    labels, rows = labels_of(project), []
    for key, (name, row, _) in labels.categories.items():
        basis, question = labels.basis[key], labels.types[row]
        if total := basis.counted:
            yes = int(
                (labels.having(key) | labels.is_own_report[row] & labels.is_counted[row]).sum()
            )
            figures = yes, yes / total, tuple(clopper_pearson(yes, total))
            name = name if question.spec.is_binary else f"{question.name}: {name}"
            rows.append([name, basis.final, total, *figures, basis.stands_for])
    return FigureTable(
        "prevalence",
        "Prevalence",
        "The share of yeses, or of each option, among the final labels that are a fair sample, as "
        "in the analyses. It says nothing about any propositions beyond those that it stands for.",
        "This appears once the final labels hold a fair sample.",
        [
            *(TYPE, Column("Final labels", COUNT), Column("Counted", COUNT)),
            *(Column("Positives", COUNT), Column("Prevalence", SHARE)),
            *(Column("95% interval", SHARE, is_interval=True), Column("Stands for", COUNT)),
        ],
        rows,
    )


def _cross_validation(project: Project) -> FigureTable:
    run = latest_run(project)
    learnt = [each for each in results_of(run) if each.is_learnt] if run else []
    # Under another default, other labels are the positives.
    results = [each for each in learnt if each.spec.default == each.type.spec.default]
    figures = {"Precision": "precision", "Recall": "recall", "F1": "f1", "AUC": "auc"}
    meaning = (
        "The latest model on labels that it did not learn from, saying yes from a probability of "
        "0.5. AUC is how often a positive scores above a negative."
    )
    if not all(each.spec.is_binary for each in results):
        figures |= {"Accuracy": "accuracy", "Always the commonest": "baseline"}
        meaning += (
            " Any option but the default is a positive. With no default, these figures are means "
            "over the options."
        )
    return FigureTable(
        "cross-validation",
        "The machine, cross-validated",
        meaning,
        "This appears once a model is trained.",
        [
            *(TYPE, Column("Items", COUNT), Column("Positives", COUNT)),
            *(Column(name, SHARE) for name in figures),
        ],
        [
            [
                *(each.type.name, each.items, each.positives if each.spec.default else None),
                *(getattr(each, name) for name in figures.values()),
            ]
            for each in results
        ],
    )


def _seconds(running: RunningCounts, types: Types, names: Names) -> FigureTable:
    queues = [queue for queue in Queue if any(key[2] == queue for key in running.timed)]
    timed = sorted({member_id for _, member_id, _ in running.timed})
    people = [(names[member_id], [member_id]) for member_id in timed]
    rows = []
    for name, ids in [("Everyone", timed), *people] if len(people) > 1 else people:
        for each in types:
            timings = {q: _timing(running, [(each.pk, who, q) for who in ids]) for q in Queue}
            slow, fast = timings[Queue.ANNOTATE][0], timings[Queue.REVIEW][0]
            gain = 1 - fast / slow if slow and fast else None
            if any(items for _, items in timings.values()):
                rows.append([name, each.name, *(x for q in queues for x in timings[q]), gain])
    columns = [
        Column(f"{queue.label} {what}", spec)
        for queue in queues
        for what, spec in (("seconds", DECIMAL), ("items", COUNT))
    ]
    return FigureTable(
        "seconds",
        "Seconds per item, and the gain from review",
        "The mean time that an item was on screen; items that share a screen share its time. The "
        "gain is 1 − review ÷ annotate. Review items are also the easier ones, so not all of the "
        "gain is the machine's doing.",
        "This appears with the first timed answer.",
        [Column("Annotator"), TYPE, *columns, Column("Gain", ".0%")],
        rows,
        # A crowd's paces are in the table of workers.
        sum(row[0] == "Everyone" for row in rows) if len(people) > LARGEST_TEAM else MOST_SHOWN,
    )


def _timing(
    running: RunningCounts, keys: Sequence[tuple[int, int, str]]
) -> tuple[float | None, int]:
    items = sum(running.timed[key] for key in keys)
    return share(sum(running.milliseconds[key] for key in keys) / 1000, items), items


def _catch_rates(project: Project, types: Types) -> FigureTable:
    names = ", ".join(f"“{each.name}”" for each in types if not each.spec.default)
    unreviewed = (
        f" There is no review, check or audit for {names}: with no default option, the machine "
        "covers nothing, and people answer every item."
    )
    return FigureTable(
        "reviewers",
        "Do reviewers still look?",
        "Checks are known positives mixed into review pages. Someone who misses them is likely to "
        "miss real ones. They never enter the dataset or the agreement." + unreviewed * bool(names),
        "This appears with the first confirmed review page."
        if any(each.spec.default for each in types)
        else "No question here is reviewed.",
        [
            *(Column("Reviewer"), Column("Checks", COUNT), Column("Caught", COUNT)),
            *(Column("Catch rate", ".0%"), Column("95% interval", ".0%", is_interval=True)),
            *(Column("Pages", COUNT), Column("Too fast", COUNT)),
        ],
        [
            [r.member.name, r.checks, r.caught, r.catch_rate, r.interval, r.pages, r.fast_pages]
            for r in review.reviewer_records(project)
        ],
    )


def _fast_pages(project: Project) -> FigureTable:
    pages = review.fast_pages(project)[:LATEST_FAST_PAGES]
    return FigureTable(
        "fast-pages",
        "Pages confirmed too fast to read",
        f"The latest {LATEST_FAST_PAGES} review pages that were confirmed at more than "
        f"{review.FASTEST_WORDS_PER_MINUTE:,} words a minute.",
        "No page has been confirmed faster than it can be read.",
        [
            *(Column("Reviewer"), Column("Confirmed (UTC)")),
            *(Column("Words", COUNT), Column("Seconds", DECIMAL)),
        ],
        [[p.member.name, f"{p.confirmed_at:%Y-%m-%d %H:%M}", p.words, p.seconds] for p in pages],
    )
