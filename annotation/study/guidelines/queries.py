"""Reading guidelines: the current one, earlier ones, and what changed between two."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import regex
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.common import seen
from annotation.common.markdown import escape_markdown
from annotation.corpus.models import Split
from annotation.labelling.models import Item, Judgment, State
from annotation.labelling.queries.item_counts import ALL_SPLITS, items_in
from annotation.questions.models import PropositionType

CONTEXT_LINES = 2
# Comparing words is quadratic, so a longer passage is shown as replaced whole.
MOST_WORDS_COMPARED = 1000

# A passage of a diff, as (kind, text) pieces. The kinds are same, removed and added.
Change = list[tuple[str, str]]


@dataclass(frozen=True)
class LabelStanding:
    # Final training labels that still hold: what the machine may learn from.
    dev: int
    # By split, the items that rest on a guideline which was set aside.
    outdated: dict[str, int]

    @property
    def can_be_queued(self) -> bool:
        return any(split in self.outdated for split in Split.values)


def type_state(proposition_type: PropositionType) -> seen.State:
    """The `seen` state for changing, retiring, deleting and queueing again."""
    return {
        "the question's name": proposition_type.name,
        "its wording": proposition_type.question,
        "what it offers": [proposition_type.pk, proposition_type.definition],
        "whether it is retired": proposition_type.is_retired,
        "the version from which its labels hold": proposition_type.holds_from_version,
    }


def example_state(item: Item) -> seen.State:
    spec = item.type.spec
    return {
        "the item's final label": spec.name_of(item.option) or "not yet given",
        # A name may have passed to another option since.
        "the question's options": [each[:2] for each in spec.options],
    }


def quotation(text: str) -> str:
    """A proposition as it stands in a guideline's examples."""
    return f"“{escape_markdown(text)}”"


def changes(old: str, new: str) -> list[Change]:
    """The passages that differ, word by word, each with the lines around it."""
    before, after = (f"{text.strip()}\n".splitlines(keepends=True) for text in (old, new))
    found = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        pieces = []
        for tag, start, end, new_start, new_end in group:
            was, now = "".join(before[start:end]), "".join(after[new_start:new_end])
            pieces += [("same", was)] if tag == "equal" else _changed_words(was, now)
        found.append([(kind, text) for kind, text in pieces if text])
    return found


def _changed_words(old: str, new: str) -> Change:
    before, after = (regex.findall(r"\w+ ?|\W", text) for text in (old, new))
    if max(len(before), len(after)) > MOST_WORDS_COMPARED:
        return [("removed", old), ("added", new)]
    pieces = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        was, now = "".join(before[start:end]), "".join(after[new_start:new_end])
        pieces += [("same", was)] if tag == "equal" else [("removed", was), ("added", now)]
    return pieces


def outdated_items(proposition_type: PropositionType, splits: Sequence[str]) -> QuerySet[Item]:
    """Items with a label or an answer from before the last version that set labels aside."""
    version = proposition_type.holds_from_version
    old_answer = Judgment.objects.filter(
        item=OuterRef("pk"),
        guideline_version__lt=version,
        guideline_version__gte=OuterRef("min_guideline_version"),
    )
    unsettled = Q(state=State.DISPUTED) | Q(state=State.OPEN, wanted__gt=1)
    # Before a split, the sample's items go with heldout: they have a queue to return to.
    has_heldout = Split.HELDOUT in splits
    items = items_in(proposition_type.project, splits=[*splits, ""] if has_heldout else splits)
    items = items.filter(type=proposition_type)
    if has_heldout != ("" in splits):
        items = items.exclude(split="", sample_chance__isnull=has_heldout)
    return items.filter(Q(guideline_version__lt=version) | (unsettled & Q(Exists(old_answer))))


def label_standing(proposition_type: PropositionType) -> LabelStanding:
    project, version = proposition_type.project, proposition_type.holds_from_version
    splits = [Split.TRAINING] if project.split_at else [""]
    final = items_in(project, splits=splits, states=[State.FINAL]).filter(type=proposition_type)
    dev = final.filter(guideline_version__gte=version).count()
    if version == 1:
        return LabelStanding(dev, {})
    outdated = {split: outdated_items(proposition_type, [split]).count() for split in ALL_SPLITS}
    return LabelStanding(dev, {split: count for split, count in outdated.items() if count})
