"""The tables on agreement that every question has: by split, by pair, and with the machine."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from annotation.common.agreement import Agreement
from annotation.corpus.models import Split
from annotation.labelling.models import Queue
from annotation.quality.counts import Counts, RunningCounts
from annotation.quality.measures import QuestionAgreement, measure
from annotation.quality.patterns import VALUES
from annotation.quality.queries.agreement import Parts, grouped
from annotation.quality.queries.figure_table import (
    ALPHA,
    COUNT,
    SHARE,
    Column,
    FigureTable,
    interval_cell,
    share,
)
from annotation.questions.models import PropositionType

Types = list[PropositionType]
Names = dict[int, str]
# By type key.
Found = Mapping[str, QuestionAgreement]

TYPE = Column("Type", heading="Question")
AGREEMENT = (
    Column("Items", COUNT),
    Column("Alpha", ALPHA),
    Column("95% interval", ALPHA, is_interval=True),
    Column("Raw", SHARE),
    Column("Positive", SHARE),
)
NEEDS_OVERLAP = "This appears once two annotators have labelled the same item blind."
# Each interval is a bootstrap, and a crowd has thousands of pairs.
MOST_PAIRS_WITH_INTERVALS = 60
# Among more people, the table of workers says what the pairs would.
LARGEST_TEAM, PAIRS_OF_A_CROWD = 8, 10


def blind_alpha(running: RunningCounts, types: Types, whole: Found) -> FigureTable:
    parts = grouped(running.votes)
    rows = []
    for each in types:
        splits = [split for split in Split if (each.pk, split) in parts]
        if whole[each.key].items and len(splits) != 1:
            unsure = sum(n for (type_id, _), n in running.unsure.items() if type_id == each.pk)
            rows.append([each.name, "All", *agreement_cells(whole[each.key]), unsure])
        for split in splits:
            found = whole[each.key]
            if len(splits) > 1 or (each.pk, "") in parts:
                found = measure(each.spec, parts[each.pk, split], details=False)
            unsure = running.unsure[each.pk, split]
            rows.append([each.name, split.label, *agreement_cells(found), unsure])
    return FigureTable(
        "alpha",
        "Alpha on blind labels",
        "Krippendorff's alpha is 1 for full agreement and 0 for chance. It is ordinal for a scale, "
        "and for spans it is on whether there is anything to mark. Eval is the figure to "
        "report, since training takes in the early rounds. Raw is how often two labels match, "
        "which rare yeses flatter; positive is how often a yes is matched. Unsure answers count "
        "as missing, and a change made after discussion does not count. Rounds that "
        "favoured likely positives are weighted to stand for the corpus.",
        NEEDS_OVERLAP,
        [TYPE, Column("Split"), *AGREEMENT, Column("Unsure", COUNT)],
        rows,
    )


def pairwise_alpha(
    running: RunningCounts, types: Types, names: Names, all_pairs: bool
) -> FigureTable:
    pairs = _values_by_key(running.pairs)
    type_names, specs = {it.pk: it.name for it in types}, {it.pk: it.spec for it in types}
    keys = sorted(key for key in pairs if key[0] in type_names)
    by_size = sorted(keys, key=lambda key: -sum(pairs[key][VALUES].values()))
    largest = set(by_size[:MOST_PAIRS_WITH_INTERVALS])
    meaning = (
        "The same figures for each two annotators, on the items that both labelled blind. A person "
        "who is low with everyone else reads the guideline differently."
    )
    if len({who for key in keys for who in key[1:]}) > LARGEST_TEAM and not all_pairs:
        meaning += (
            f" These are the {min(len(keys), PAIRS_OF_A_CROWD)} of {len(keys):,} pairs that share "
            "the most items. The CSV has them all."
        )
        keys = sorted(by_size[:PAIRS_OF_A_CROWD])
    rows = [
        [
            type_names[key[0]],
            names[key[1]],
            names[key[2]],
            *agreement_cells(
                measure(specs[key[0]], pairs[key], details=False, interval=key in largest)
            ),
        ]
        for key in keys
    ]
    return FigureTable(
        "pairs",
        "Agreement by pair",
        meaning,
        NEEDS_OVERLAP,
        [TYPE, Column("Annotator"), Column("With"), *AGREEMENT],
        rows,
    )


def corrected_alpha(running: RunningCounts, types: Types) -> FigureTable:
    votes = _values_by_key(running.corrected)
    rows = []
    for each in types:
        if (each.pk, "before") in votes:
            before = measure(each.spec, votes[each.pk, "before"], details=False, interval=False)
            found = measure(each.spec, votes[each.pk, "after"], details=False)
            items, after, interval, *_ = agreement_cells(found)
            undecided = running.undecided[each.pk,]
            rows.append([each.name, items, _alpha(before), after, interval, undecided])
    return FigureTable(
        "corrected",
        "Alpha after the machine's corrections",
        "On eval, each answer that the machine contradicted is replaced by the adjudicator's "
        "decision. This is not independent agreement, because one adjudicator touched both sets "
        "of labels: never report it without the blind figure. Undecided items keep their answers.",
        "This appears once eval is labelled and a model's k is applied.",
        [
            *(TYPE, Column("Items", COUNT), Column("Blind", ALPHA)),
            Column("After corrections", ALPHA),
            Column("95% interval", ALPHA, is_interval=True),
            Column("Undecided", COUNT),
        ],
        rows,
    )


def machine_disagreement(running: RunningCounts, types: Types, names: Names) -> FigureTable:
    type_names = {each.pk: each.name for each in types}
    with_default = {each.pk for each in types if each.spec.default}
    groups: dict[tuple[int, int, int], Counter[tuple[bool, ...]]] = defaultdict(Counter)
    for (type_id, member_id, queue, *sides), n in running.machine.items():
        if type_id in type_names:
            groups[member_id, type_id, Queue.values.index(queue)][tuple(sides)] += n
    rows = []
    for (member_id, type_id, queue), labels in sorted(groups.items()):
        only = [labels[True, True, False], labels[True, False, True]]
        differ = sum(n for sides, n in labels.items() if sides[0])
        cells = only if type_id in with_default else [None, None]
        who = [names[member_id], type_names[type_id], Queue.labels[queue]]
        rows.append([*who, labels.total(), *cells, share(differ, labels.total())])
    return FigureTable(
        "machine",
        "Each annotator's disagreement with the machine",
        "A person's own answer, before adjudication, against the machine's label: yes from a "
        "probability of 0.5, or else its likeliest option. Any option but the default counts as a "
        "yes, and a difference within a scale's tolerance is none. Many items where only the "
        "machine says yes can mean overlooked positives.",
        "This appears once people have labelled items that the machine has scored.",
        [
            *(Column("Annotator"), TYPE, Column("Queue"), Column("Items", COUNT)),
            *(Column("Only they say yes", COUNT), Column("Only the machine", COUNT)),
            Column("Disagreement", SHARE),
        ],
        rows,
    )


def agreement_cells(found: Agreement) -> list[Any]:
    return [
        found.items,
        _alpha(found),
        interval_cell(found.low, found.high),
        found.raw,
        found.positive,
    ]


def _values_by_key(table: Counts) -> dict[tuple[Any, ...], Parts]:
    """For a table whose keys end in a pattern of values."""
    groups: dict[tuple[Any, ...], Parts] = defaultdict(lambda: {VALUES: {}})
    for key, items in table.items():
        groups[key[:-1]][VALUES][key[-1]] = items
    return groups


def _alpha(found: Agreement) -> float | str:
    return found.undefined if found.alpha is None else found.alpha
