"""Deleting a question that nothing rests on."""

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.common.sql import execute
from annotation.corpus.models import has_arrived
from annotation.projects.models import Member
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from annotation.study.guidelines.actions.guidelines import lock_type
from annotation.study.guidelines.usage import use_of, work_under_way

ITEMS = "SELECT id FROM annotation_item WHERE type_id = %s"
REMOVALS = (
    f"DELETE FROM annotation_assignment WHERE item_id IN ({ITEMS})",
    f"DELETE FROM annotation_disputelease WHERE item_id IN ({ITEMS})",
    # Those of an import that is still arriving, which will have to plan again.
    f"""DELETE FROM annotation_judgment
    WHERE item_id IN ({ITEMS}) AND NOT {has_arrived("id", "judgment")}""",
    "DELETE FROM annotation_knownanswer WHERE type_id = %s",
    "DELETE FROM annotation_item WHERE type_id = %s",
    "DELETE FROM annotation_wave WHERE type_id = %s",
    "DELETE FROM annotation_scorechunk WHERE type_id = %s",
    "DELETE FROM annotation_typeresult WHERE type_id = %s",
    "DELETE FROM annotation_auditstep WHERE type_id = %s",
    "DELETE FROM annotation_guideline WHERE type_id = %s",
    "DELETE FROM mlworker_writtenexample WHERE type_id = %s",
    "DELETE FROM annotation_propositiontype WHERE id = %s",
)


@transaction.atomic
def delete_type(member: Member, question: PropositionType, *, seen: str = "") -> None:
    lock_type(question, seen)
    if active_types(member.project) == [question]:
        raise Refusal(
            "A project needs at least one question. Add another before you delete this one."
        )
    check_deletable(member, question)
    erase(question)


def check_deletable(member: Member, question: PropositionType) -> None:
    if use := use_of(question):
        raise Refusal(f"{question.name} cannot be deleted, because {use}. You can retire it.")
    if why := work_under_way(question, member):
        raise Refusal(why)


def erase(question: PropositionType) -> None:
    """The caller holds the project's lock, and has made sure that the question is not in use."""
    for statement in REMOVALS:
        execute(statement, [question.pk])
