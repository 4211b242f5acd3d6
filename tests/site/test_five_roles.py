"""Upload to export in the browser, through real workers and a real, small transformer."""

import json

from playwright.sync_api import expect

from tests.five_roles import HOME, Team
from tests.live_study import CUES, write_corpus
from tests.migrated import migrated_site
from tests.tiny_model import build_tiny_model


def truth(text, key):
    return CUES[key] in text


def opinion(name, text, key):
    """The second annotator overlooks desire on every fifth road, and is otherwise right."""
    overlooks = name == "second" and key == "desire" and text.endswith(("0", "5"))
    if overlooks or not truth(text, key):
        return {"value": "no"}
    if key != "reported_speech":
        return {"value": "yes"}
    content = {"label": "content", "start": text.index("we"), "end": len(text)}
    spans = [{"label": "source", "start": 0, "end": len("They")}, content]
    return {"value": "yes", "spans": spans, "credibility": "high"}


def test_five_roles_take_a_study_from_upload_to_export(browser, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.csv", 480, labelled=480)
    model = build_tiny_model(tmp_path / "model", ["They we to did never repair road"])
    with migrated_site(tmp_path) as site:
        site.start()
        team = Team(browser, site, corpus)
        team.label(["training", "eval"], opinion, at_the_keyboard=3)
        assert team.adjudicator.clear_the_queue(truth) > 0

        team.admin.start_training(model)
        team.admin.apply_k()
        team.label(["annotate", "review"], opinion, at_the_keyboard=1)
        assert team.adjudicator.clear_the_queue(truth) > 0

        team.researcher.open("Quality")
        expect(team.researcher.page.get_by_text("Krippendorff").first).to_be_visible()
        rows = team.researcher.export()
        assert team.annotators[0].page.goto(f"{HOME}export/").status == 403
        team.close()
        alpha = json.loads(site.run("agreement", "study", "--json").stdout)

    assert alpha["desire"]["alpha"] < alpha["normative"]["alpha"] == 1
    assert len(rows) == 480
    assert all(row["labels"] == {key: truth(row["text"], key) for key in CUES} for row in rows)
    assert all(row["spans"] for row in rows if row["labels"]["reported_speech"])
    heldout = [
        each for row in rows if row["split"] == "heldout" for each in row["provenance"].values()
    ]
    assert {each["queue"] for each in heldout} == {"annotate", "review"}
    assert {each["adjudicator"] for each in heldout if each["adjudicated"]} == {"adjudicator"}
    assert all(each["annotators"] and each["model"] and each["k"] >= 0 for each in heldout)
