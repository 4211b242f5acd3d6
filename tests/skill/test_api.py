from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.client import CheckedClient, api_client
from tests.skill.leagues import RESULTS, forecasts, load, work_off


def test_a_script_runs_a_league(project, admin):
    api = CheckedClient(admin)
    job = api.upload("debates/import/", SimpleUploadedFile("results.csv", RESULTS.encode()))
    work_off(project)
    assert api.get(f"jobs/{job['id']}/")["result"]["added"] == 4

    turns = [{"speaker": "instigator", "text": "We may win. We should."}]
    added = api.post(
        "debates/", instigator="Eve", contender="Ada", winner="Ada", id="5", turns=turns
    )
    assert (added["outcome"], added["turns"]) == ("contender", turns)
    assert api.patch(f"debates/{added['number']}/", topic="Zoos")["outcome"] == "contender"
    assert api.patch(f"debates/{added['number']}/", winner="Eve")["topic"] == "Zoos"
    api.post("debaters/merge/", spelling="Dee", into="Cy")
    api.post("debates/send/", numbers=[added["number"]])
    assert api.patch("league/", least_career=1)["is_current"] is False
    work_off(project)

    assert api.get("league/")["funnel"]["rated"] == 5
    assert project.propositions.count() == 2
    assert [each["id"] for each in api.get("debates/", debater="Cy")["results"]] == ["2", "3", "4"]
    board = api.get("ratings/", sort="name")["results"]
    assert [(each["debater"], each["wins"]) for each in board][::3] == [("Ada", 2), ("Eve", 1)]
    assert api.get("profile/", debater="Eve")["features"][0]["mean"] == 5
    listed = api.get("forecasts/", model="elo")["results"]
    assert {each["id"]: each["p_instigator"] for each in listed} == forecasts(
        project, "--model=elo"
    )
    assert api.get("head-to-head/", instigator="Ada", contender="Cy")["p_instigator"] > 0.5
    assert api.get("evaluation/")["is_current"] is True
    api.delete(f"debates/{added['number']}/")
    assert api.get("debates/")["count"] == 4


def test_a_refusal_names_its_cause_and_changes_nothing(project, admin):
    load(project)
    debate = {"instigator": "New", "contender": "Ada", "id": "1"}
    reply = api_client(admin.user).post("/api/v1/projects/study/debates/", debate)
    assert (reply.status_code, reply.json()) == (
        422,
        {"detail": "There is already a debate with the id “1”."},
    )
    assert (project.debates.count(), project.debaters.count()) == (4, 4)
