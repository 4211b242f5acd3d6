"""Single sign-on in Chromium, against a real provider."""

import subprocess
import sys
from dataclasses import replace

import pytest
from allauth.socialaccount.models import SocialAccount, SocialToken
from playwright.sync_api import expect

from annotation.accounts.actions.accounts import first_admin_token, update_account
from annotation.accounts.environment import SignOn
from annotation.accounts.models import User
from annotation.projects.actions.invitations import invite
from tests import oidc_provider
from tests.accessibility import violations
from tests.live_site import PASSWORD, free_port


@pytest.fixture(scope="module")
def provider(live_server, tmp_path_factory):
    port, callback = free_port(), f"{live_server.url}/sign-on/callback/"
    folder = tmp_path_factory.mktemp("provider")
    command = [sys.executable, "-P", oidc_provider.__file__, str(port), folder, callback]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            issuer = f"http://127.0.0.1:{port}/o"
            yield SignOn(
                issuer, oidc_provider.CLIENT_ID, oidc_provider.SECRET, "Example University"
            )
        finally:
            process.terminate()


@pytest.fixture
def page(browser, live_server, transactional_db, provider, settings):
    settings.SIGN_ON = provider
    context = browser.new_context(base_url=live_server.url, viewport={"width": 390, "height": 800})
    page, blocked = context.new_page(), []
    page.on("console", lambda line: "Content Security" in line.text and blocked.append(line.text))
    yield page
    context.close()
    assert blocked == []


def press(page, name):
    page.get_by_role("button", name=name).click()


def at_provider(page, name, answer="Authorize"):
    page.wait_for_url("**/accounts/login/**")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(oidc_provider.PASSWORD)
    press(page, "Log in")
    press(page, answer)
    page.wait_for_url("http://localhost*/**")


def sign_on(page, address, name, answer="Authorize"):
    """As in a new browser."""
    page.context.clear_cookies()
    page.goto(address)
    press(page, "Sign in with Example University")
    at_provider(page, name, answer)


def shows(page, text):
    expect(page.locator("main")).to_contain_text(text)


def test_with_passwords_off_links_let_people_in_and_nothing_else_does(page, project, settings):
    settings.PASSWORDS = False
    sign_on(page, "/", "bo")
    shows(page, "bo@example.edu has no account here")
    expect(page.locator("[type=password]")).to_have_count(0)
    assert not User.objects.exists()

    page.goto(f"/first-admin/{first_admin_token()}/")
    press(page, "Sign in with")
    at_provider(page, "ada")  # not passed through as the one who was refused
    assert violations(page) == []
    press(page, "Create account")
    page.wait_for_url("/")
    ada = User.objects.get(username="ada", is_superuser=True)

    invitation, token = invite(ada.memberships.get(), ["annotator"])
    sign_on(page, f"/invitation/{token}/", "bo")
    page.get_by_label("Username").fill("Ada")
    press(page, "Create account and join")
    shows(page, "is taken")
    page.get_by_label("Username").fill("bo")
    press(page, "Create account and join")
    page.wait_for_url("/p/study/**")
    bo = User.objects.get(username="bo")
    invitation.refresh_from_db()
    assert (bo.memberships.get().roles, invitation.taken) == (["annotator"], 1)
    assert not (bo.is_superuser or bo.has_usable_password() or SocialToken.objects.exists())

    sign_on(page, "/tokens/", "bo")
    page.wait_for_url("/tokens/")
    assert bo.socialaccount_set.get().extra_data == {"label": "bo@example.edu"}
    update_account(bo, is_active=False, is_site_admin=False)
    sign_on(page, "/tokens/", "bo")
    shows(page, "deactivated")


def test_the_same_name_and_address_join_nothing_until_the_owner_connects(page, first):
    User.objects.update(username=oidc_provider.EMAIL, email=oidc_provider.EMAIL)
    sign_on(page, "/connection/", "first")
    shows(page, "has no account here")
    assert violations(page) == []
    page.get_by_label("Username").fill(oidc_provider.EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Your password here").fill(PASSWORD)
    press(page, "Connect my account")
    at_provider(page, "first")  # asked again, although still signed in there
    shows(page, "connected to first@example.edu")
    assert violations(page) == []
    sign_on(page, "/connection/", "first")
    shows(page, "connected to first@example.edu")
    assert SocialAccount.objects.get().user == User.objects.get()


def test_a_provider_that_refuses_or_is_down_lets_nobody_in(page, provider, settings, caplog):
    sign_on(page, "/", "ada", answer="Cancel")
    shows(page, "was cancelled")
    settings.SIGN_ON = replace(provider, secret="an old secret")
    press(page, "Sign in with")
    press(page, "Authorize")
    shows(page, "did not answer as it should")
    assert "invalid_client" in caplog.text
    page.goto("/sign-on/callback/?code=old&state=old")
    shows(page, "Start again")
    settings.SIGN_ON = replace(provider, issuer=f"http://127.0.0.1:{free_port()}")
    press(page, "Sign in with")
    shows(page, "did not answer as it should")
    assert not User.objects.exists()
