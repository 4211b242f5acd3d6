"""A participant's way from consent to their code."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

from django.db import transaction
from django.utils import timezone

from annotation.accounts.models import digest_of
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.labelling.actions.leases import release
from annotation.labelling.checks.mixing import keep_from_checks
from annotation.labelling.checks.queries import is_right
from annotation.labelling.models import Item
from annotation.participants.actions.links import new_code
from annotation.participants.models import Participant, Status, StudyLink
from annotation.participants.queries.links import CHANGEABLE, consent_state, places_taken
from annotation.participants.queries.pool import pool_items
from annotation.participants.queries.qualification import draw_questions, spec_asked
from annotation.projects.models import Project
from annotation.questions.queries import active_types

MAX_ID = 100


def id_digest(platform_id: str) -> str:
    """Equal for two spellings of one id."""
    return digest_of("".join(unicodedata.normalize("NFKC", platform_id).casefold().split()))


def is_an_id(text: str) -> bool:
    """A platform's preview leaves its placeholder in the address."""
    is_placeholder = "{" in text or "}" in text
    return 0 < len(text.strip()) <= MAX_ID and text.isprintable() and not is_placeholder


def why_no_start(link: StudyLink) -> str:
    """Blank if a newcomer can start."""
    if link.is_closed:
        return "This study is closed, and takes no new participants."
    if places_taken(link) >= link.places:
        return "All places in this study are taken. One may come free, so you can try again later."
    if not pool_items(link.project).exists():
        return "This study has no work left at present."
    return ""


@transaction.atomic
def start(
    link: StudyLink,
    platform_id: str,
    secret: str,
    *,
    seen: str,
    study_id: str = "",
    session_id: str = "",
    is_trial: bool = False,
) -> Participant:
    """Record the consent, and take a place. `seen` is that of the text which they agreed to."""
    project = link.project
    project.lock()
    link.refresh_from_db(fields=CHANGEABLE)
    if not is_an_id(platform_id):
        raise Refusal(f"An id has 1 to {MAX_ID} ordinary characters.")
    if own := Participant.stored.filter(digest=digest_of(secret)).first():
        if own.link_id == link.pk and id_digest(own.platform_id) == id_digest(platform_id):
            return own
        raise Refusal("This browser has just started under another id. Load the page again.")
    if not is_trial:
        _check_may_start(link, platform_id)
    check_seen(seen, consent_state(link))
    name = "A trial" if is_trial else _next_name(project)
    member = project.members.create(name=name, is_participant=True)
    # Or the work page would open with the guideline that they have just read, as news.
    member.guidelines_read = {str(it.pk): it.guideline_version for it in active_types(project)}
    member.save(update_fields=["guidelines_read"])
    questions = draw_questions(project, link.questions)
    keep_from_checks(member, Item.objects.filter(pk__in=[each["item"] for each in questions]))
    return link.participants.create(
        project=project,
        member=member,
        platform_id=platform_id.strip(),
        # A trial leaves the id free.
        id_digest=digest_of(secret) if is_trial else id_digest(platform_id),
        study_id=study_id if is_an_id(study_id) else "",
        session_id=session_id if is_an_id(session_id) else "",
        digest=digest_of(secret),
        consent=link.consent,
        qualification=questions,
        # If known answers have been removed, as many mistakes are still allowed.
        pass_mark=max(link.pass_mark - link.questions + len(questions), 0),
        is_trial=is_trial,
    )


def _next_name(project: Project) -> str:
    """An imported export of an earlier study brings its own "Participant 1"."""
    names = (f"Participant {number}" for number in count(project.participants.count() + 1))
    taken = set(project.members.values_list("name", flat=True))
    return next(name for name in names if name not in taken)


def _check_may_start(link: StudyLink, platform_id: str) -> None:
    if earlier := link.project.participants.filter(id_digest=id_digest(platform_id)).first():
        if earlier.link_id != link.pk:
            raise Refusal("This id has taken part in this study already, through another link.")
        raise Refusal(
            "This id has started already. Go on in the browser where you began, or open your "
            "resume link. If you have neither, ask the researcher for a new resume link."
        )
    if cause := why_no_start(link):
        raise Refusal(cause)
    recent = link.participants.filter(started_at__gt=timezone.now() - timedelta(minutes=1))
    if recent.count() >= link.starts_per_minute:
        raise Refusal("Many people are starting just now. Wait a minute, and try again.")


@contextmanager
def present(participant: Participant) -> Iterator[bool]:
    """Holds the lock, and saves their progress. Says whether they may go on: someone who was away
    gets a place again only if one is free.
    """
    progress = ["has_read_guideline", "qualification", "texts", "status", "code"]
    progress += ["seen_at", "ended_at"]
    with transaction.atomic():
        participant.project.lock()
        participant.refresh_from_db(fields=progress)
        participant.member.refresh_from_db(fields=["is_paused", "paused_at", "set_aside_at"])
        may_go_on = not (participant.has_ended or has_lost_place(participant))
        if may_go_on and not participant.member.is_paused:
            participant.seen_at = timezone.now()
        yield may_go_on
        participant.save(update_fields=progress)


def has_lost_place(participant: Participant) -> bool:
    link = participant.link
    if participant.is_trial or not participant.is_away:
        return False
    return link.is_closed or places_taken(link) >= link.places


def read_guideline(participant: Participant) -> None:
    with present(participant) as may_go_on:
        participant.has_read_guideline |= may_go_on


def answer_question(participant: Participant, number: int, value: str) -> None:
    """Of the qualification, counted from 1. Only the first answer to each counts."""
    with present(participant) as may_go_on:
        is_next = participant.asked + 1 == number <= len(participant.qualification)
        if not (may_go_on and participant.has_read_guideline and is_next):
            return
        question = participant.qualification[number - 1]
        spec = spec_asked(question)
        if value not in spec.ranks:
            raise Refusal("Choose one of the answers.")
        question.update(given=value, is_right=is_right(spec, value, question["option"]))
        if number == len(participant.qualification) and not participant.is_qualified:
            _end(participant, Status.SCREENED_OUT)


def finish_if_done(participant: Participant, *, is_dry: bool) -> None:
    """Inside `present`. Nobody is kept waiting for what others hold, and may never give back."""
    if participant.texts >= participant.quota:
        if participant.status == Status.RAN_DRY:  # answers came late
            participant.status = Status.FINISHED
        elif not participant.has_ended:
            _end(participant, Status.FINISHED)
    elif is_dry:
        _end(participant, Status.RAN_DRY)


def _end(participant: Participant, status: Status) -> None:
    link = participant.link
    code = link.screened_out_code if status == Status.SCREENED_OUT else link.completion_code
    participant.status, participant.code = status, code or new_code()
    participant.ended_at = timezone.now()
    release(participant.member.assignments.all())
