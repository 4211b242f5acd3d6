"""From the admin's form to a participant's code, on a phone."""

import re

from playwright.sync_api import expect

from annotation.labelling.models import Judgment
from annotation.participants.models import Participant
from tests.accessibility import violations
from tests.participants.taking_part import add_known

PHONE = {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True}


def check_page(page):
    assert violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_from_the_link_to_the_code_on_a_phone(page_of, corpus, admin):
    add_known(corpus, ["yes", "no"])
    desk = page_of(admin)
    desk.goto(f"/p/{corpus.slug}/participants/")
    desk.get_by_label("Texts for each").fill("4")
    desk.get_by_label("Consent text").fill("We store your answers, and publish them unnamed.")
    check_page(desk)
    desk.get_by_role("button", name="Make the link").click()
    address = re.sub(r"\{\{%(\w+)%\}\}", r"my-\1", desk.locator("#address").inner_text())

    phone, other = page_of(admin, **PHONE), page_of(admin, **PHONE)
    for each in (phone, other):
        each.context.clear_cookies()
    phone.goto(address)
    check_page(phone)
    phone.get_by_role("button", name="I agree").tap()
    expect(phone.get_by_role("heading", name="Read the guideline")).to_be_visible()
    check_page(phone)
    phone.get_by_role("button", name="Go to the qualification").tap()
    for is_first in (True, False):
        right = phone.locator(".asked-about").inner_text().rpartition(" ")[2]
        if is_first:
            check_page(phone)
        phone.get_by_role("button", name=re.compile(f"^{right}$", re.I)).tap()
        expect(phone.get_by_role("status")).to_contain_text(f"Because of {right}.")
        if is_first:
            check_page(phone)
        phone.get_by_role("link", name="Go on").tap()

    def label(page, left):
        expect(page.locator("#tally")).to_contain_text(re.compile(f"{left} texts? left"))
        page.wait_for_timeout(400)  # sooner would be a double tap
        page.locator("#options [data-value=no]").tap()

    expect(phone.locator("#text")).to_be_visible()
    check_page(phone)
    label(phone, 4)
    phone.context.set_offline(True)
    label(phone, 3)
    phone.context.set_offline(False)
    expect(phone.locator("#save-state")).to_have_text("All saved")
    phone.get_by_role("link", name="Take a break").tap()
    other.goto(phone.locator("#resume-link").inner_text())
    other.get_by_role("button", name="Go on in this browser").tap()
    label(other, 2)
    label(other, 1)

    code = corpus.study_links.get().completion_code
    expect(other.locator("#code")).to_have_text(code)
    expect(other.get_by_role("link", name="Return to Prolific")).to_have_attribute(
        "href", f"https://app.prolific.com/submissions/complete?cc={code}"
    )
    check_page(other)
    person = Participant.objects.get()
    assert (person.platform_id, person.session_id) == ("my-PROLIFIC_PID", "my-SESSION_ID")
    assert Judgment.stored.filter(member=person.member).count() == 4
    desk.reload()
    expect(desk.get_by_role("row", name="my-PROLIFIC_PID")).to_contain_text("Finished")
    desk.set_viewport_size(PHONE["viewport"])
    check_page(desk)
