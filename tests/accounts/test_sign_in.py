import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core import signing
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotation.accounts.actions import accounts, guesses, passwords
from annotation.accounts.models import CacheEntry, User
from annotation.common.errors import Refusal
from annotation.projects.models import Role
from tests.live_site import PASSWORD

NEW = {"password": "quite another phrase", "password_again": "quite another phrase"}


def sign_in(name, password=PASSWORD, address="192.0.2.1", **more):
    data = {"username": name, "password": password, **more}
    return Client(REMOTE_ADDR=address).post(reverse("sign-in"), data)


def test_the_first_admin_link_works_once_and_joins_existing_projects(client, project):
    link = reverse("first-admin", args=[accounts.first_admin_token()])
    assert client.post(link, {"username": "ada", **NEW}).url == "/"
    ada = User.objects.get()
    assert ada.is_superuser
    assert set(ada.memberships.get(project=project).roles) == set(Role)
    assert Client().post(link, {"username": "eve", **NEW}).status_code == 400
    assert User.objects.count() == 1
    assert accounts.first_admin_token() is None


def test_a_made_up_first_admin_link_creates_nobody(client, db):
    token = signing.TimestampSigner(key="guess", salt="first-admin", sep=".").sign("new")
    response = client.post(reverse("first-admin", args=[token]), {"username": "eve", **NEW})
    assert response.status_code == 400
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [
        ("FIRST", PASSWORD, "taken"),
        ("two words", PASSWORD, "no spaces"),
        ("nul\0", PASSWORD, "letters"),
        ("ada", "short", "too short"),
        ("ada", "password123", "too common"),
        ("ada", "x" * 501, "at most"),
    ],
)
def test_a_bad_name_or_password_is_refused_with_its_cause(first, name, password, cause):
    with pytest.raises(Refusal, match=cause):
        accounts.create_account(name, password)
    assert User.objects.count() == 1


def test_a_name_signs_in_whatever_its_letter_case(first):
    assert sign_in(" First ", next="/p/study/").url == "/p/study/"


@pytest.mark.parametrize("elsewhere", ["https://example.org/", "//example.org", "javascript:1"])
def test_signing_in_never_leads_to_another_site(first, elsewhere):
    assert sign_in("first", next=elsewhere).url == "/"


def test_a_deactivated_account_is_signed_out_and_stays_out(first, client_of):
    client = client_of(first)
    accounts.update_account(first.user, is_active=False, is_site_admin=False)
    assert client.get("/").status_code == 302
    assert b"do not match" in sign_in("first").content


@pytest.mark.parametrize("name", ["first", "nobody"])
def test_five_wrong_passwords_stop_further_tries_whether_or_not_the_name_exists(first, name):
    assert [sign_in(name, "wrong").status_code for _ in range(5)] == [200] * 5
    refused = sign_in(name.upper())
    assert refused.status_code == 429
    assert b"Try again in 15 min" in refused.content


def test_throttling_spares_other_addresses_and_ends_in_time(first, monkeypatch):
    for _ in range(6):
        sign_in("first", "wrong")
    assert sign_in("first", address="192.0.2.2").status_code == 302
    assert sign_in("first").status_code == 429
    later = time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert sign_in("first").status_code == 302


def test_right_passwords_and_refused_tries_count_against_nobody(first, second, monkeypatch):
    monkeypatch.setitem(guesses.LIMITS, "address", 6)
    assert {sign_in("first").status_code for _ in range(8)} == {302}
    assert [sign_in("first", "wrong").status_code for _ in range(8)] == [200] * 5 + [429] * 3
    assert sign_in("second").status_code == 302


def test_guesses_are_counted_in_the_database_until_they_lapse(first):
    sign_in("nobody", "wrong")
    assert CacheEntry.objects.update(expires=timezone.now() - timedelta(seconds=1)) == 3
    sign_in("first", "wrong", "192.0.2.2")
    assert CacheEntry.objects.count() == 3


def test_guesses_sent_together_all_count_and_a_class_signs_in_together(transactional_db, first):
    def status(name):
        try:
            return sign_in(name).status_code
        finally:
            connection.close()

    names = [User.objects.create_user(f"pupil{n}", password=PASSWORD).username for n in range(12)]
    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(status, ["nobody"] * 12)) == [200] * 5 + [429] * 7
        assert set(pool.map(status, names)) == {302}


def test_a_forwarded_header_that_the_server_has_not_trusted_changes_no_count(first):
    data = {"username": "first", "password": "wrong"}
    replies = [
        Client().post(reverse("sign-in"), data, headers={"X-Forwarded-For": f"192.0.2.{n}"})
        for n in range(6)
    ]
    assert replies[-1].status_code == 429


def test_guesses_spread_over_addresses_or_names_are_throttled_too(first, monkeypatch):
    monkeypatch.setitem(guesses.LIMITS, "name", 3)
    monkeypatch.setitem(guesses.LIMITS, "address", 3)
    by_address = [sign_in("first", "wrong", f"192.0.2.{n + 10}").status_code for n in range(4)]
    by_name = [sign_in(f"name{n}", "wrong").status_code for n in range(4)]
    assert by_address == by_name == [200, 200, 200, 429]


def test_changing_a_password_signs_out_the_other_browsers_only(first, client_of):
    here, there = client_of(first), client_of(first)
    wrong = here.post(reverse("password"), {"current": "wrong", **NEW})
    assert b"not your current password" in wrong.content
    assert there.get("/").status_code == 200
    here.post(reverse("password"), {"current": PASSWORD, **NEW})
    assert (here.get("/").status_code, there.get("/").status_code) == (200, 302)
    assert sign_in("first", NEW["password"]).status_code == 302


def test_the_command_line_lets_a_locked_out_site_admin_back_in(first):
    for _ in range(5):
        sign_in("first", "wrong")
    User.objects.update(is_active=False)
    user = passwords.recover_account("first", NEW["password"], as_site_admin=True)
    assert user.is_superuser
    assert sign_in("first", NEW["password"]).status_code == 302


def test_the_only_site_admin_cannot_be_deactivated_or_demoted(db):
    ada = accounts.create_account("ada", PASSWORD, is_site_admin=True)
    for is_active in (True, False):
        with pytest.raises(Refusal, match="only site admin"):
            accounts.update_account(ada, is_active=is_active, is_site_admin=not is_active)
    accounts.create_account("bo", PASSWORD, is_site_admin=True)
    accounts.update_account(ada, is_active=True, is_site_admin=False)
    assert not User.objects.get(username="ada").is_superuser
