"""The admin's side: the link, the pool, the list, and what the rest of the site shows."""

import csv
import io

import pytest
from django.test import Client

from annotation.accounts.actions.tokens import create_token
from annotation.common.errors import Refusal
from annotation.jobs.runner import run_job, run_to_end
from annotation.labelling.actions.items import ensure_items, settle
from annotation.labelling.actions.setting_aside import set_aside
from annotation.labelling.models import Item
from annotation.participants.models import Participant, StudyLink
from annotation.participants.queries.links import CHANGEABLE
from annotation.participants.queries.pool import pool_of
from annotation.participants.queries.roster import roster
from annotation.projects.queries import from_files, heldout_team
from annotation.publishing.actions.releases import start_release
from annotation.quality.queries.counts import current_counts
from annotation.study.deletion.actions import delete_project
from annotation.study.splits.actions import assign_unsplit
from tests.participants.taking_part import Person, add_known, make_link

ID = "=5f3a9c0de1"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"questions": 2}, "has 0"),
        ({"completion_code": "A", "screened_out_code": "a"}, "different code"),
        ({"completion_code": "https://example.org/?cc=A"}, "no address"),
        ({"return_url": "javascript:alert(1)"}, "whole address"),
        ({"quota": 0}, "from 1"),
        ({"answers_per_item": 99}, "overlap"),
    ],
)
def test_a_bad_link_changes_nothing(corpus, given, cause):
    with pytest.raises(Refusal, match=cause):
        make_link(corpus, **given)
    assert not StudyLink.objects.exists()
    assert not Item.objects.exists()


def test_the_form_that_adds_a_qualification_does_not_let_everyone_pass(corpus, admin, client_of):
    link = make_link(corpus)
    add_known(corpus, ["yes", "no"])
    form = {name: getattr(link, name) for name in CHANGEABLE} | {"questions": 2, "places": 50}
    client_of(admin).post(f"/p/{corpus.slug}/participants/{link.pk}/change/", form)
    link.refresh_from_db()
    assert (link.pass_mark, link.starts_per_minute) == (2, 50)


def test_whoever_is_set_aside_stays_on_the_list_with_their_work(corpus):
    link = make_link(corpus)
    anna = Person(link, "anna").begin()
    anna.finish()
    set_aside(anna.row.member)
    anna.sync()
    (row,) = roster(link, current_counts(corpus))
    assert (row.status, row.texts, row.is_set_aside) == ("finished", 4, True)


def test_a_second_link_draws_more_of_the_corpus(corpus):
    make_link(corpus, places=2)
    assert pool_of(corpus).texts == 4
    make_link(corpus, places=3)
    assert (pool_of(corpus).texts, pool_of(corpus).missing) == (12, 0)


def test_after_a_hand_out_the_pool_takes_only_what_it_needs_from_the_shares(corpus, first):
    assign_unsplit(corpus)
    ensure_items(corpus, corpus.propositions.all())
    Item.objects.update(queue="annotate", owner=first, wanted=1)
    settle(Item.objects.all())
    link = make_link(corpus, places=2)
    assert Item.objects.filter(owner=first).count() == 16
    for name in ("anna", "ben"):
        Person(link, name).begin().finish()
    assert Item.objects.filter(state="final", answered=2).count() == 4
    assert heldout_team(corpus) == [first]


def test_a_finished_crowd_is_led_to_a_release_and_not_to_the_machine(corpus, admin, client_of):
    Person(make_link(corpus, answers_per_item=1, places=1), ID).begin().finish()
    steps = client_of(admin).get(f"/p/{corpus.slug}/").context["steps"]
    assert [each.route for each in steps] == ["export", "study-links"]


def test_ids_reach_the_admins_list_and_nothing_else(corpus, admin, client_of, settings):
    link = make_link(corpus, answers_per_item=1)
    Person(link, ID).begin().finish()
    client, base = client_of(admin), f"/p/{corpus.slug}/"
    assert ID in client.get(f"{base}participants/{link.pk}/").text
    text = client.get(f"{base}participants/{link.pk}/participants.csv").content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["platform_id"], row["status"], row["texts"]) == (f"'{ID}", "finished", "4")
    for path in ("", "team/", "people/"):
        page = client.get(base + path).text
        assert "Participant 1" not in page
        assert "Nobody on the team" not in page
    assert "Follow the participants" in client.get(base).text
    assert not from_files(corpus).exists()
    run_to_end(start_release(corpus, "v1", "Notes", by=admin))
    files = [each for each in (settings.ARGUMARK_HOME / "releases").rglob("*") if each.is_file()]
    assert files
    assert not any(ID[1:].encode() in each.read_bytes() for each in files)


def test_the_api_makes_follows_and_closes_a_link(corpus, admin):
    script = Client(headers={"Authorization": f"Bearer {create_token(admin.user, 'Test')}"})
    base, as_json = f"/api/v1/projects/{corpus.slug}/", {"content_type": "application/json"}
    body = {"name": "A", "platform": "prolific", "consent": "Yes?", "places": 2, "quota": 2}
    made = script.post(f"{base}study-links/", body, **as_json).json()
    assert made["address"].endswith(
        "/?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    Person(StudyLink.objects.get(), "anna").begin().finish()
    address = f"{base}study-links/{made['id']}/"
    (row,) = script.get(f"{address}participants/").json()["results"]
    assert (row["platform_id"], row["code"]) == ("anna", made["completion_code"])
    change = {"is_closed": True, "seen": made["seen"]}
    assert script.patch(address, change, **as_json).json()["is_closed"]
    assert script.patch(address, change, **as_json).status_code >= 400


def test_deleting_the_project_erases_its_participants(corpus, admin, client_of):
    link = make_link(corpus)
    anna = Person(link, "anna").begin()
    anna.finish()
    Person(link, "trial", client_of(admin)).begin()
    run_job(delete_project(corpus, corpus.name).pk)
    assert not Participant.stored.exists()
    assert anna.client.get(anna.home).status_code == 404
