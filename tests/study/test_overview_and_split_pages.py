from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from annotation.study.settings.actions import change_settings
from tests.accessibility import violations
from tests.api.client import CheckedClient
from tests.mlworker.study import add, route, texts, train
from tests.participants.taking_part import make_link
from tests.steps import add_texts

SPLIT = {
    "training_share": 50,
    "training_cap": 1500,
    "eval_share": 10,
    "eval_cap": 400,
    "overlap": 2,
    "seed": 0,
}


def next_route(client):
    return client.get(reverse("project", args=["study"])).context["steps"][0].route


def test_the_overview_names_the_next_step(project, admin, client_of):
    client = client_of(admin)
    assert next_route(client) == "imports"
    add_texts(project, 10)
    assert next_route(client) == "short-way"
    client.post(reverse("split", args=["study"]), SPLIT)
    assert project.propositions.filter(split="training").count() == 5
    assert next_route(client) == "people"


def test_the_overview_asks_for_training_when_the_only_run_was_pruned(project, admin, client_of):
    add(project, texts(3), split="heldout")
    project.runs.create(
        model="linear", seed=0, finished_at=timezone.now(), pruned_at=timezone.now()
    )
    steps = client_of(admin).get(reverse("project", args=["study"])).context["steps"]
    assert [step.title for step in steps] == ["Train the machine"]


def test_a_study_link_puts_the_crowd_on_the_overview_and_the_menu(project, admin, client_of):
    add_texts(project, 10)
    make_link(project, questions=0)
    response = client_of(admin).get(reverse("project", args=["study"]))
    page = response.context
    assert [step.title for step in page["steps"]] == ["Follow the participants"]
    assert "Train the machine" not in response.text
    assert {"Participants", "Voting"} <= {link["label"] for link in page["menu"]()["links"]}


def test_the_split_sizes_follow_the_form(project, admin, page_of):
    add_texts(project, 200)
    page = page_of(admin)
    page.goto(reverse("split", args=["study"]))
    page.get_by_label("Training, % of the corpus").fill("45")
    page.locator("#sizes strong", has_text="90").first.wait_for()
    assert violations(page) == []
    page.get_by_role("button", name="Split and open").click()
    page.get_by_text("90 training and 20 eval").wait_for()
    assert violations(page) == []


def test_the_split_takes_the_annotators_per_item_from_the_settings(project, admin, page_of):
    add_texts(project, 10)
    page = page_of(admin)
    page.goto(reverse("settings", args=["study"]))
    page.get_by_label("Annotators per blind item").fill("3")
    page.get_by_role("button", name="Save the settings").click()
    page.get_by_text("The settings are saved").wait_for()
    page.goto(reverse("split", args=["study"]))
    page.get_by_role("button", name="Split and open").click()
    page.get_by_text("The corpus is split").wait_for()
    assert set(project.items.values_list("wanted", flat=True)) == {3}


def test_the_api_splits_with_the_annotators_per_item_of_the_settings(project, admin):
    add_texts(project, 10)
    change_settings(project, overlap=3)
    CheckedClient(admin).post("split/")
    assert set(project.items.values_list("wanted", flat=True)) == {3}


def test_a_split_that_would_be_refused_has_no_preview(project, admin, page_of):
    add_texts(project, 200)
    page = page_of(admin)
    page.goto(reverse("split", args=["study"]))
    sizes, training = page.locator("#sizes"), page.get_by_label("Training, % of the corpus")
    training.fill("95")
    expect(sizes).to_contain_text("cannot be more than the whole corpus")
    expect(sizes.locator("strong")).to_have_text(["–"] * 3)
    training.fill("90")
    expect(sizes.locator("strong")).to_have_text(["180", "20", "0"])


def test_the_overview_marks_as_done_only_what_was_done(project, admin, first, page_of):
    add(project, texts(110), labelled=True)
    add(project, texts(5, seed=1))
    route(project, None)
    page = page_of(admin)
    page.goto(reverse("project", args=["study"]))
    badges = page.locator("section.card .badge")
    expect(badges).to_have_text(["Labelled by a file", "Not used", "Under way"])
    run = train(project)
    page.reload()
    expect(badges.nth(1)).to_have_text("Under way")
    expect(page.get_by_text("not chosen")).to_be_visible()
    route(project, run)
    page.reload()
    expect(badges.nth(1)).to_have_text("Done")
