from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request

from annotation.common.api.fields import Fingerprint, SeenSerializer, Text, Whole
from annotation.participants.actions import links
from annotation.participants.actions.pool import fill_pool
from annotation.participants.models import Participant, Platform, StudyLink
from annotation.participants.queries.links import link_state, places_taken, study_address
from annotation.participants.queries.pool import StudyPool, pool_of
from annotation.participants.queries.roster import RosterRow, payment_reply, roster
from annotation.projects.fields import PersonSerializer
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.quality.queries.counts import current_counts

routes = Routes("Participants")
LINK = "study-links/<int:link_id>/"


class LinkTermsSerializer(serializers.Serializer):
    starts_per_minute = Whole(required=False, help_text="By default, all places.")
    questions = Whole(required=False, help_text="Of the qualification. By default, up to 5.")
    pass_mark = Whole(required=False, help_text="By default, 80% of the questions.")
    completion_code = Text()
    screened_out_code = Text()
    no_consent_code = Text()
    return_url = Text(help_text="Outside Prolific. `{code}` and `{id}` in it are filled in.")


class NewStudyLinkSerializer(LinkTermsSerializer):
    name = serializers.CharField()
    platform = serializers.ChoiceField(Platform.values)
    consent = serializers.CharField(help_text="In Markdown.")
    places = Whole()
    quota = Whole(help_text="Texts for each participant.")
    answers_per_item = Whole(required=False, help_text="Sets the project's overlap.")
    id_parameter = Text()


class StudyLinkChangeSerializer(LinkTermsSerializer, SeenSerializer):
    name = Text()
    consent = Text()
    places = Whole(required=False)
    is_closed = serializers.BooleanField(required=False)


class StudyLinkSerializer(NewStudyLinkSerializer):
    answers_per_item = Whole(source="project.overlap")
    id = serializers.IntegerField()
    address = serializers.SerializerMethodField(help_text="To follow the site's own address.")
    taken = serializers.SerializerMethodField()
    is_closed = serializers.BooleanField()
    seen = Fingerprint(link_state)

    def get_address(self, link: StudyLink) -> str:
        return study_address(link, "")

    def get_taken(self, link: StudyLink) -> int:
        return places_taken(link)


class ParticipantSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    member = PersonSerializer()
    platform_id = serializers.CharField()
    consent = serializers.CharField(help_text="The text that they agreed to.")
    started_at = serializers.DateTimeField()


class ResumeLinkSerializer(serializers.Serializer):
    url = serializers.CharField()


def _link(member: Member, link_id: int) -> StudyLink:
    return get_object_or_404(member.project.study_links, pk=link_id)


@routes.get("study-links/", ADMINS, reply=StudyLinkSerializer, paged=True)
def list_study_links(member: Member) -> list[StudyLink]:
    """List the study links."""
    return list(member.project.study_links.all())


@routes.post(
    "study-links/", ADMINS, body=NewStudyLinkSerializer, reply=StudyLinkSerializer, status=201
)
def create_study_link(member: Member, body: dict[str, Any]) -> StudyLink:
    """Make a study link, and fill the pool for it."""
    return links.create_link(member.project, **body)


@routes.patch(LINK, ADMINS, body=StudyLinkChangeSerializer, reply=StudyLinkSerializer)
def change_study_link(member: Member, link_id: int, body: dict[str, Any]) -> StudyLink:
    """Change a study link, close it, or open it again."""
    link = _link(member, link_id)
    links.change_link(link, **body)
    return link


@routes.get(f"{LINK}participants/", ADMINS, reply=RosterRow, paged=True)
def list_participants(member: Member, link_id: int) -> list[RosterRow]:
    """See who took part, their time and their quality."""
    return roster(_link(member, link_id), current_counts(member.project))


@routes.get(f"{LINK}payments/", ADMINS, download=["text/csv"])
def download_participants(member: Member, link_id: int) -> HttpResponse:
    """Download the list for payment."""
    return payment_reply(_link(member, link_id))


@routes.get("participants/<int:participant_id>/", ADMINS, reply=ParticipantSerializer)
def get_participant(member: Member, participant_id: int) -> Participant:
    """See what a participant agreed to, and when."""
    return get_object_or_404(member.project.participants, pk=participant_id)


@routes.post("participants/<int:participant_id>/resume-link/", ADMINS, reply=ResumeLinkSerializer)
def renew_resume_link(member: Member, participant_id: int, request: Request) -> dict[str, str]:
    """Make a new resume link, which ends the old one."""
    person = get_object_or_404(member.project.participants, pk=participant_id)
    path = reverse("study-resume", args=[person.link.token, links.renew_secret(person)])
    return {"url": request.build_absolute_uri(path)}


@routes.get("pool/", ADMINS, reply=StudyPool)
def get_pool(member: Member) -> StudyPool:
    """See whether the pool has enough work for the open links."""
    return pool_of(member.project)


@routes.post("pool/fill/", ADMINS, reply=StudyPool)
def add_to_pool(member: Member) -> StudyPool:
    """Add the texts that the open links lack, as far as the corpus has them."""
    fill_pool(member.project)
    return pool_of(member.project)
