"""Study links, their places, and their addresses."""

from datetime import timedelta
from urllib.parse import quote

from django.db.models import Q
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from annotation.accounts.models import digest_of
from annotation.common.seen import State
from annotation.participants.models import COMPLETED, Participant, Status, StudyLink

# Prolific fills in `{{%NAME%}}` for each of these.
PROLIFIC_ID, PROLIFIC_STUDY, PROLIFIC_SESSION = "PROLIFIC_PID", "STUDY_ID", "SESSION_ID"
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"

# What can be changed while people take part.
CHANGEABLE = (
    *("name", "consent", "places", "starts_per_minute", "questions", "pass_mark"),
    *("completion_code", "screened_out_code", "no_consent_code", "return_url", "is_closed"),
)


def link_with(token: str) -> StudyLink:
    links = StudyLink.objects.select_related("project").filter(project__deleted_at=None)
    if link := links.filter(token=token).first():
        return link
    raise Http404("There is no study at this address. Check that you have the whole link.")


def participant_with(link: StudyLink, secret: str) -> Participant | None:
    theirs = Participant.stored.filter(link=link, digest=digest_of(secret))
    if found := theirs.select_related("member").first():
        found.link = link
        found.project = found.member.project = link.project
    return found


def places_taken(link: StudyLink) -> int:
    """Whoever did not qualify, or has gone away, holds none."""
    since = timezone.now() - timedelta(minutes=link.away_minutes)
    is_present = Q(status=Status.STARTED, seen_at__gte=since)
    return link.participants.filter(Q(status__in=COMPLETED) | is_present).count()


def link_state(link: StudyLink) -> State:
    return {f"its {name.replace('_', ' ')}": getattr(link, name) for name in CHANGEABLE}


def consent_state(link: StudyLink) -> State:
    return {"the text that you are asked to agree to": [link.consent]}


def study_address(link: StudyLink, site: str) -> str:
    """What to give the platform. `site` has no path."""
    address = site + reverse("study", args=[link.token])
    if not link.is_prolific:
        return address
    names = (PROLIFIC_ID, PROLIFIC_STUDY, PROLIFIC_SESSION)
    return address + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in names)


def return_address(link: StudyLink, code: str, platform_id: str) -> str:
    address = link.return_url.replace("{code}", quote(code, safe=""))
    return address.replace("{id}", quote(platform_id, safe=""))
