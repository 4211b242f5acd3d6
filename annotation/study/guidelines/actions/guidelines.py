"""Publishing guideline versions, and labelling again what a new version sets aside."""

from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import OuterRef, Subquery

from annotation.common.batches import BATCH, batches
from annotation.common.errors import Refusal
from annotation.common.files.sources import is_storable
from annotation.common.markdown import escape_markdown
from annotation.common.seen import check_seen
from annotation.corpus.models import Split
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.actions.items import outdate_counts, queue_blind, settle
from annotation.labelling.audits.actions import wake_audits
from annotation.labelling.models import Assignment, Item, Judgment, Queue, State
from annotation.labelling.queries.outcomes import outcomes_of
from annotation.projects.models import Member
from annotation.quality.actions import update_counts
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.models import Guideline, PropositionType
from annotation.questions.options import listed
from annotation.questions.outlines import key_named
from annotation.questions.queries import current_guideline
from annotation.questions.spec import Spec
from annotation.study.guidelines.queries import example_state, outdated_items, quotation, type_state

MAX_GUIDELINE = 50_000
EXAMPLES_HEADING = "## Examples from the rounds"
MOST_WITHOUT_A_JOB = 5000


def lock_type(proposition_type: PropositionType, seen: str) -> None:
    """Take the project's lock and read the type again. Refuses if it is not as it was seen."""
    proposition_type.project.lock()
    proposition_type.refresh_from_db()
    check_seen(seen, type_state(proposition_type))


@transaction.atomic
def publish_guideline(
    member: Member,
    proposition_type: PropositionType,
    body: str,
    *,
    earlier_labels_hold: bool,
    based_on: int | None = None,
) -> Guideline:
    """Freeze a new version. `based_on` is the one that was edited, so no edit is overwritten."""
    member.project.lock()
    proposition_type.refresh_from_db()
    current = current_guideline(proposition_type)
    if based_on not in (None, current.version):
        raise Refusal(
            f"Version {current.version} was published while you were editing. Read what it "
            "changed, and publish again to replace it."
        )
    body = checked_guideline(body)
    if body == current.body.strip() and earlier_labels_hold:
        raise Refusal(f"The text is the same as version {current.version}.")
    proposition_type.guideline_version += 1
    if not earlier_labels_hold:
        proposition_type.holds_from_version = proposition_type.guideline_version
    proposition_type.save(update_fields=["guideline_version", "holds_from_version"])
    wake_audits(member.project)
    return proposition_type.guidelines.create(
        version=proposition_type.guideline_version,
        body=body,
        earlier_labels_hold=earlier_labels_hold,
        published_by=member,
    )


def checked_guideline(body: str) -> str:
    body = body.replace("\r\n", "\n").strip()
    if not 0 < len(body) <= MAX_GUIDELINE:
        raise Refusal(f"A guideline takes 1 to {MAX_GUIDELINE:,} characters.")
    if not is_storable(body):
        raise Refusal("The guideline holds a character that cannot be stored.")
    return body


@transaction.atomic
def add_example(
    member: Member, item_id: int, label: bool | str, reason: str = "", *, seen: str = ""
) -> Guideline:
    """Publish a version with this training item as an example. Earlier labels still hold.

    `label` is an option's name, or true or false where the options are yes and no.
    """
    member.project.lock()
    item = member.project.items.filter(pk=item_id, split=Split.TRAINING).first()
    if item is None:
        raise Refusal("Only a training item can be an example, so that eval stays blind.")
    if item.state in (State.WAITING, State.OPEN):
        raise Refusal("Someone has yet to answer this item, and an example would tell them how.")
    body = current_guideline(item.type).body.strip()
    quoted = quotation(item.proposition.text)
    if quoted in body:
        raise Refusal("The guideline already has this example.")
    check_seen(seen, example_state(item))
    spec = item.type.spec
    option = _option_meant(spec, label)
    name = spec.name_of(option).capitalize() if spec.is_binary else spec.name_of(option)
    details = _details(item) if option == item.option else ""
    parts = (f"- **{escape_markdown(name)}:**", quoted, details, escape_markdown(reason))
    example = " ".join(filter(None, parts))
    return publish_guideline(
        member, item.type, _with_example(body, example), earlier_labels_hold=True
    )


