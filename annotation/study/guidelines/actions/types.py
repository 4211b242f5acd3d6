"""Adding, renaming, retiring and restoring a project's types."""

from typing import Any

import regex
from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils.text import slugify

from annotation.common.errors import Refusal
from annotation.common.files.headers import header_key
from annotation.common.markdown import escape_markdown
from annotation.corpus.models import Split
from annotation.labelling.actions.items import ensure_items, queue_blind
from annotation.labelling.actions.leases import release
from annotation.labelling.audits.actions import wake_audits
from annotation.labelling.models import Assignment, Item, Queue
from annotation.projects.models import Member, Project
from annotation.questions.defaults import REPORT, YES_OR_NO
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from annotation.questions.spec import Spec
from annotation.study.guidelines.actions.guidelines import checked_guideline, lock_type

MAX_TYPES = 30
MAX_KEY, MAX_NAME, MAX_QUESTION = 50, 100, 300
# A key heads a column in files and a row in the analyses, beside these.
RESERVED_KEYS = {
    *("id", "text", "speaker", "group", "split", "annotator", *REPORT.detail_columns),
    *("label", "labels", "provenance", "queue", "seconds", "type", "other", "all"),
}


def add_type(member: Member, name: str, question: str, **details: Any) -> PropositionType:
    return add_type_to(member.project, member, name, question, **details)


@transaction.atomic
def add_type_to(
    project: Project,
    member: Member | None,
    name: str,
    question: str,
    *,
    key: str = "",
    guideline: str = "",
    spec: Spec = YES_OR_NO,
) -> PropositionType:
    """The type joins the blind work that is already open. Heldout follows at the next routing."""
    spec.check()
    project.lock()
    if project.types.count() >= MAX_TYPES:
        raise Refusal(f"A project has at most {MAX_TYPES} questions.")
    name, question = checked_wording(project, name, question, None)
    added = project.types.create(
        key=checked_key(project, key, name),
        name=name,
        question=question,
        kind=spec.kind,
        definition=spec.to_json(),
    )
    body = checked_guideline(guideline.strip() or escape_markdown(question))
    added.guidelines.create(version=1, body=body, published_by=member)
    _join_open_work(added)
    _hide_its_column(added)
    return added


def _hide_its_column(added: PropositionType) -> None:
    """A column of its name, such as a topic that was shown unasked, would give its answers away."""
    project, names = added.project, {header_key(added.key), header_key(added.name)}
    project.refresh_from_db(fields=["shown_columns"])
    project.shown_columns = [it for it in project.shown_columns if header_key(it) not in names]
    project.save(update_fields=["shown_columns"])


@transaction.atomic
def rename_type(
    proposition_type: PropositionType,
    name: str | None = None,
    question: str | None = None,
    *,
    seen: str = "",
) -> None:
    """The key stays, because files, scripts and trained models know the type by it."""
    lock_type(proposition_type, seen)
    wording = checked_wording(
        proposition_type.project,
        proposition_type.name if name is None else name,
        proposition_type.question if question is None else question,
        proposition_type.pk,
    )
    proposition_type.name, proposition_type.question = wording
    proposition_type.save(update_fields=["name", "question"])


@transaction.atomic
def retire_type(proposition_type: PropositionType, *, seen: str = "") -> None:
    """Stop asking the question. Its labels and its queues are kept, for when it is restored."""
    lock_type(proposition_type, seen)
    project = proposition_type.project
    if active_types(project) == [proposition_type]:
        raise Refusal(
            "A project needs at least one question. Add another before you retire this one."
        )
    proposition_type.is_retired = True
    proposition_type.save(update_fields=["is_retired"])
    release(Assignment.objects.filter(project=project, item__type=proposition_type))


@transaction.atomic
def restore_type(proposition_type: PropositionType, *, seen: str = "") -> None:
    lock_type(proposition_type, seen)
    proposition_type.is_retired = False
    proposition_type.save(update_fields=["is_retired"])
    _join_open_work(proposition_type)
    # Its audit has slept through any change of the target, the labels or the guideline.
    wake_audits(proposition_type.project)


def _join_open_work(proposition_type: PropositionType) -> None:
    project = proposition_type.project
    project.refresh_from_db(fields=["overlap"])
    ensure_items(project, project.propositions.filter(split__in=[Split.TRAINING, Split.EVAL]))
    items = project.items.filter(type=proposition_type)
    in_a_round = Item.objects.filter(proposition=OuterRef("proposition"), round__isnull=False)
    training = items.filter(split=Split.TRAINING).alias(
        joins=Subquery(in_a_round.order_by("round").values("round")[:1])
    )
    for training_round in project.rounds.all():
        joining = training.filter(joins=training_round.pk)
        queue_blind(project, joining, Queue.TRAINING, training_round)
    if project.items.filter(split=Split.EVAL, queue=Queue.EVAL).exists():
        queue_blind(project, items.filter(split=Split.EVAL), Queue.EVAL)


def checked_wording(
    project: Project, name: str, question: str, own_id: int | None
) -> tuple[str, str]:
    name, question = " ".join(name.split()), " ".join(question.split())
    for what, text, limit in (("name", name, MAX_NAME), ("wording", question, MAX_QUESTION)):
        if not 0 < len(text) <= limit or regex.search(r"[\p{Cc}\p{Cs}]", text):
            raise Refusal(f"A question needs a {what} of 1 to {limit} printable characters.")
    others = (each for each in project.types.all() if each.pk != own_id)
    if any(each.name.casefold() == name.casefold() for each in others):
        raise Refusal(f"There is already a question called “{name}”.")
    return name, question


def checked_key(project: Project, key: str, name: str) -> str:
    key = key.strip() or slugify(name).replace("-", "_")[:MAX_KEY]
    if len(key) > MAX_KEY or not regex.fullmatch(r"[a-z][a-z0-9_]*", key):
        raise Refusal(
            f"Give the question a key: up to {MAX_KEY} of the characters a to z, 0 to 9 and _, "
            "starting with a letter."
        )
    if key in RESERVED_KEYS:
        raise Refusal(
            f"The key “{key}” has another meaning in files. Give the question another key."
        )
    if project.types.filter(key=key).exists():
        raise Refusal(f"There is already a question with the key “{key}”.")
    return key
