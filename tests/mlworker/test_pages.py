import subprocess
import sys
from dataclasses import asdict

import pytest
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from annotation.accounts.models import User
from annotation.common.seen import fingerprint
from annotation.jobs.runner import run_to_end
from annotation.labelling.models import Queue
from annotation.labelling.scores.queries import current_routings
from annotation.labelling.scores.thresholds import Tally, step_of
from annotation.quality.queries.audit import audit_reports
from annotation.study.guidelines.actions.guidelines import publish_guideline
from annotation.study.splits.actions import SplitPlan, split_corpus
from mlworker.views import runs
from tests.accessibility import violations
from tests.mlworker.study import add, heldout, partly_labelled, route, texts, train, work


@pytest.fixture
def run(project, first):
    partly_labelled(project)
    return train(project)


def address(route_name, project, *arguments):
    return reverse(route_name, args=[project.slug, *arguments])


@pytest.mark.parametrize(
    ("route_name", "advice"),
    [
        ("machine", "With the starter"),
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


@pytest.mark.parametrize(
    ("preset", "other", "trained"),
    [("linear", "last/model", "linear"), ("", "last/model", "last/model"), ("fast", "a/b", "a/b")],
)
def test_the_last_runs_model_name_does_not_override_a_chosen_preset(
    project, admin, client_of, preset, other, trained
):
    partly_labelled(project)
    User.objects.filter(pk=admin.user_id).update(is_superuser=True)
    project.runs.create(model="last/model", seed=0, finished_at=timezone.now())
    client_of(admin).post(address("machine", project), {"model": preset, "other": other, "seed": 0})
    assert project.jobs.get().arguments["model"] == trained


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
    listed = client_of(admin).get(address("machine-runs", project)).text
    assert (listed.count("In use"), listed.count(">Prune<")) == (1, 1)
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
    reviewed_at_first = figures.nth(2).inner_text()
    page.get_by_label("Audit share").fill("40")
    expect(figures.nth(2)).not_to_have_text(reviewed_at_first)
    promised = int(figures.nth(2).inner_text())
    assert violations(page) == []

    page.get_by_role("button", name="Apply k").click()
    page.wait_for_url(f"**{address('machine', project)}")
    page.goto("about:blank")
    run_to_end(project.jobs.get(kind="route"))
    routing = current_routings(project)[project.types.get(key="normative").pk]
    assert (routing.k, routing.ensemble, routing.audit_share) == (0.25, "max", 0.4)
    reviewed = heldout(project, "normative").filter(queue=Queue.REVIEW).count()
    assert promised == reviewed


@pytest.mark.parametrize("at_once", [0, 1000])
def test_a_later_import_is_scored_from_the_page_which_keeps_what_was_chosen(
    page_of, project, run, admin, monkeypatch, at_once
):
    monkeypatch.setattr(runs, "MOST_COUNTED_AT_ONCE", at_once)
    add(project, texts(10, seed=7))
    page = page_of(admin)
    page.goto(address("machine-run", project, run.pk))
    card = page.get_by_role("region", name="Normative")
    figures = card.locator(".at-k-stats strong")
    card.get_by_role("slider").press("Home")
    expect(figures).to_have_text(["0", "–", "–", "–"])
    page.get_by_label("Recall target").fill("99.9")
    expect(card).to_contain_text("no k above 0")
    card.get_by_role("button", name="Score them").click()
    page.wait_for_url("**normative-step=0*")
    returned_to = page.url
    page.goto("about:blank")
    run_to_end(project.jobs.get(kind="score"))
    page.goto(returned_to)
    expect(figures).to_have_text(["0", "70", "0", "0.0"])
    expect(page.get_by_label("Recall target")).to_have_value("99.9")


def test_apply_from_an_old_tab_is_refused_and_keeps_what_was_typed(page_of, project, run, admin):
    page = page_of(admin)
    page.goto(address("machine-run", project, run.pk))
    slider = page.get_by_role("region", name="Normative").get_by_role("slider")
    slider.fill("100")
    page.get_by_label("Audit share").fill("12")
    route(project, run)
    page.get_by_role("button", name="Apply k").click()
    expect(page.get_by_role("alert")).to_contain_text("how heldout is handed out")
    expect(slider).to_have_value("100")
    expect(page.get_by_label("Audit share")).to_have_value("12")
    project.refresh_from_db()
    assert (project.audit_share, project.jobs.filter(kind="route").count()) == (0.05, 1)
    page.get_by_role("button", name="Apply k").click()
    page.wait_for_url(f"**{address('machine', project)}")
    assert project.jobs.filter(kind="route").last().arguments["audit_share"] == 0.12


def test_an_old_tab_neither_trains_again_nor_hands_out_over_a_colleagues_k(
    project, admin, first, client_of
):
    partly_labelled(project)
    client, machine = client_of(admin), address("machine", project)
    old = client.get(machine).context
    route(project, train(project))
    sent = {"model": "linear", "seed": 3, "seen": old["form"]["seen"].initial}
    assert "the newest run (now linear" in client.post(machine, sent).text
    sent = {"seen": fingerprint(old["state"])}
    assert "Nothing was done" in client.post(address("machine-unaided", project), sent).text
    assert project.jobs.filter(kind__in=["train", "route"]).count() == 2


def test_a_recall_just_below_the_target_is_not_shown_as_equal_to_it(
    project, run, admin, client_of, monkeypatch
):
    monkeypatch.setattr(Tally, "expected_recall", lambda tally, step: 0.9497 if step else 1.0)
    sent = {"desire-step": 100, "desire-ensemble": "mean"}
    card = client_of(admin).get(address("machine-at-k", project, run.pk), sent).text
    assert "Expect 94.9%" in card
    assert "below your target of 95%" in card


def test_figures_from_labels_that_no_longer_hold_say_so(project, run, admin, client_of):
    desire, machine = project.types.get(key="desire"), address("machine", project)
    publish_guideline(admin, desire, "Clearer.", earlier_labels_hold=True)
    assert "no longer hold" not in client_of(admin).get(machine).text
    publish_guideline(admin, desire, "Different.", earlier_labels_hold=False)
    assert client_of(admin).get(machine).text.count("no longer hold") == 1


def test_a_run_from_before_the_split_is_not_offered(project, admin, first, client_of):
    partly_labelled(project)
    run = train(project, score=False)
    split_corpus(project, SplitPlan())
    page = client_of(admin).get(address("machine-run", project, run.pk)).text
    assert "older than the split" in page
    assert "Apply k" not in page and "Score them" not in page


def test_the_audit_gives_an_interval_and_no_single_figure(project, run, admin, first, client_of):
    route(project, run)
    work(first, Queue.ANNOTATE)
    found = audit_reports(project)[0].estimate
    page = client_of(admin).get(address("machine-audit", project)).text
    assert f"<strong>{found.missing_low} to {found.missing_high}</strong>" in page
    assert all(name.endswith(("_low", "_high")) for name in asdict(found))


def test_no_machine_page_scrolls_sideways_on_a_phone(page_of, project, run, admin, first):
    route(project, run)
    work(first, Queue.ANNOTATE)
    page = page_of(admin, viewport={"width": 360, "height": 800})
    for name, *rest in [["machine"], ["machine-runs"], ["machine-audit"], ["machine-run", run.pk]]:
        page.goto(address(name, project, *rest))
        page.locator("main details").evaluate_all("all => all.forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    figures = page.get_by_role("group", name=f"Figures of run {run.pk}")
    assert figures.evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_the_site_does_not_load_torch():
    script = (
        "import sys, django; django.setup(); import argumark.urls; "
        "sys.exit(any(name in sys.modules for name in ('torch', 'transformers')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