def _option_meant(spec: Spec, label: bool | str) -> str:
    if isinstance(label, str):
        return key_named(spec.options, label, "An example's answer")
    if not spec.is_binary:
        raise Refusal(f"An example's answer must be one of {listed(spec.options)}.")
    return YES if label else NO


def _details(item: Item) -> str:
    """The final answer's spans and choice, in words."""
    spec, text = item.type.spec, item.proposition.text
    named = spec.with_names(outcomes_of([item])[0].answer)
    details = [
        f"{escape_markdown(span['label'])}: {quotation(text[span['start'] : span['end']])}"
        for span in named["spans"] or ()
    ]
    if named["choice"]:
        details.append(escape_markdown(f"{spec.choice_name}: {named['choice']}"))
    return f"({'; '.join(details)})" if details else ""


def _with_example(body: str, example: str) -> str:
    before, heading, after = body.partition(EXAMPLES_HEADING)
    if not heading:
        return f"{body}\n\n{EXAMPLES_HEADING}\n\n{example}"
    examples, next_heading, rest = after.partition("\n#")
    return f"{before}{heading}{examples.rstrip()}\n{example}\n{next_heading}{rest}"


def queue_again(
    member: Member, proposition_type: PropositionType, splits: Sequence[str], *, seen: str = ""
) -> int | Job:
    """Set aside the answers that no longer hold. Returns how many items, or a job for many."""
    with transaction.atomic():
        lock_type(proposition_type, seen)
    if proposition_type.is_retired:
        raise Refusal("This question is retired. Restore it first.")
    if not splits or not set(splits) <= set(Split.values):
        raise Refusal("Choose training, eval or heldout to be queued again.")
    if outdated_items(proposition_type, splits)[MOST_WITHOUT_A_JOB:].exists():
        arguments = {
            "type": proposition_type.pk,
            "splits": list(splits),
            "version": proposition_type.holds_from_version,
        }
        return start_job(member.project, "queue-again", arguments, member)
    return _queue_again(proposition_type, splits, lambda fraction: None)


def queue_again_in_background(attempt: Attempt) -> dict[str, int]:
    proposition_type = attempt.project.types.get(pk=attempt.arguments["type"])
    version = proposition_type.holds_from_version
    # A job can be tried again days later, and must not then set newer answers aside.
    if attempt.arguments.get("version", version) != version:
        raise Refusal(f"Version {version} has been published since. Queue the items again there.")
    items = _queue_again(
        proposition_type,
        attempt.arguments["splits"],
        lambda fraction: attempt.report(fraction, "Queueing items again"),
    )
    update_counts(attempt.project)
    return {"items": items}


def _queue_again(
    proposition_type: PropositionType, splits: Sequence[str], report: Callable[[float], None]
) -> int:
    """In short transactions, and repeatable: an item that is done is no longer outdated."""
    project = proposition_type.project
    ids = list(outdated_items(proposition_type, splits).values_list("id", flat=True))
    for number, batch in enumerate(batches(ids)):
        report(number * BATCH / len(ids))
        with transaction.atomic():
            project.lock()
            _set_aside(proposition_type, batch)
            outdate_counts(project)
    return len(ids)


def _set_aside(proposition_type: PropositionType, ids: Sequence[int]) -> None:
    project, version = proposition_type.project, proposition_type.holds_from_version
    project.refresh_from_db(fields=["overlap"])
    items = Item.objects.filter(pk__in=ids)
    items.filter(min_guideline_version__lt=version).update(min_guideline_version=version)
    items.filter(wanted__gt=project.overlap).update(wanted=project.overlap)
    theirs = Judgment.stored.filter(item=OuterRef("item")).order_by("-id")
    latest = theirs.filter(member=OuterRef("member")).values("guideline_version")[:1]
    # Whoever is done with an item is never assigned it again, so release their assignment.
    done = Assignment.objects.filter(item_id__in=ids, status=Assignment.Status.DONE)
    outdated = done.alias(answered_under=Subquery(latest)).filter(answered_under__lt=version)
    outdated.update(status=Assignment.Status.RELEASED)
    settle(items)
    # Labels from a file were never in a queue. In heldout they wait for the next routing.
    for split, queue in ((Split.TRAINING, Queue.TRAINING), (Split.EVAL, Queue.EVAL)):
        queue_blind(project, items.filter(split=split), queue)
