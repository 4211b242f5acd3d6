"""What a project is for chooses its menu and Overview, and closes nothing."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command

from annotation.labelling.models import State
from annotation.projects.models import Project
from annotation.study.settings.actions import change_settings
from mlworker.actions.sampling import start_draw
from tests.skill.leagues import load, work_off
from tests.steps import add_texts, join, open_blind


@pytest.fixture
def client(admin, client_of):
    return client_of(admin)


def menu(client, project):
    found = client.get(f"/p/{project.slug}/", follow=True).context["menu"]()
    return [[link["label"] for link in found[part]] for part in ("links", "more")]


def test_a_new_league_shows_no_annotation(client):
    page = client.post("/", {"name": "Season", "purpose": "league", "scheme": "own"}, follow=True)
    assert "Import results" in page.text
    assert "Stage 1" not in page.text
    league = Project.objects.get(name="Season")
    shown, more = menu(client, league)
    assert ("Ratings" in shown, "Questions" in shown, more) == (True, False, ["Jobs"])
    assert "Lease" not in client.get("/p/season/settings/").text
    assert client.get("/p/season/rounds/").status_code == 200

    client.post("/p/season/settings/", {"name": "Season", "purpose": "dataset"})
    assert "Import a corpus" in client.get("/p/season/").text
    assert "Questions" in menu(client, league)[0]


def test_data_of_another_purpose_stays_in_the_menu(project, client, client_of):
    assert "Skill" in menu(client, project)[1]
    load(project)
    assert "Skill" in menu(client, project)[0]
    open_blind(project, ["We must act."])
    change_settings(project, purpose="league")
    assert {"Annotation", "Propositions", "Export", "Guidelines"} <= set(menu(client, project)[1])
    assert "Stage 1" in client.get(f"/p/{project.slug}/stages/").text
    annotator = client_of(join(project, "zed", "annotator"))
    assert menu(annotator, project) == [["My queues", "Guidelines"], []]


def test_an_estimate_leads_to_the_sample(project, client):
    open_blind(project, ["We must act."])
    change_settings(project, purpose="estimate")
    page = client.get(f"/p/{project.slug}/").text
    assert ("Draw a sample" in page, "Stage 1" in page) == (True, False)
    shown, more = menu(client, project)
    assert "Estimates" in shown
    assert "Machine" in more


def test_a_dataset_goes_on_once_its_sample_is_answered(project, client):
    add_texts(project, 40)
    start_draw(project, 20, ["normative"])
    work_off(project)
    project.items.update(state=State.FINAL)
    routes = [each.route for each in client.get(f"/p/{project.slug}/").context["steps"]]
    assert routes[:3] == ["estimates", "machine", "split"]


def test_existing_projects_get_the_purpose_that_their_data_shows(project):
    migrate = import_module("annotation.migrations.0033_purpose_of_projects").purpose_from_data
    load(project)
    migrate(apps, None)
    assert Project.objects.get().purpose == "league"
    change_settings(project, purpose="dataset")
    add_texts(project, 40)
    migrate(apps, None)
    assert Project.objects.get().purpose == "dataset"
    start_draw(project, 20, ["normative"])
    work_off(project)
    migrate(apps, None)
    assert Project.objects.get().purpose == "estimate"


def test_importing_debates_into_a_new_project_makes_a_league(db, tmp_path):
    (tmp_path / "results.csv").write_text("aff,neg,winner\nAda,Ben,Ada\n")
    call_command("import_debates", "Season", str(tmp_path / "results.csv"))
    assert Project.objects.get().is_league
