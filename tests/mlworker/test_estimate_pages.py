"""The Finish and Estimates pages, as an admin and a researcher use them."""

import csv
from io import StringIO
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError

from annotation.analyses.queries.samples import sample_state, samples_of
from annotation.common.seen import fingerprint
from annotation.jobs.models import Job
from annotation.jobs.runner import run_to_end
from annotation.labelling.models import SAMPLED, Queue
from annotation.sample.colleagues import SimulatedAnnotator, simulated_member
from mlworker.actions.training import start_training
from tests.mlworker.test_sampling import KEY, answers, command, corpus, load, no_starter
from tests.questions.cast import add_kinds

__all__ = ["no_starter"]
BY_PARTY = {"question": KEY, "by": "party"}


@pytest.fixture
def site(project, admin, client_of, tmp_path):
    class Site:
        client = client_of(admin)
        estimates = f"/p/{project.slug}/analyses/estimates/"

        def load(self, rows):
            load(project.name, tmp_path / f"{project.imports.count()}.csv", rows)

        def get(self, page="", **query):
            return self.client.get(self.estimates + page, query)

        def post(self, page, **form):
            form = {"seen": fingerprint(sample_state(project))} | form
            reply = self.client.post(self.estimates + page, form)
            for job in project.jobs.filter(status__in=Job.ACTIVE, parent=None):
                run_to_end(job)
            return reply

        def draw(self, sizes, **form):
            return self.post("sample/draw/", size=[f"{k}={n}" for k, n in sizes.items()], **form)

        def answer(self, count=None):
            drawn = project.items.filter(SAMPLED, label=None).order_by("rank")
            self.load(answers(drawn.values_list("proposition__external_id", flat=True)[:count]))

        def table(self, name, **query):
            return list(
                csv.DictReader(StringIO(self.get(download=name, **query).text.lstrip("\ufeff")))
            )

        def steps(self):
            return [it.title for it in self.client.get(f"/p/{project.slug}/").context["steps"]]

    (site := Site()).load(corpus(400))
    return site


def test_a_plan_is_drawn_once_and_its_answers_give_charts_tables_and_methods(site, project):
    assert "No estimate yet" in site.get().text
    loose, tight = (site.get("sample/", points=it, **BY_PARTY).context for it in (15, 10))
    assert 0 < loose["more"] < tight["more"] < 400 and tight["plans"][0].points <= 10
    bought = site.get("sample/", goal="hours", hours=0.5).context
    assert 1740 < bought["seconds"] <= 1800 and len(set(bought["sizes"].values())) == 1
    assert "The precision:" in site.get("sample/", points="nan").text

    seen = fingerprint(sample_state(project))
    site.draw({KEY: 100}, by="party", seen=seen)
    site.draw({KEY: 100}, by="party", seen=seen)
    site.draw({KEY: "many"})
    assert project.items.filter(SAMPLED).count() == 100
    assert site.steps() == ["Invite annotators", "Label the sample", "Read the estimates"]

    site.answer(60)
    methods = site.get(question=KEY).context["methods"]
    assert "Of the 100 drawn items, 60 have a final label" in methods
    assert "imported files" in methods and "classifier" not in methods and "“party”" in methods
    site.answer()
    page = site.get(**BY_PARTY)
    assert "All 100 drawn items" in page.context["methods"] and "Corrected p" in page.text
    whole, right, left = site.table("shares.csv", **BY_PARTY)
    assert float(whole["low"]) < 0.2 < float(whole["high"]) and whole["basis"] == "sample"
    assert (left["group"], float(right["share"])) == ("left", 0)
    (gap,) = site.table("differences.csv", **BY_PARTY)
    assert float(gap["low"]) < -0.5 < float(gap["high"]) < 0
    for name in ("shares.svg", "differences.svg"):
        drawing = ElementTree.fromstring(site.get(download=name, **BY_PARTY).content)
        assert "Normative 100" in " ".join(drawing.itertext())
    months = site.table("shares.csv", question=KEY, by="date")
    assert [row["group"] for row in months[1:]] == ["2020-01-15", "2020-02-15", "2020-03-15"]
    for period in ("week", "month", "quarter", "year"):
        assert f"shares by {period}" in site.get(question=KEY, by="date", period=period).text
    assert len(site.table("all.csv", question=KEY, by="speaker")) == 21
    assert "no longer has “gone”" in site.get(by="gone").text
    assert site.get(download="means.svg").status_code == 400

    site.load(corpus(200, start=400))
    page = site.get(question=KEY)
    assert "No draw covers 200" in page.text and "Draw from the new propositions" in site.steps()
    site.draw(page.context["catch_up"])
    assert samples_of(project, [KEY])[0].progress.drawn == 150
    assert "No draw covers" not in site.get(question=KEY).text
    site.post("sample/take-back/")
    assert samples_of(project, [KEY])[0].progress.drawn == 100


