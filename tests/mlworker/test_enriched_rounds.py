"""A round that draws likely positives more often, from its job to the figures and the export."""

import pytest
from django.urls import reverse

from annotation.analyses.queries.labels import labels_of
from annotation.common.errors import Refusal
from annotation.corpus.models import Proposition
from annotation.jobs.models import Job
from annotation.jobs.runner import run_job, run_to_end
from annotation.labelling.actions.items import settle
from annotation.labelling.models import Judgment, Queue, State
from annotation.quality.machines.api import results_of
from annotation.quality.machines.figures import NOT_WEIGHTED
from annotation.quality.queries.agreement import project_agreement
from annotation.study.propositions.actions import reword
from annotation.study.rounds.actions import close_round, open_round, start_enriched_round
from annotation.study.splits.actions import SplitPlan, end_stage_one, split_corpus
from mlworker.queries.examples import label_counts, training_rows
from mlworker.queries.reports import dev_tally, type_reports
from tests.api.client import CheckedClient
from tests.corpus.files import load
from tests.mlworker.study import route, texts, train, truth
from tests.publishing.test_moving_a_study import items_of, moved
from tests.steps import add_texts

SIZE = 800


def answer_all(project, people):
    """The second person says yes to one text in twenty that the first says no to."""
    items = project.items.filter(state=State.OPEN)
    Judgment.objects.bulk_create(
        Judgment(
            item=item,
            member=member,
            value="yes" if truth(item) or (n and item.proposition.text.endswith("04")) else "no",
            queue=item.queue,
            guideline_version=1,
        )
        for item in items.select_related("type", "proposition")
        for n, member in enumerate(people)
    )
    settle(items)


@pytest.fixture
def study(project, first, second):
    """One question, of which a tenth is positive, with a plain round and a model."""
    project.types.exclude(key="normative").update(is_retired=True)
    add_texts(
        project, [it.replace("should", "see") if n % 10 else it for n, it in enumerate(texts(SIZE))]
    )
    split_corpus(project, SplitPlan(eval_share=0, round_size=120))
    answer_all(project, [first, second])
    train(project, score=False)
    return project


def test_it_finds_positives_and_the_figures_stay_those_of_the_corpus(study, admin, first, second):
    run_job(CheckedClient(admin).post("rounds/enriched/", size=100)["id"])
    items = study.items.filter(round__number=2).select_related("proposition", "type")
    assert len(items) == 100
    assert sum(map(truth, items)) > 30
    assert sum(1 / each.proposition.chance for each in items) == pytest.approx(680, rel=0.1)
    assert set(items.values_list("queue", "probability", "run")) == {(Queue.TRAINING, None, None)}
    open_round(study, 30)
    end_stage_one(study)
    answer_all(study, [first, second])

    labels = labels_of(study)
    yes, counted = labels.tally(labels.has_counted)["normative"]
    rows = training_rows(study)
    weights = [(row.weights["normative"][0], row.labels["normative"]) for row in rows]
    assert sum(label for _, label in weights) / len(rows) > 0.2
    # The thinning follows the ids, which vary with the tests that ran before.
    assert 40 < counted < 0.8 * len(rows)
    assert yes / counted == pytest.approx(0.1, abs=3.5 * (0.1 * 0.9 / counted) ** 0.5)
    assert sum(w * label for w, label in weights) / len(rows) == pytest.approx(0.1, abs=0.03)
    result = train(study, score=False).results.get()
    assert result.baseline == pytest.approx(0.9, abs=0.03)
    assert dev_tally(result, "mean").positives < result.positives / 2
    (report,) = type_reports(result.run)
    assert report.positives_worth == dev_tally(result, "mean").positives
    (count,) = label_counts(study)
    assert count.positives_for_k == pytest.approx(dev_tally(result, "mean").positives, rel=0.2)
    rows = "".join(f"{it.external_id},no\n" for it in study.propositions.all())
    load(study, "id,normative\n" + rows, machine="idle")
    assert NOT_WEIGHTED in results_of(study.machines.get(), 0.1)["normative"].cautions

    route(study, result.run)
    copy, fields = moved(study), ("proposition__chance", "round__pool", "round__is_enriched")
    assert items_of(copy, fields) == items_of(study, fields)
    assert project_agreement(copy) == project_agreement(study)
    assert copy.runs.last().results.get().tallies == result.tallies
    weighted = project_agreement(study)["normative"]
    study.rounds.update(is_enriched=False)
    assert weighted.positive < project_agreement(study)["normative"].positive


def test_closing_editing_and_later_imports_keep_the_chances_true(study):
    load(study, "id,text\n" + "".join(f"n{n},they should go {n}\n" for n in range(50)), "new.csv")
    study.rounds.update(pool=None)
    study.propositions.update(chance=None)
    before = set(study.propositions.values_list("id", "split"))
    run_to_end(start_enriched_round(study, 60))
    assert list(study.rounds.values_list("pool", flat=True)) == [800, 680]
    assert study.propositions.filter(chance=120 / 800).count() == 120
    assert not study.propositions.filter(external_id__startswith="n", split="training").exists()
    open_round(study, 5)
    with pytest.raises(Refusal, match="later rounds first"):
        close_round(study, 2)
    close_round(study, 3)
    close_round(study, 2)
    assert set(study.propositions.values_list("id", "split")) == before
    run_to_end(start_enriched_round(study, 60))
    drawn = Proposition.objects.filter(items__round__number=2).first()
    assert reword(study, drawn.pk, "Another wording")[0].chance == drawn.chance


def test_it_is_refused_when_it_would_be_wrong(study, admin, client_of):
    client, url = client_of(admin), reverse("rounds", args=["study"])
    seen = client.get(url).context["form"]["seen"].value()
    client.post(url, {"size": 10, "is_enriched": "on", "seen": seen})
    with pytest.raises(Refusal, match="being drawn already"):
        start_enriched_round(study, 10)
    with pytest.raises(Refusal, match="1 to 1,000"):
        start_enriched_round(study, 1001)
    open_round(study, 10)
    job = Job.objects.get(kind="draw-round")
    run_job(job.pk)
    job.refresh_from_db()
    assert "Another round was opened" in job.error
    study.runs.update(pruned_at=job.created_at)
    with pytest.raises(Refusal, match="Train the machine first"):
        start_enriched_round(study, 10)
    route(study, None)
    with pytest.raises(Refusal, match="handed out"):
        start_enriched_round(study, 10)
    assert open_round(study, 10).pool == SIZE - 130
