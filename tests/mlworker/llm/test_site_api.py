import pytest

from annotation.accounts.models import User
from mlworker.llm.key_file import read_key
from mlworker.llm.models import WrittenExample
from mlworker.llm.queries.access import current_consent
from tests.api.client import CheckedClient, api_client, checked
from tests.llm_stand_in import KEY

LLM = "/api/v1/llm/"


@pytest.fixture
def root(db):
    return api_client(User.objects.create_user("root", is_superuser=True))


def test_a_site_admin_sets_tries_and_removes_it_and_never_reads_the_key(root, stand_in):
    assert checked(root.get(LLM))["endpoint"] is None
    assert root.patch(LLM, {"model": "small"}).status_code == 422
    first = checked(root.patch(LLM, {"address": stand_in.address, "model": "small", "key": KEY}))
    changed = checked(root.patch(LLM, {"reply_tokens": 500, "seen": first["seen"]}))
    assert changed["endpoint"] == first["endpoint"] | {"reply_tokens": 500, "has_key": True}
    assert read_key(stand_in.address) == KEY
    tried, refused = checked(root.post(f"{LLM}test/")), root.patch(LLM, {"key": f"{KEY} x"})
    assert "The server works" in tried["result"] and refused.status_code == 422
    assert KEY not in str([first, changed, tried, refused.json()])
    assert root.delete(f"{LLM}?seen={first['seen']}").status_code == 422
    checked(root.delete(f"{LLM}?seen={changed['seen']}"))
    assert checked(root.get(LLM))["endpoint"] is None and not read_key(stand_in.address)


def test_another_address_gets_neither_the_key_nor_the_consent(root, project, consent, stand_in):
    changed = checked(root.patch(LLM, {"address": f"{stand_in.address}/other"}))
    assert not changed["endpoint"]["has_key"] and current_consent(project) is None


def test_examples_are_removed_by_a_range_of_ids(project, admin):
    job, question = project.jobs.create(kind="llm-write"), project.types.first()
    first, second, third = (
        WrittenExample.objects.create(type=question, guideline_version=1, job=job, digest=text)
        for text in "abc"
    )
    CheckedClient(admin).delete(f"llm/examples/?first={first.pk}&last={second.pk}")
    assert list(WrittenExample.objects.all()) == [third]