def test_the_machines_own_shares_are_marked_everywhere(site, project, tmp_path):
    finish, chart = f"/p/{project.slug}/machine/finish/", tmp_path / "chart.svg"
    with pytest.raises(CommandError, match="no share to chart"):
        command("estimate", project.name, "--chart", chart)
    unaided = site.client.get(finish).context["totals"]
    assert unaided["audit"] is None and unaided["review"] == pytest.approx(400 * 45.6)

    site.load(answers(f"p{n}" for n in range(100)))
    run_to_end(start_training(project, "linear"))
    assert "Score the corpus" in site.get().text
    site.post("score/")
    page = site.get(**BY_PARTY)
    assert "Score the corpus" not in page.text and "Differences by" not in page.text
    assert "their error is unknown" in page.context["methods"]
    rows = site.table("shares.csv", **BY_PARTY)
    assert {(row["basis"], row["low"], row["high"]) for row in rows} == {("machine", "", "")}
    command("estimate", project.name, "--question", KEY, "--by", "party", "--chart", chart)
    for text in (chart.read_text(), site.get(download="shares.svg", **BY_PARTY).text):
        assert "The machine's own shares by party, unchecked" in text and "95%" not in text
    assert site.client.get(finish).context["totals"]["estimate"] < unaided["estimate"]


def test_hours_follow_the_teams_pace_and_methods_say_who_answered(
    site, project, researcher, client_of
):
    site.draw({KEY: 60})
    SimulatedAnnotator(simulated_member(project, "A", "annotator"), 0).annotate(Queue.ANNOTATE)
    assert "1 simulated annotator who did not see" in site.get(question=KEY).context["methods"]
    page = client_of(researcher).get(site.estimates + "sample/", {"question": KEY, "points": 1})
    assert 4 < page.context["plans"][0].seconds_each < 7 and "own pace" in page.text
    assert "An admin draws" in page.text and "sample/draw" not in page.text


def test_a_choice_has_a_share_for_each_option_and_a_scale_its_mean(site, project):
    add_kinds(project, "stance", "quality")
    site.draw({"stance": 40, "quality": 60})
    rows = project.items.filter(SAMPLED).values_list("proposition__external_id", "type__key")
    given = {}
    for name, key in rows:
        row = given.setdefault(name, {"id": name})
        row[key] = "pro" if key == "stance" else 2 + 2 * (int(name[1:]) % 2)
    site.load(list(given.values()))
    both = {"question": ["stance", "quality"], "by": "party"}
    page = site.get(**both)
    assert "Stance: pro" in page.text and "Estimated means by party" in page.text
    assert "40 for “Stance” and 60 for “Quality”" in page.context["methods"]
    whole, *_ = site.table("means.csv", **both)
    assert float(whole["low"]) < 3 < float(whole["high"])
    assert "Estimated shares by day" in site.get(**both | {"by": "date"}).text
    assert site.client.get(f"/p/{project.slug}/machine/finish/").status_code == 200
