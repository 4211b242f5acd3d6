import pytest

from annotation.actions.guidelines import add_example, publish_guideline
from annotation.actions.splits import SplitPlan, split_corpus
from annotation.errors import Refusal
from annotation.models import Queue, Role
from annotation.queries.guidelines import current_guideline
from tests.quality.labelling import label_all
from tests.study import add_texts, join, open_blind, take

ROUNDS = "/p/study/rounds/"


def guideline(project):
    return current_guideline(project.types.get(key="normative"))


def test_each_round_has_its_own_alpha_and_together_a_trend(
    project, admin, first, second, client_of
):
    add_texts(project, 20)
    split_corpus(project, SplitPlan(0.5, 0.25, round_size=4))
    label_all(first, "yynn")
    label_all(second, "ynyn")
    client = client_of(admin)
    client.post(ROUNDS, {"size": 3})
    label_all(first, "ynn")
    label_all(second, "ynn")
    context = client.get(ROUNDS).context
    found = [(r.round.size, r.types[0].agreement.alpha, r.to_discuss) for r in context["reports"]]
    assert found == [(4, pytest.approx(0.125), 2), (3, 1, 0)]
    assert [chart.title for chart, _ in context["trends"]] == ["Normative"]
    assert context["waiting"].training == 3


def test_eval_waits_until_it_is_opened(project, admin, first, client_of):
    add_texts(project, 20)
    split_corpus(project, SplitPlan(0.5, 0.25, round_size=4))
    assert take(first, queue=Queue.EVAL) == []
    client_of(admin).post(f"{ROUNDS}eval/")
    assert take(first, queue=Queue.EVAL)


def test_a_disagreement_becomes_an_example_once(project, admin, first, second, client_of):
    open_blind(project, ["We *must* <go>"])
    label_all(first, "y", note="an order")
    item_id = label_all(second, "n")[0].item_id
    client = client_of(admin)
    assert "an order" in client.get(f"{ROUNDS}1/").text
    client.post(f"{ROUNDS}examples/{item_id}/", {"label": "yes", "reason": "A stated need."})
    assert (guideline(project).version, guideline(project).earlier_labels_hold) == (2, True)
    assert "“We *must* &lt;go&gt;” A stated need." in client.get("/p/study/guidelines/").text
    assert "is an example in the guideline" in client.get(f"{ROUNDS}1/").text
    with pytest.raises(Refusal, match="already has"):
        add_example(admin, item_id, True)


def test_an_example_joins_the_others_wherever_they_stand(project, admin, first):
    open_blind(project, ["Go"], overlap=1)
    body = "## Examples from the rounds\n\n- One\n\n## Borders\n\nNone."
    publish_guideline(admin, project.types.first(), body, earlier_labels_hold=True)
    add_example(admin, label_all(first, "y")[0].item_id, False)
    assert guideline(project).body == body.replace("- One", "- One\n- **No:** “Go”")


@pytest.mark.parametrize(
    ("queue", "cause"), [(Queue.EVAL, "Only a training item"), (Queue.TRAINING, "yet to answer")]
)
def test_an_example_never_gives_away_a_blind_item(project, admin, first, queue, cause):
    open_blind(project, 1, queue=queue)
    with pytest.raises(Refusal, match=cause):
        add_example(admin, label_all(first, "y", queue=queue)[0].item_id, True)


def test_a_lead_who_annotates_sees_a_disagreement_only_after_answering(
    project, first, second, client_of
):
    lead = join(project, "lead", Role.ADMIN, Role.ANNOTATOR)
    open_blind(project, ["A telling text"], overlap=3)
    label_all(first, "y")
    label_all(second, "n")
    assert "A telling text" not in client_of(lead).get(f"{ROUNDS}1/").text
    label_all(lead, "n")
    assert "A telling text" in client_of(lead).get(f"{ROUNDS}1/").text
