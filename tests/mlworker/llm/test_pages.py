import io
import json
import re
from html import unescape

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from annotation.accounts.actions.tokens import create_token
from annotation.jobs.control import cancel_job
from annotation.jobs.runner import run_to_end
from annotation.labelling.adjudication.views import dispute_cards
from mlworker.llm.actions.endpoint import set_endpoint
from mlworker.llm.actions.labelling import start_labelling
from mlworker.llm.key_file import read_key
from mlworker.llm.models import Consent, Endpoint
from mlworker.llm.queries.plans import Selection
from tests.llm_stand_in import KEY, answer, completion
from tests.steps import add_texts, answer_next, open_blind

PAGE = "/p/study/machine/llm/"


def hidden_fields(page, action):
    form = re.search(rf'<form[^>]*action="{action}".*?</form>', page, re.DOTALL)[0]
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form):
        fields.setdefault(name, []).append(unescape(value))
    return fields


def api_client(member):
    return Client(headers={"Authorization": f"Bearer {create_token(member.user, 'Script')}"})


def command(*words):
    output = io.StringIO()
    call_command(*words, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_the_site_admin_sets_the_key_and_never_sees_it_again(admin, client_of, stand_in):
    admin.user.is_superuser = True
    admin.user.save()
    client = client_of(admin)
    form = {"address": stand_in.address, "model": "small", "key": KEY, "side_by_side": 2}
    form |= {"requests_per_minute": 0, "timeout_seconds": 5, "reply_tokens": 300}
    pages = [
        client.post("/llm/", form | {"address": "nowhere"}).text,
        client.post("/llm/", form, follow=True).text,
        client.post("/llm/", form | {"key": "", "model": "large"}, follow=True).text,
        client.post("/llm/try/", follow=True).text,
        client.get(PAGE).text,
    ]
    assert "An address looks like" in pages[0]
    assert "It gives logprobs" in pages[3]
    assert stand_in.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert not any(KEY[-6:] in page for page in pages)
    client.post("/llm/remove/")
    assert not (Endpoint.objects.exists() or read_key(stand_in.address))


def test_an_admin_sees_the_prompt_agrees_and_sends(project, admin, client_of, stand_in):
    client = client_of(admin)
    add_texts(project, ["We <b>should</b> go.", "It is late."])
    assert "This site has no LLM" in client.get(PAGE).text
    set_endpoint(stand_in.address, "small")
    chosen = {"scope": "all", "questions": ["desire", "future"], "size": 9, "seed": 0}
    page = client.get(PAGE, chosen).text
    assert "start/" not in page
    client.post(f"{PAGE}agree/", hidden_fields(page, f"{PAGE}agree/") | {"cap": 50_000})
    assert (Consent.objects.get().given_by, stand_in.requests) == (admin, [])
    client.post(f"{PAGE}start/", hidden_fields(client.get(PAGE, chosen).text, f"{PAGE}start/"))
    assert run_to_end(project.jobs.get())["answered"] == 4
    assert stand_in.requests[0].instructions in unescape(page)
    assert "have all been asked" in client.get(PAGE, chosen).text
    assert "withdrawn by <bdi>admin" in client.post(f"{PAGE}withdraw/", follow=True).text


def test_a_page_from_before_a_change_sends_nothing(project, admin, client_of, consent):
    add_texts(project, 2)
    fields = hidden_fields(client_of(admin).get(PAGE).text, f"{PAGE}start/")
    project.shown_columns = ["group"]
    project.save()
    assert "the columns that are sent" in client_of(admin).post(f"{PAGE}start/", fields).text
    assert not project.jobs.exists()


def test_the_api(project, admin, stand_in):
    add_texts(project, 3)
    set_endpoint(stand_in.address, "small", KEY)
    api, root = api_client(admin), "/api/v1/projects/study/llm/"
    chosen = {"scope": "sample", "size": 2, "questions": ["desire", "future"]}
    plan = api.get(f"{root}plan/", chosen).json()
    assert api.post(f"{root}jobs/", chosen, "application/json").status_code == 422
    agreement = {"cap": plan["suggested_cap"], "seen": api.get(root).json()["seen"]}
    api.post(f"{root}consent/", agreement, "application/json")
    job = api.post(f"{root}jobs/", chosen | {"seen": plan["seen"]}, "application/json").json()
    assert run_to_end(project.jobs.get(pk=job["id"]))["answered"] == plan["requests"] == 4
    assert json.loads(plan["types"][0]["example"]["user_message"]) in [
        each.data for each in stand_in.requests
    ]
    assert api.get(root).json()["consent"].items() >= {"given_by": "admin", "spent": 1200}.items()
    api.delete(f"{root}consent/")
    assert api.get(root).json()["consent"] is None


def test_the_commands(project, stand_in, monkeypatch):
    add_texts(project, 3)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{KEY}\n"))
    shown = command("set_llm", "--address", stand_in.address, "--model", "small", "--ask-key")
    assert ("key: stored" in shown, KEY in shown, read_key(stand_in.address)) == (True, False, KEY)
    asking = ("ask_llm", "Study", "--sample", "2", "--question", "desire")
    assert "2 requests to small" in command(*asking, "--plan")
    for lacking in ((), ("--agree",), ("--cap", "9000")):
        with pytest.raises(CommandError, match="Nothing was sent"):
            command(*asking, *lacking)
    assert not stand_in.requests
    assert json.loads(command(*asking, "--agree", "--cap", "9000", "--json"))["answered"] == 2
    assert command(*asking).startswith("0 answered, 0 with no usable reply, 2 asked before.")
    command("ask_llm", "Study", "--cap", "8000")
    assert (project.llm_consents.get().cap, project.jobs.count()) == (8000, 2)


def test_someone_who_is_no_longer_an_admin_cannot_restart_their_job(
    project, admin, client_of, consent
):
    add_texts(project, 1)
    job = start_labelling(project, Selection("all"), admin)
    cancel_job(job)
    project.members.filter(pk=admin.pk).update(roles=["researcher"])
    client = client_of(admin)
    assert "Try again" not in client.get(reverse("job", args=[project.slug, job.pk])).text
    assert client.post(reverse("job-retry", args=[project.slug, job.pk])).status_code == 403


def test_the_adjudicator_sees_the_reason_and_no_annotator_does(
    project, consent, stand_in, first, second, adjudicator, client_of
):
    open_blind(project, ["We ought to go.", "It is late."])
    answer_next(first, "yes")
    item = answer_next(second, "no")
    reason = "<img src=x> It tells us to act."
    stand_in.respond = lambda _: completion(answer("yes", 80, reason))
    assert run_to_end(start_labelling(project, Selection("disputed")))["answered"] == 1
    run_to_end(start_labelling(project, Selection("all", ["normative"])))
    (advice,) = dispute_cards(adjudicator, [item.pk], False)[0]["advice"]
    assert advice.items() >= {"name": "small", "value": "yes", "reason": reason}.items()
    root = "/api/v1/projects/study/"
    assert api_client(adjudicator).get(f"{root}disputes/").json()["results"][0]["advice"] == [
        {"machine": "small", "value": "yes", "probability": 0.8, "reason": reason}
        | {"spans": [], "choice": ""}
    ]
    seen = [
        api_client(first).post(f"{root}assignments/", {"queue": "training"}, "application/json"),
        api_client(first).get(f"{root}answers/"),
        client_of(first).get(reverse("work-history", args=["study"])),
    ]
    assert [(it.status_code, "tells us to act" in it.text) for it in seen] == [(200, False)] * 3
    project.machines.update(is_hidden=True)
    assert dispute_cards(adjudicator, [item.pk], False)[0]["advice"] == []
