from datetime import timedelta

import pytest
from django.db.models.functions import Length
from django.utils import timezone

from annotation.accounts.models import User
from annotation.common.prepared import prepared
from annotation.projects.actions.projects import create_project
from annotation.projects.models import Member


def members(slugs, before, *, most):
    found = Member.objects.filter(project__slug__in=slugs, joined_at__lt=before)
    return found.select_related("project").annotate(letters=Length("name"))[:most]


def described(member):
    return member.pk, member.roles, member.joined_at, member.letters, member.project.slug


@pytest.mark.django_db
def test_a_prepared_query_finds_what_its_queryset_does_whatever_it_was_asked_before():
    admin = User.objects.create(username="ada", is_superuser=True)
    for slug in "abc":
        create_project(slug, admin)
    now, run = timezone.now(), prepared(members)
    for slugs, before, most, count in [
        ({"a"}, now, 9, 1),
        (["a", "b", "c"], now, 9, 3),
        (["a", "b", "c"], now, 2, 2),
        (["a", "%s' OR ''='"], now, 9, 1),
        (["a"], now - timedelta(days=1), 9, 0),
        ([], now, 9, 0),
    ]:
        found = list(map(described, run(slugs, before, most=most)))
        assert found == list(map(described, members(slugs, before, most=most)))
        assert len(found) == count
