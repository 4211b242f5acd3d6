"""The rules around single sign-on. The exchange itself is in test_sign_on_browser.py."""

import io

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from annotation.accounts.actions import accounts, passwords, sign_on
from annotation.accounts.actions.sign_on import Identity
from annotation.accounts.environment import SignOn, read_passwords, read_sign_on
from annotation.accounts.models import User
from annotation.accounts.queries import can_a_site_admin_sign_in
from annotation.common.errors import Refusal
from annotation.projects.actions.invitations import invite, join_as_newcomer
from tests.live_site import PASSWORD

ISSUER = "https://login.example.edu"
ADA = Identity(ISSUER, "1", "ada@example.edu")
NEW = {"password": "quite another phrase", "password_again": "quite another phrase"}
WHOLE = {
    "ARGUMARK_OIDC_ISSUER": ISSUER,
    "ARGUMARK_OIDC_CLIENT_ID": "id",
    "ARGUMARK_OIDC_CLIENT_SECRET": "secret",
}


@pytest.fixture(autouse=True)
def signs_on(settings):
    settings.SIGN_ON = SignOn(ISSUER, "id", "secret", "Example University")


def set_password(monkeypatch, *arguments):
    monkeypatch.setattr("sys.stdin", io.StringIO(NEW["password"]))
    call_command("set_password", *arguments)


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        (WHOLE | {"ARGUMARK_OIDC_CLIENT_SECRET": ""}, "also needs ARGUMARK_OIDC_CLIENT_SECRET\\."),
        ({"ARGUMARK_OIDC_NAME": "Uni"}, "also needs ARGUMARK_OIDC_ISSUER and"),
        (WHOLE | {"ARGUMARK_OIDC_ISSUER": "http://login.example.edu"}, "must look like https"),
        (WHOLE | {"ARGUMARK_OIDC_ISSUER": "https://[oops"}, "must look like https"),
        (WHOLE | {"ARGUMARK_PASSWORDS": "maybe"}, "on or off"),
        ({"ARGUMARK_PASSWORDS": "off"}, "nobody could sign in"),
    ],
)
def test_settings_that_cannot_work_are_refused_with_their_cause(environment, cause):
    with pytest.raises(ImproperlyConfigured, match=cause):
        read_passwords(environment, read_sign_on(environment))


def test_empty_settings_are_unset_and_an_issuer_has_one_spelling():
    assert read_sign_on(dict.fromkeys(WHOLE, "")) is None
    assert read_passwords({"ARGUMARK_PASSWORDS": ""}, None)
    for ending in ("/", "/.well-known/openid-configuration"):
        assert read_sign_on(WHOLE | {"ARGUMARK_OIDC_ISSUER": ISSUER + ending}).issuer == ISSUER


def test_nobody_can_give_a_password_to_an_account_that_signs_on(admin, client_of, monkeypatch):
    User.objects.update(is_superuser=True)
    ada = join_as_newcomer(invite(admin, ["annotator"])[1], "ada", ADA)
    client = client_of(admin)
    for page, button in (
        (reverse("accounts"), reverse("account-reset", args=[ada.user_id])),
        (reverse("people", args=["study"]), reverse("member-reset", args=["study", ada.pk])),
    ):
        assert button not in client.get(page).text
        assert "nobody can give them a password" in client.post(button).text
    with pytest.raises(CommandError, match="nobody can give them a password"):
        set_password(monkeypatch, "ada", "--site-admin")
    assert client_of(ada).post(reverse("password"), {"current": "", **NEW}).status_code == 400
    with pytest.raises(Refusal, match="only way in"):
        sign_on.disconnect(ada.user)
    ada.user.refresh_from_db()
    assert not (ada.user.has_usable_password() or ada.user.is_superuser)


def test_connecting_ends_a_reset_link_and_keeps_the_owners_password(admin, first, client_of):
    link = reverse("reset-password", args=[passwords.issue_reset(admin.user, first.user)])
    sign_on.connect(first.user, ADA)
    assert Client().post(link, NEW).status_code == 400
    assert passwords.check_password("first", PASSWORD, "192.0.2.1") == sign_on.account_of(ADA)
    client_of(first).post(reverse("disconnect"))
    assert sign_on.account_of(ADA) is None


def test_connecting_takes_the_password_and_a_sign_on_that_is_free(first, second, client_of):
    reply = client_of(first).post(reverse("connection"), {"current": "wrong"})
    assert "not your current password" in reply.text
    sign_on.connect(first.user, ADA)
    with pytest.raises(Refusal, match="already opens another account"):
        sign_on.connect(second.user, ADA)
    with pytest.raises(Refusal, match="connected already"):
        sign_on.connect(first.user, Identity(ISSUER, "2", "bo"))
    with pytest.raises(Refusal, match="already opens another account"):
        accounts.create_account("twice", ADA)
    assert User.objects.count() == 2


def test_another_providers_subject_opens_no_account(db):
    accounts.create_account("ada", ADA)
    assert sign_on.account_of(Identity("https://other.example.edu", "1", ADA.label)) is None


def test_an_account_without_a_password_gains_no_way_in(db, monkeypatch):
    guest = User.objects.create_user("guest")
    with pytest.raises(Refusal, match="Only an account with a password"):
        sign_on.connect(guest, ADA)
    with pytest.raises(CommandError, match="cannot be given one"):
        set_password(monkeypatch, "guest")


def test_with_passwords_off_none_is_taken_or_set(admin, first, client_of, settings, monkeypatch):
    reset = reverse("reset-password", args=[passwords.issue_reset(admin.user, first.user)])
    signed_in, stored = client_of(admin), list(User.objects.values_list("password"))
    settings.PASSWORDS = False
    for address, fields in (
        (reverse("sign-in"), {"username": "first", "password": PASSWORD}),
        (reset, NEW),
        (reverse("invitation", args=[invite(admin, ["admin"])[1]]), {"username": "eve", **NEW}),
        (reverse("first-admin", args=[accounts.first_admin_token()]), {"username": "eve", **NEW}),
    ):
        client = Client()
        text = client.post(address, fields).text
        assert "Passwords are off" in text or "Sign on first" in text
        assert client.get("/").status_code == 302
    assert signed_in.post(reverse("password"), {"current": PASSWORD, **NEW}).status_code == 400
    assert signed_in.post(reverse("member-reset", args=["study", first.pk])).status_code == 400
    with pytest.raises(CommandError, match="Passwords are off"):
        set_password(monkeypatch, "root", "--site-admin")
    assert sorted(User.objects.values_list("password")) == sorted(stored)
    assert "you have no other way in" in signed_in.get(reverse("connection")).text


def test_it_is_noticed_when_no_site_admin_can_sign_in(db, settings):
    root = accounts.create_account("root", PASSWORD, is_site_admin=True)
    assert can_a_site_admin_sign_in()
    settings.PASSWORDS = False
    assert not can_a_site_admin_sign_in()
    sign_on.connect(root, ADA)
    assert can_a_site_admin_sign_in()


def test_whoever_is_throttled_is_told_of_single_sign_on(db):
    for _ in range(5):
        with pytest.raises(Refusal, match="do not match"):
            passwords.check_password("ada", "a guess", "192.0.2.1")
    with pytest.raises(Refusal, match="use single sign-on if your account has it"):
        passwords.check_password("ada", "a guess", "192.0.2.1")
