import subprocess
import sys

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotation.jobs.runner import run_to_end
from annotation.models import Queue
from annotation.queries.machine import current_routings
from annotation.stats.thresholds import step_of
from tests.accessibility import violations
from tests.machine.study import add, heldout, partly_labelled, route, texts, train, work


@pytest.fixture
def run(project, first):
    partly_labelled(project)
    return train(project)


def address(route_name, project, *arguments):
    return reverse(route_name, args=[project.slug, *arguments])


@pytest.mark.parametrize(
    ("route_name", "advice"),
    [
        ("machine", "Too few to learn"),
        ("machine-runs", "No run yet"),
        ("machine-audit", "Nothing to audit yet"),
    ],
)
def test_an_empty_project_is_told_what_is_missing(project, admin, client_of, route_name, advice):
    assert advice in client_of(admin).get(address(route_name, project)).text


def test_the_form_starts_a_training_and_shows_its_job(project, admin, client_of):
    partly_labelled(project)
    page = client_of(admin).post(
        address("machine", project), {"model": "linear", "seed": 7}, follow=True
    )
    assert "No worker is running" in page.text
    assert project.runs.values_list("model", "seed").get() == ("linear", 7)


def test_too_few_labels_are_said_on_the_form(project, admin, client_of):
    add(project, texts(5), labelled=True)
    page = client_of(admin).post(address("machine", project), {"model": "linear", "seed": 0})
    assert "Too few positives to train" in page.text


def test_a_project_admin_cannot_slip_in_a_model_name(project, admin, client_of):
    partly_labelled(project)
    client, page = client_of(admin), address("machine", project)
    assert "Or another model" not in client.get(page).text
    client.post(page, {"model": "some/model", "seed": 0})
    client.post(page, {"model": "linear", "other": "some/model", "seed": 0})
    assert project.runs.get().model == "linear"


def test_another_projects_run_is_not_found(run, outsider, client_of):
    page = address("machine-run", outsider.project, run.pk)
    assert client_of(outsider).get(page).status_code == 404


def test_a_k_off_the_slider_is_refused(project, run, admin, client_of):
    sent = {"desire-step": 9999, "desire-ensemble": "mean"}
    reply = client_of(admin).post(address("machine-apply", project, run.pk), sent)
    assert reply.status_code == 400
    assert not project.jobs.filter(kind="route").exists()


def test_a_higher_target_changes_the_proposal(project, run, admin, client_of):
    sent = {"recall_target": 99, "audit_share": 10}
    page = client_of(admin).post(address("machine-run", project, run.pk), sent, follow=True)
    assert "About 385 more labels would do" in page.text


def test_runs_are_compared_and_the_audit_is_shown_to_a_researcher(
    project, run, admin, first, researcher, client_of
):
    route(project, train(project, seed=1))
    work(first, Queue.ANNOTATE)
    runs = client_of(admin).get(address("machine-runs", project)).text
    assert (runs.count("In use"), runs.count(">Prune<")) == (1, 1)
    assert "95% interval" in client_of(researcher).get(address("machine-audit", project)).text


def test_queue_sizes_follow_the_slider_and_are_what_applying_gives(page_of, project, run, admin):
    page = page_of(admin)
    page.goto(address("machine-run", project, run.pk))
    card = page.get_by_role("region", name="Normative")
    figures = card.locator(".at-k-stats strong")
    card.get_by_role("slider").press("Home")
    expect(figures).to_have_text(["0", "60", "0", "0.0"])
    card.get_by_role("slider").fill(str(step_of(0.25)))
    card.get_by_label("Max").check()
    expect(figures.first).to_have_text("0.25")
    promised = int(figures.nth(2).inner_text())
    assert violations(page) == []

    page.get_by_role("button", name="Apply k").click()
    page.wait_for_url(f"**{address('machine', project)}")
    page.goto("about:blank")
    run_to_end(project.jobs.get(kind="route"))
    routing = current_routings(project)[project.types.get(key="normative").pk]
    assert (routing.k, routing.ensemble) == (0.25, "max")
    reviewed = heldout(project, "normative").filter(queue=Queue.REVIEW).count()
    assert promised == pytest.approx(reviewed, abs=3)


def test_the_site_does_not_load_torch():
    script = (
        "import sys, django; django.setup(); import argumark.urls; "
        "sys.exit(any(name in sys.modules for name in ('torch', 'transformers')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
