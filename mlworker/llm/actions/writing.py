"""Having the LLM write examples from the guidelines, and removing them."""

import hashlib
import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType
from annotation.questions.spans import spans_to_json
from mlworker import engine
from mlworker.llm.actions.metering import send_metered, start_metered
from mlworker.llm.exchange.records import Reply
from mlworker.llm.exchange.writing import Order, read_examples
from mlworker.llm.models import WrittenExample
from mlworker.llm.queries.writing import USUAL_COUNT, plan_writing
from mlworker.queries.stand_ins import written_examples

WRITE = "llm-write"
CHANGED = (
    "A question or its guideline has changed since this job was started. The examples so far "
    "are kept. Start again from the Examples page."
)


def start_writing(
    project: Project,
    count: int = USUAL_COUNT,
    questions: Sequence[str] = (),
    about: str = "",
    by: Member | None = None,
    *,
    seen: str = "",
) -> Job:
    plan = plan_writing(project, count, questions, about)
    check_seen(seen, plan.state)
    arguments = {"count": count, "about": about, "instructions": plan.instructions}
    return start_metered(project, WRITE, arguments, by)


def write(attempt: Attempt) -> dict[str, Any]:
    """Run again, it asks only for as many as are still missing."""
    project, job, arguments = attempt.project, attempt.job, attempt.arguments
    keys, seed = list(arguments["instructions"]), f"{job.pk} {job.attempt}"
    asked = project.types.filter(key__in=keys, is_retired=False)
    versions = asked.values_list("pk", "question", "definition", "guideline_version")
    as_started = list(versions.all())
    plan = plan_writing(project, arguments["count"], keys, arguments["about"], seed=seed)
    if plan.instructions != arguments["instructions"]:
        raise Refusal(CHANGED)
    counts = Counter(written=0, left_out=0)

    def check_unchanged() -> None:
        if list(versions.all()) != as_started:
            raise Refusal(CHANGED)

    def keep(subject: tuple[PropositionType, Order], reply: Reply) -> str:
        added = _store(job, plan.endpoint.model, *subject, reply)
        counts.update(written=added, left_out=subject[1].size - added)
        return "" if added else reply.problem or "The reply had no valid example that was new."

    # Shuffled, so that a job that stops early leaves some of every option.
    random.Random(seed).shuffle(plan.prompts)
    tally = send_metered(attempt, plan.prompts, keep, plan.requests, check_unchanged)
    if tally.failed:
        raise Refusal(
            f"{tally.failed:,} of {plan.requests:,} requests had no reply. Trying again asks only "
            f"for what is missing. The last problem: {tally.last_problem}"
        )
    return {**counts, "tokens": tally.tokens}


@transaction.atomic
def _store(job: Job, model: str, question: PropositionType, order: Order, reply: Reply) -> int:
    job.project.lock()
    if not PropositionType.objects.filter(pk=question.pk).exists():
        return 0
    known, added = written_examples(job.project).filter(type=question), 0
    for text, answer in read_examples(question.spec, order, reply):
        digest = hashlib.sha256(engine.duplicate_key(text).encode()).hexdigest()
        if added < order.size and not known.filter(digest=digest).exists():
            added += WrittenExample.objects.get_or_create(
                type=question,
                digest=digest,
                guideline_version=question.guideline_version,
                defaults={
                    "text": text,
                    "value": answer.option,
                    "spans": spans_to_json(answer.spans) or None,
                    "is_hard": order.looks_like is not None,
                    "model": model.rpartition("/")[2] or model,
                    "job": job,
                },
            )[1]
    return added


def remove_examples(project: Project, first: int, last: int) -> int:
    """By a range of ids, so that a stale page removes none that it did not count."""
    return WrittenExample.objects.filter(type__project=project, pk__range=(first, last)).delete()[0]
