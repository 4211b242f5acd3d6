from dataclasses import dataclass
from typing import Any

from rest_framework import serializers

from annotation.common.api.fields import Seen
from annotation.common.errors import Refusal
from annotation.common.seen import fingerprint
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from skill.debates.actions import debaters, splitting
from skill.debates.queries.appearances import (
    Group,
    appearances_of,
    by_partner,
    by_tournament,
    career_state,
)
from skill.debates.queries.duplicates import likely_duplicates, with_people
from skill.debates.queries.names import debater_named, spelling_named
from skill.formats.records import name_key
from skill.league.queries import league_of

routes = Routes("Debaters")


@dataclass(frozen=True)
class DebatesWith:
    name: str
    debates: int


@dataclass(frozen=True)
class DebaterDetails:
    name: str
    institution: str
    spellings: list[str]
    split_from: str | None
    tournaments: list[DebatesWith]
    partners: list[DebatesWith]
    # Send it with a split, to refuse one that is stale.
    seen: str


class NamedDebaterSerializer(serializers.Serializer):
    debater = serializers.CharField(help_text="A name, or `Name (School)` among namesakes.")


class DuplicateSerializer(serializers.Serializer):
    first = serializers.CharField(help_text="The one with more debates.")
    second = serializers.CharField()
    reason = serializers.CharField()
    seen = serializers.SerializerMethodField(help_text="Send it with their merge.")

    def get_seen(self, duplicate: Any) -> str:
        return fingerprint(career_state(duplicate.first, duplicate.second))


class DismissalSerializer(serializers.Serializer):
    first = serializers.CharField()
    second = serializers.CharField()
    is_dismissed = serializers.BooleanField(default=True, help_text="False takes it back.")


class DebaterMergeSerializer(serializers.Serializer):
    spelling = serializers.CharField()
    into = serializers.CharField()
    seen = Seen()


class DebaterRenameSerializer(NamedDebaterSerializer):
    name = serializers.CharField()
    institution = serializers.CharField(required=False, allow_blank=True)


class DebaterSplitSerializer(DebaterRenameSerializer):
    """`name` and `institution` are the other person's. The lists say which debates are theirs."""

    tournaments = serializers.ListField(child=serializers.CharField(), default=list)
    partners = serializers.ListField(child=serializers.CharField(), default=list, max_length=100)
    debates = serializers.ListField(child=serializers.IntegerField(), default=list)
    seen = Seen()


class DebaterSpellingSerializer(serializers.Serializer):
    spelling = serializers.CharField()


@routes.get("debater/", READERS, query=NamedDebaterSerializer, reply=DebaterDetails)
def get_debater(member: Member, query: dict[str, Any]) -> DebaterDetails:
    """Read a person's names, tournaments and partners."""
    person = debater_named(member.project, query["debater"])
    appearances = appearances_of(person)

    def counted(groups: list[Group]) -> list[DebatesWith]:
        return [DebatesWith(group.name, group.debates) for group in groups]

    return DebaterDetails(
        person.name,
        person.institution,
        [str(each) for each in person.spellings.order_by("key")],
        str(person.split_from) if person.split_from else None,
        counted(by_tournament(appearances)),
        counted(by_partner(appearances)),
        fingerprint(career_state(person)),
    )


@routes.get("debaters/duplicates/", ADMINS, reply=DuplicateSerializer, paged=True)
def list_duplicates(member: Member) -> list[Any]:
    """List the pairs of names that may be one person, the likeliest first."""
    return with_people(likely_duplicates(league_of(member.project)))


@routes.post("debaters/dismiss/", ADMINS, body=DismissalSerializer)
def dismiss_duplicate(member: Member, body: dict[str, Any]) -> None:
    """Say that two names are two people."""
    one, other = (spelling_named(member.project, body[key]) for key in ("first", "second"))
    debaters.tell_apart(one, other, body["is_dismissed"])


@routes.post("debaters/merge/", ADMINS, body=DebaterMergeSerializer)
def merge_debaters(member: Member, body: dict[str, Any]) -> None:
    """Merge two spellings of a debater."""
    spelling = spelling_named(member.project, body["spelling"])
    kept = debater_named(member.project, body["into"])
    debaters.merge_debaters(spelling, kept, member, body.get("seen", ""))


@routes.post("debaters/unmerge/", ADMINS, body=DebaterSpellingSerializer)
def undo_merge_of_debaters(member: Member, body: dict[str, Any]) -> None:
    """Make a merged spelling a debater again, with its own debates."""
    debaters.undo_merge(spelling_named(member.project, body["spelling"]), member)


@routes.post("debaters/rename/", ADMINS, body=DebaterRenameSerializer)
def rename_debater(member: Member, body: dict[str, Any]) -> None:
    """Rename a debater. Later files may go on using the old name."""
    person = debater_named(member.project, body["debater"])
    debaters.rename_debater(person, body["name"], member, institution=body.get("institution"))


@routes.post("debaters/split/", ADMINS, body=DebaterSplitSerializer)
def split_debater(member: Member, body: dict[str, Any]) -> None:
    """Split a name that is two people, by tournaments, partners or debates' numbers."""
    person = debater_named(member.project, body["debater"])
    played, tournaments = by_tournament(appearances_of(person)), []
    for name in body["tournaments"]:
        if not (keys := [each.key for each in played if name_key(each.name) == name_key(name)]):
            raise Refusal(f"“{person}” has no debate at “{name}”.")
        tournaments += keys
    partners = [debater_named(member.project, name).pk for name in body["partners"]]
    share = splitting.Share(tournaments, partners, set(body["debates"]))
    name, school = body["name"], body.get("institution")
    splitting.split_debater(person, share, name, school, member, body.get("seen", ""))


@routes.post("debaters/unsplit/", ADMINS, body=NamedDebaterSerializer)
def undo_split_of_debater(member: Member, body: dict[str, Any]) -> None:
    """Give a person's debates back to the one from whom they were split."""
    splitting.undo_split(spelling_named(member.project, body["debater"]), member)
