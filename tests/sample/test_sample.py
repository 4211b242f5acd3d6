from random import Random

import pytest
from django.core.management.color import no_style
from django.db import connection

from annotation.corpus.models import Proposition
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.jobs.runner import run_to_end
from annotation.labelling.models import Judgment
from annotation.labelling.review.models import ReviewCheck
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Role
from annotation.quality.queries.agreement import project_agreement
from annotation.questions.defaults import REPORT
from annotation.questions.models import PropositionType
from annotation.questions.spans import checked_spans
from annotation.sample.actions import start_sample
from annotation.sample.corpus import model_answer, sample_records
from argumark.api.schema import openapi_document
from argumark.sample import load_sample
from tests.api.client import CheckedClient
from tests.corpus.files import load
from tests.importing.versions import take_back


def addresses_with_no_arguments():
    """Of the API's routes that read JSON. The sample is the fullest project to try them on."""
    for path, operations in openapi_document()["paths"].items():
        parameters = operations.get("get", {}).get("parameters", ())
        required = [each["name"] for each in parameters if each.get("required")]
        if required == ["slug"] and not path.endswith(("/export/", "/plan/")):
            yield path.partition("{slug}/")[2]


def test_the_file_has_distinct_texts_whole_spans_and_links_within_it():
    records = sample_records()
    assert len({each.text for each in records}) == len(records) > 500
    assert {link.claim for each in records for link in each.links} <= {each.id for each in records}
    for record in records:
        answer = model_answer(record.id, PropositionType(key="reported_speech", spec=REPORT))
        if answer.value == "yes":
            assert len(checked_spans(record.text, answer.spans)) == 2 and answer.choice


def test_only_someone_who_may_create_projects_loads_it(client_of, first):
    assert client_of(first).post("/sample/").status_code == 403


def test_each_person_gets_one_sample_of_their_own(admin, outsider):
    jobs = [start_sample(each.user) for each in (admin, admin, outsider)]
    assert [job.project.name for job in jobs] == ["Sample", "Sample", "Sample 2"]


@pytest.fixture
def fresh_ids(db):
    """The order of work follows the ids, and earlier tests may have used some up."""
    sequence = {"table": Proposition._meta.db_table, "column": "id"}
    for statement in connection.ops.sequence_reset_by_name_sql(no_style(), [sequence]):
        connection.cursor().execute(statement)


def test_one_click_gives_a_newcomer_work_in_every_queue(fresh_ids, client_of, admin, monkeypatch):
    # Checks fall on review pages by chance, and the sample has so few that it may get none.
    monkeypatch.setattr("annotation.labelling.review.actions.random", Random(0))
    client = client_of(admin)
    assert "<progress" in client.post("/sample/", follow=True).text
    job = Job.objects.get()
    run_to_end(job)

    project, tour = job.project, client.get("/p/sample/tour/")
    assert project.is_sample and "model-written and model-labelled" in tour.text
    assert job.created_by.roles == Role.values
    assert all(tour.context["left"].values()) and len(tour.context["left"]) == 4
    assert tour.context["disputes"] > 10
    colleagues = project.members.filter(user=None)
    assert [each.is_simulated and "Simulated" in each.name for each in colleagues] == [True] * 3
    assert all(each.k > 0 for each in current_routings(project).values())
    assert all(0.6 < each.alpha < 0.95 for each in project_agreement(project).values())
    assert client.get("/p/sample/analyses/claims/").context["analysis"].pairs > 25
    assert project.debates.count() > 100
    estimates = client.get("/p/sample/analyses/estimates/").context
    assert {each.basis for each in estimates["report"].samples} == {"sample"}
    assert "simulated annotator" in estimates["methods"]
    ways = client.get("/p/sample/machine/finish/").context["ways"]
    (audit,) = [each.outlook.standing for each in ways if each.outlook.standing]
    assert audit.is_met and audit.machine_labels

    api = CheckedClient(job.created_by)
    for address in addresses_with_no_arguments():
        assert "llm/" in address or api.get(address), address

    # A wrong label can be taken back, also from an item that has checked a reviewer.
    item = ReviewCheck.objects.filter(item__label=True).earliest("id").item
    wrong = {"id": item.proposition.external_id, "text": item.proposition.text, item.type.key: "no"}
    take_back(project, load(project, [wrong], "wrong.jsonl"))
    assert project.items.get(pk=item.pk).label is True

    # As after a crash at the last moment.
    before = Judgment.objects.count(), project.runs.count(), project.debates.count()
    Job.objects.filter(pk=job.pk).update(status=Job.Status.RUNNING)
    load_sample(Attempt(job))
    assert (Judgment.objects.count(), project.runs.count(), project.debates.count()) == before
