"""Making a study link, changing it, and helping a participant back in."""

import math
import re
import secrets
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction

from annotation.accounts.models import digest_of
from annotation.common.errors import Refusal
from annotation.common.files.sources import is_storable
from annotation.common.seen import check_seen
from annotation.participants.actions.pool import fill_pool
from annotation.participants.models import Participant, Platform, StudyLink
from annotation.participants.queries.links import (
    CHANGEABLE,
    PROLIFIC_ID,
    PROLIFIC_RETURN,
    link_state,
)
from annotation.participants.queries.qualification import known_count
from annotation.projects.models import Project
from annotation.questions.queries import active_types
from annotation.study.settings.actions import change_settings

# The least and the most that each number may be.
LIMITS = {
    "quota": (1, 2000),
    "places": (1, 5000),
    "starts_per_minute": (1, 5000),
    "questions": (0, 30),
}
LONGEST = {"name": 100, "consent": 20_000, "return_url": 500}
CODES = ("completion_code", "screened_out_code", "no_consent_code")
# None that is easily taken for another.
CODE_LETTERS = "ACDEFHJKLMNPRTUVWXY34679"
USUAL_QUESTIONS = 5
USUAL_PASS_SHARE = 0.8
FEWEST_STARTS = 10


def new_code() -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(8))


def new_secret() -> str:
    return secrets.token_urlsafe(32)


@transaction.atomic
def create_link(project: Project, answers_per_item: int | None = None, **given: Any) -> StudyLink:
    """Takes the fields of a StudyLink, and fills the pool for it."""
    project.lock()
    if not project.propositions.exists() or not active_types(project):
        raise Refusal("Participants need texts and a question. Import a corpus and add one first.")
    link = StudyLink(project=project, token=secrets.token_urlsafe(12), **given)
    if link.is_prolific:
        link.id_parameter = PROLIFIC_ID
    link.id_parameter = link.id_parameter or "id"
    if link.questions is None:
        link.questions = min(USUAL_QUESTIONS, known_count(project))
    _complete(link)
    _check(link)
    _check_known(link)
    link.save()
    if answers_per_item is not None:
        change_settings(project, overlap=answers_per_item)
    fill_pool(project)
    return link


@transaction.atomic
def change_link(link: StudyLink, *, seen: str = "", **changes: Any) -> None:
    """Takes any of CHANGEABLE. Whoever has begun keeps their consent text and their questions."""
    link.project.lock()
    link.refresh_from_db(fields=CHANGEABLE)
    check_seen(seen, link_state(link))
    places, questions = link.places, link.questions
    pass_mark, rate = link.pass_mark, link.starts_per_minute
    for name, value in changes.items():
        setattr(link, name, value)
    link.questions = link.questions or 0
    # A form sends these two again unseen. Left alone, they follow what they depend on.
    if link.questions != questions and link.pass_mark == pass_mark:
        link.pass_mark = _usual_pass_mark(link)
    if link.starts_per_minute == rate == max(places, FEWEST_STARTS):
        link.starts_per_minute = max(link.places, FEWEST_STARTS)
    _complete(link)
    _check(link)
    if link.questions != questions:
        _check_known(link)
    link.save()
    if link.places > places:
        fill_pool(link.project)


def renew_secret(participant: Participant) -> str:
    """For someone who has lost their way back. The old secret ends, in every browser."""
    secret = new_secret()
    Participant.objects.filter(pk=participant.pk).update(digest=digest_of(secret))
    return secret


def _usual_pass_mark(link: StudyLink) -> int:
    return math.ceil(link.questions * USUAL_PASS_SHARE)


def _complete(link: StudyLink) -> None:
    """Fill in what was left blank."""
    link.name, link.consent = link.name.strip(), link.consent.replace("\r\n", "\n").strip()
    if link.starts_per_minute is None:
        # A whole class can start in the same minute.
        link.starts_per_minute = max(link.places, FEWEST_STARTS)
    if link.pass_mark is None or not link.questions:
        link.pass_mark = _usual_pass_mark(link)
    if link.is_prolific:
        link.return_url = PROLIFIC_RETURN
        # Prolific knows one code for each way to end, so nobody can have their own.
        for name in CODES:
            setattr(link, name, getattr(link, name) or new_code())


def _check(link: StudyLink) -> None:
    if link.platform not in Platform.values:
        raise Refusal(f"The platform is {' or '.join(Platform.values)}.")
    if not link.name or not link.consent:
        raise Refusal("A link needs a name, and a consent text for people to agree to.")
    for name, most in LONGEST.items():
        if len(text := getattr(link, name)) > most or not is_storable(text):
            raise Refusal(f"The {name.replace('_', ' ')} takes at most {most:,} plain characters.")
    for name, (least, most) in LIMITS.items():
        if not least <= getattr(link, name) <= most:
            raise Refusal(f"“{name.replace('_', ' ').capitalize()}” goes from {least} to {most:,}.")
    if not 0 <= link.pass_mark <= link.questions:
        raise Refusal(f"The pass mark goes from 0 to the {link.questions} questions asked.")
    codes = [code for name in CODES if (code := getattr(link, name))]
    if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", code) for code in codes):
        raise Refusal("A code has at most 64 letters, digits and hyphens. Give it with no address.")
    if len({code.casefold() for code in codes}) < len(codes):
        raise Refusal("Each way to end needs a different code, or you could not tell them apart.")
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,40}", link.id_parameter):
        raise Refusal("The id's parameter is a short name with no spaces, such as workerId.")
    if link.return_url:
        try:
            URLValidator(["https", "http"])(link.return_url)
        except ValidationError:
            raise Refusal("The return address must be a whole address, with https://.") from None


def _check_known(link: StudyLink) -> None:
    if link.questions > (known := known_count(link.project)):
        raise Refusal(
            f"A qualification of {link.questions} needs as many known answers, and this project "
            f"has {known}. Add some, or ask fewer."
        )
