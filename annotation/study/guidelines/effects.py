"""What a change to a question will do to a running study, in words, before it is made."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from django.db.models import Q, QuerySet

from annotation.common.batches import batches
from annotation.common.files.cells import quoted
from annotation.labelling.models import Dispute, Item, Origin, State
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.queries.outcomes import decisions_of, judgments_of, outcome_of
from annotation.labelling.votes.fits import voting_of
from annotation.labelling.votes.rule import Voting
from annotation.questions.edits import Edit
from annotation.questions.models import PropositionType
from annotation.questions.options import listed
from annotation.questions.queries import current_guideline
from annotation.questions.spec import OPTION_LISTS
from annotation.study.guidelines.usage import has_answers

# Of more items than this, a sample is tried.
MOST_TRIED = 3000
NO_OPINION = {"run": None, "probability": None, "machine_option": "", "confidence": None}


def forgotten(edit: Edit) -> dict[str, object]:
    """The machine's columns of an item that would be untrue after the edit, with their blanks."""
    if edit.changes_default:
        return dict(NO_OPINION)
    # Its chance of causing no dispute was reckoned under a wider tolerance.
    return {"confidence": None} if edit.adds_disputes else {}


def at_stake(question: PropositionType, edit: Edit | None = None) -> QuerySet[Item]:
    """The items whose state this edit, or any, could change."""
    if edit and not (edit.changes_disputes or question.vote_method):
        disputed = items_in(question.project, states=[State.DISPUTED])
        return disputed.filter(type=question, dispute=Dispute.MACHINE)
    states = [State.OPEN, State.DISPUTED, State.FINAL]
    items = items_in(question.project, states=states).filter(type=question, answered__gt=0)
    # A lone answer that the machine has not seen is final under any spec.
    return items.exclude(origin__in=[Origin.IMPORTED, Origin.SINGLE], probability=None)


def effects_of(question: PropositionType, edit: Edit) -> list[str]:
    """Empty where nobody need think twice."""
    if edit.old == edit.new or not has_answers(question):
        return []
    parts = (_of_names, _of_ends, _of_lists, _of_default, _of_disputes)
    return list(chain.from_iterable(each(question, edit) for each in parts))


def _of_names(question: PropositionType, edit: Edit) -> Iterator[str]:
    renamed = [pair for part in OPTION_LISTS for pair in edit.renamed(part)]
    for old, new in renamed:
        yield f"Wherever {quoted(old)} has been answered, pages and exports will say {quoted(new)}."
    if edit.passed_on:
        yield (
            f"{', '.join(map(quoted, edit.passed_on))} will mean something else than before. A "
            "file or a program that still uses the old meaning would store wrong answers: change "
            "it first. Exports that you have already made keep the old meaning."
        )
    elif renamed:
        yield "Files and programs that use a former name are still understood."
    guideline = current_guideline(question).body.casefold()
    if stale := [old for old, _ in renamed if old.casefold() in guideline]:
        yield f"The guideline mentions {', '.join(map(quoted, stale))}, and is not rewritten."


def _of_ends(question: PropositionType, edit: Edit) -> Iterator[str]:
    for old, new in zip(edit.old.ends, edit.new.ends, strict=True):
        if old and new and old != new:
            yield f"Answers that were given towards {quoted(old)} will read as {quoted(new)}."


def _of_lists(question: PropositionType, edit: Edit) -> Iterator[str]:
    if removed := [each for part in OPTION_LISTS for each in edit.removed(part)]:
        yield f"Nobody has used {listed(removed)}, which will no longer be offered or read."
    if added := [each for part in OPTION_LISTS for each in edit.added(part)]:
        yield (
            f"The answers so far were given without {listed(added)}, and stay as they are. If some "
            "would now differ, write a new version of the guideline, say that earlier labels no "
            "longer hold, and queue them again."
        )
        if question.results.filter(is_learnt=True).exists():
            yield "The machine knows nothing of what is added until you train it again."


def _of_default(question: PropositionType, edit: Edit) -> Iterator[str]:
    if not edit.changes_default:
        return
    if edit.new.default:
        name = quoted(edit.new.name_of(edit.new.default))
        yield f"Every final label but {name} will count as positive. No answer changes."
    else:
        yield "With no default, the machine can cover no item, and nothing goes to review."
    if question.results.filter(is_learnt=True).exists():
        yield "The machine's runs so far can no longer be used for this question. Train it again."


def _of_disputes(question: PropositionType, edit: Edit) -> Iterator[str]:
    if edit.moves_steps:
        yield "Distances between answers are counted in steps, so figures of agreement may move."
    if not (edit.changes_disputes or edit.changes_default):
        return
    items = at_stake(question, edit)
    total = items.count()
    # Ranks are shuffled, so the first are a fair sample.
    ids = list(items.order_by("rank").values_list("id", flat=True)[:MOST_TRIED])
    voting = voting_of(question)
    moves = Counter(move for batch in batches(ids) for move in _moves(batch, edit, voting))
    about = "about " if len(ids) < total else ""
    opened, closed = (
        round(moves[move] * total / max(len(ids), 1))
        for move in ((State.FINAL, State.DISPUTED), (State.DISPUTED, State.FINAL))
    )
    if opened or closed or edit.changes_disputes:
        yield (
            f"The answered items are settled again. Final labels that go to the adjudicator: "
            f"{about}{opened:,}. Disputes that become final: {about}{closed:,}."
        )
    if edit.adds_disputes and question.results.filter(is_learnt=True).exists():
        yield "The machine was measured under a wider tolerance. Train it again."


def _moves(ids: list[int], edit: Edit, voting: Voting | None) -> Iterator[tuple[str, str]]:
    """Each item's state, before and after."""
    judgments, decisions = judgments_of(Q(item_id__in=ids)), decisions_of(Q(item_id__in=ids))
    blanks = forgotten(edit)
    for item in Item.objects.filter(pk__in=ids):
        for field, blank in blanks.items():
            setattr(item, field, blank)
        after = outcome_of(edit.new, item, judgments[item.pk], decisions[item.pk], voting)
        yield item.state, after.state
