from typing import Any

from rest_framework import serializers

from annotation.accounts.models import User
from annotation.projects.access import EVERYONE, check_may_create
from annotation.projects.actions import projects
from annotation.projects.models import Member, Purpose, Role
from annotation.projects.queries import memberships
from annotation.projects.routes import ANY_ACCOUNT, Routes

routes = Routes("Projects")


class ProjectSerializer(serializers.Serializer):
    slug = serializers.CharField(source="project.slug")
    name = serializers.CharField(source="project.name")
    purpose = serializers.ChoiceField(Purpose.values, source="project.purpose")
    is_sample = serializers.BooleanField(source="project.is_sample")
    roles = serializers.ListField(child=serializers.ChoiceField(Role.values), help_text="Your own.")


class NewProjectSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=projects.MAX_NAME)
    purpose = serializers.ChoiceField(
        Purpose.values, default="dataset", help_text="It chooses only the menu and the Overview."
    )
    schemes = serializers.ListField(
        child=serializers.CharField(max_length=50),
        required=False,
        min_length=1,
        max_length=30,
        help_text="Its first questions, by the keys that `schemes/` lists. Absent: `four-types`.",
    )


@routes.get("projects/", ANY_ACCOUNT, reply=ProjectSerializer, paged=True)
def list_projects(user: User) -> list[Member]:
    """List your projects."""
    return memberships(user)


@routes.post(
    "projects/", ANY_ACCOUNT, body=NewProjectSerializer, reply=ProjectSerializer, status=201
)
def create_project(user: User, body: dict[str, Any]) -> Member:
    """Create a project.

    You must be a site admin, or the admin of another project. You get every role in it.
    """
    check_may_create(user)
    return projects.create_project(creator=user, **body).members.get()


@routes.get("", EVERYONE, reply=ProjectSerializer)
def get_project(member: Member) -> Member:
    """Get a project."""
    return member
