from playwright.sync_api import expect

from tests.accessibility import violations
from tests.labelling.scenes import url
from tests.steps import answer_next, join, open_blind


def test_an_admin_sees_what_a_confidence_leaves_and_an_adjudicator_finds_the_label(
    project, admin, adjudicator, page_of
):
    open_blind(project, 1, overlap=3)
    for number, value in enumerate(["yes", "yes", "no"]):
        item = answer_next(join(project, f"worker{number}", "annotator"), value)
    page = page_of(admin)
    page.goto(url(admin, "votes"))
    page.get_by_label("Method").select_option("majority")
    expect(page.locator("#preview")).to_contain_text("Least confidence")
    expect(page.locator("#preview")).to_contain_text("1 would be left")
    page.get_by_label("Least confidence").fill("65")
    expect(page.locator("#preview")).to_contain_text("0 would be left")
    assert not violations(page)
    page.get_by_role("button", name="Save the rule").click()
    expect(page.get_by_role("row", name="Normative")).to_contain_text("Majority from 65%")

    page = page_of(adjudicator)
    page.goto(url(adjudicator, "adjudicate", cause="voted"))
    expect(page.locator("#stage")).to_contain_text(item.proposition.text)
    expect(page.locator("#stage")).to_contain_text("Settled by vote")
