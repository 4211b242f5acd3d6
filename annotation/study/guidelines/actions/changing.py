"""Changing what a question offers, while a study runs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db import transaction

from annotation.common.batches import BATCH, batches
from annotation.common.errors import Refusal
from annotation.common.files.cells import quoted
from annotation.common.seen import check_seen
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.actions.items import outdate_counts, settle
from annotation.labelling.models import Item, Judgment
from annotation.labelling.scores.queries import standing_routings
from annotation.projects.models import Member
from annotation.quality.actions import update_counts
from annotation.questions.edits import Edit, edited, highest_number
from annotation.questions.models import PropositionType
from annotation.questions.options import folded
from annotation.questions.spec import OPTION_LISTS
from annotation.study.guidelines import usage
from annotation.study.guidelines.actions.guidelines import MOST_WITHOUT_A_JOB, lock_type
from annotation.study.guidelines.actions.types import checked_wording, rename_type
from annotation.study.guidelines.effects import at_stake, effects_of, forgotten
from annotation.study.guidelines.queries import type_state


class Planned(NamedTuple):
    edit: Edit
    effects: list[str]


def plan_change(
    member: Member, question: PropositionType, given: Mapping[str, Any], *, seen: str = ""
) -> Planned:
    """Refuses as `change_question` would, and changes nothing. It takes no lock, being slower."""
    check_seen(seen, type_state(question))
    edit = _checked_edit(member, question, given, seen)
    return Planned(edit, effects_of(question, edit))


@transaction.atomic
def change_question(
    member: Member | None, question: PropositionType, given: Mapping[str, Any], *, seen: str = ""
) -> Job | None:
    """`given` may have `name`, `question`, and the parts that `edits.edited` takes.

    Returns the job that settles the items again, where there are many.
    """
    lock_type(question, seen)
    edit = _checked_edit(member, question, given, seen)
    rename_type(question, given.get("name"), given.get("question"))
    question.spec = edit.new
    numbers = (question.last_option_number, *map(highest_number, (edit.old, edit.new)))
    question.last_option_number = max(numbers)
    question.save(update_fields=["definition", "last_option_number"])
    # A vote's ties are drawn among the options in their order.
    moves_labels = edit.changes_default or edit.changes_disputes
    moves_labels |= bool(question.vote_method) and list(edit.old.ranks) != list(edit.new.ranks)
    if moves_labels or edit.moves_steps:
        outdate_counts(question.project)
    if not moves_labels:
        return None
    _rewrite_items(question, edit)
    items = at_stake(question, edit)
    if not items[MOST_WITHOUT_A_JOB:].exists():
        settle(items)
        return None
    job = start_job(question.project, usage.SETTLE_AGAIN, {"type": question.pk}, member)
    # Stopped halfway, it would leave the queues at odds with the exports.
    job.can_cancel = False
    job.save(update_fields=["can_cancel"])
    return job


def settle_in_background(attempt: Attempt) -> dict[str, int]:
    """Repeatable: each batch is settled under the question as it then is."""
    project = attempt.project
    question = project.types.get(pk=attempt.arguments["type"])
    ids = sorted(at_stake(question).values_list("id", flat=True))
    for number, batch in enumerate(batches(ids)):
        attempt.report(number * BATCH / len(ids), "Settling items again")
        with transaction.atomic():
            project.lock()
            settle(Item.objects.filter(pk__in=batch))
    outdate_counts(project)
    update_counts(project)
    return {"items": len(ids)}


def _rewrite_items(question: PropositionType, edit: Edit) -> None:
    items = Item.stored.filter(type=question)
    if blanks := forgotten(edit):
        items.filter(probability__isnull=False).update(**blanks)
    if edit.changes_default:
        final = items.filter(label__isnull=False)
        final.filter(label=False).update(label=True)
        final.filter(option=edit.new.default).update(label=False)


def _checked_edit(
    member: Member | None, question: PropositionType, given: Mapping[str, Any], seen: str
) -> Edit:
    wording = {"name": question.name, "question": question.question}
    name, text = (given.get(field, present) for field, present in wording.items())
    checked_wording(question.project, name, text, question.pk)
    parts = {part: value for part, value in given.items() if part not in wording}
    edit = Edit(question.spec, edited(question.spec, parts, question.last_option_number))
    # Sent twice, a swap would swap back.
    if edit.passed_on and not seen:
        raise Refusal(
            f"{quoted(edit.passed_on[0])} would pass to another option, which needs `seen`."
        )
    _check_removals(question, edit)
    if edit.changes_default:
        _check_default_may_change(question)
    takes_away = edit.reorders_steps or any(map(edit.removed, OPTION_LISTS))
    if (takes_away or edit.swaps_names) and (why := usage.work_under_way(question, member)):
        raise Refusal(why)
    return edit


def _check_removals(question: PropositionType, edit: Edit) -> None:
    for part in OPTION_LISTS:
        for each in edit.removed(part):
            if use := usage.use_of_key(question, part, each.key):
                raise Refusal(f"{quoted(each.name)} cannot be removed, because {use}.")
    if edit.reorders_steps and (use := usage.use_of(question)):
        raise Refusal(f"The steps of this scale keep their order, because {use}.")
    if edit.old.choices and folded(edit.old.choice_name) != folded(edit.new.choice_name):
        answers = Judgment.stored.filter(item__type=question).exclude(choice="")
        if answers.exists():
            raise Refusal(
                f"The choice {quoted(edit.old.choice_name)} has answers, so it stays, under the "
                "name that heads their column in files."
            )


def _check_default_may_change(question: PropositionType) -> None:
    project = question.project
    if standing_routings(project).filter(type=question, run__isnull=False).exists():
        raise Refusal(
            "The default cannot change after the machine has handed the question out: it sorts "
            "the items and checks the answers by the present setting. The hand-out can be taken "
            "back until heldout has answers."
        )
    if Judgment.stored.filter(shown_label__isnull=False, item__type=question).exists():
        raise Refusal("The default cannot change, because answers were given with it on screen.")
    if why := usage.job_under_way(project):
        raise Refusal(why)
