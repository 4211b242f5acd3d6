"""Sending debates' sentences into annotation, and reading them with the trained machine."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.corpus.formats.records import Record
from annotation.importing.actions.imports import add_records
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.outcome import MACHINE_SAYS_YES_FROM
from annotation.labelling.scores.queries import trained_run
from annotation.projects.models import Member, Project
from mlworker.predictions import label_texts
from skill.debates.actions.following import (
    MAX_SENT_DEBATES,
    Sentence,
    adopt_sentences,
    follow_debates,
    sent_numbers,
    sentence_id,
    sentences_in,
    sentences_to_send,
    speaker_names,
    stored_sentences,
)
from skill.debates.models import ORDER_OF_PLAY, Debate, SentDebate
from skill.debates.queries.debates import sending_state
from skill.formats.cells import NAMES
from skill.league.actions.changes import lock_league, note_change, start_labelling
from skill.league.queries import SEND_JOB, unlabelled_debates

LABEL_BATCH_DEBATES = 100


@transaction.atomic
def send_to_annotation(
    project: Project, debate_ids: Sequence[int], by: Member | None = None, seen: str = ""
) -> Job:
    """Start adding each sentence as a proposition. Sending a debate again adds nothing."""
    if len(debate_ids) > MAX_SENT_DEBATES:
        raise Refusal(f"Send at most {MAX_SENT_DEBATES:,} debates at a time.")
    project.lock()
    with_text = project.debates.filter(pk__in=debate_ids, has_text=True).order_by("pk")
    chosen = list(with_text.values_list("pk", flat=True))
    if not chosen:
        raise Refusal("Choose at least one debate that has text, and has not been deleted.")
    check_seen(seen, sending_state(chosen))
    arguments = {"debates": chosen}
    # A job that has begun may have read a text that was replaced since.
    queued = project.jobs.filter(kind=SEND_JOB, status=Job.Status.QUEUED)
    same = next((job for job in queued if job.arguments == arguments), None)
    return same or start_job(project, SEND_JOB, arguments, by)


def send_in_background(attempt: Attempt) -> dict[str, Any]:
    project, by = attempt.project, attempt.job.created_by
    debates = project.debates.filter(pk__in=attempt.arguments["debates"])
    full = debates.select_related("transcript", "instigator", "contender").order_by(*ORDER_OF_PLAY)
    attempt.report(0.1, "Adding sentences")
    with attempt.writing():
        project.lock()
        adopt_sentences(project, attempt.arguments["debates"])
    numbers, stored = sent_numbers(project), stored_sentences(project)
    records = (
        record
        for debate in full.iterator(100)
        for record in _records(debate, numbers.get(debate.pk, debate.pk), stored)
    )
    count = debates.count()
    result = add_records(project, records, f"Sentences of {count:,} debate{'s' * (count != 1)}", by)
    with attempt.writing():
        project.lock()
        unsent = debates.filter(sent=None).values_list("pk", flat=True)
        SentDebate.objects.bulk_create(SentDebate(debate_id=pk) for pk in unsent)
        follow_debates(project, attempt.arguments["debates"])  # one may be corrected meanwhile
    start_labelling(project, by)
    return {"added": result.added, "unchanged": result.unchanged, "rejected": len(result.rejected)}


def label_in_background(attempt: Attempt) -> dict[str, Any]:
    """Only the machine's labels count, so that every debater's shares are measured alike."""
    project = attempt.project
    run = trained_run(project)
    waiting = list(unlabelled_debates(project, run.pk).values_list("pk", flat=True))
    labelled = []
    for number, ids in enumerate(batches(waiting, LABEL_BATCH_DEBATES)):
        attempt.report(number * LABEL_BATCH_DEBATES / len(waiting), "Reading sentences")
        batch = list(SentDebate.objects.filter(pk__in=ids).select_related("debate__transcript"))
        sentences = [list(sentences_in(sent.debate)) for sent in batch]
        labels = label_texts(project, [each.text for debate in sentences for each in debate])
        for sent, own in zip(batch, sentences, strict=True):
            labelled.append(SentDebate(pk=sent.pk, model_run_id=run.pk, **_tally(own, labels)))
    with attempt.writing():
        league = lock_league(project)
        SentDebate.objects.bulk_update(labelled, ["model_run_id", "sentences", "type_counts"], 200)
        if labelled:
            note_change(league, attempt.job.created_by)
    return {"debates": len(labelled)}


def _tally(sentences: Sequence[Sentence], labels: Iterator[dict[str, float]]) -> dict[str, Any]:
    totals = [0, 0]
    counts: list[Counter[str]] = [Counter(), Counter()]
    for sentence in sentences:
        totals[sentence.side] += 1
        for key, probability in next(labels).items():
            counts[sentence.side][key] += int(probability >= MACHINE_SAYS_YES_FROM)
    return {"sentences": totals, "type_counts": counts}


def _records(debate: Debate, sent_as: int, stored: dict[int, dict[str, int]]) -> Iterator[Record]:
    speakers = speaker_names(debate)
    for each in sentences_to_send(debate, stored.get(sent_as, {})):
        yield Record(
            id=sentence_id(sent_as, each),
            text=each.text,
            speaker=speakers[each.side],
            extra={"debate": debate.external_id, "turn": str(each.turn), "side": NAMES[each.side]},
        )
