import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client

from annotation.accounts.actions.tokens import create_token
from annotation.common.errors import Refusal
from annotation.importing.actions.corpus_uploads import corpus_uploads
from annotation.jobs.attempt import Attempt, Stopped
from annotation.jobs.control import retry_job, start_job
from annotation.jobs.models import Job
from annotation.jobs.runner import run_job, run_to_end
from annotation.projects.actions.invitations import invite, usable_invitation
from annotation.projects.actions.projects import create_project
from annotation.projects.models import Project, Role
from annotation.publishing.actions.releases import start_release
from annotation.sample.actions import start_sample
from annotation.study.deletion import actions
from annotation.study.deletion.actions import delete_project
from skill.debates.models import Transcript
from skill.importing.actions.uploads import debate_uploads
from tests.sending import hidden_fields
from tests.steps import add_texts, answer_next, open_blind

PAGE = "/p/study/settings/delete/"


def stored():
    tables = [each for each in apps.get_models() if each._meta.app_label != "sessions"]
    rows = {each._meta.label: set(each._base_manager.values_list("pk")) for each in tables}
    return rows, {each for each in settings.ARGUMARK_HOME.rglob("*") if each.is_file()}


def erase(project):
    run_job(delete_project(project, project.name).pk)
    assert list(Job.objects.filter(project=project).values_list("error", flat=True)) == []
    connection.check_constraints()


def test_every_row_and_file_of_a_project_goes_and_nothing_else(project, admin, first):
    open_blind(project, 3)
    answer_next(first, "yes")
    run_to_end(start_release(project, "v1"))
    corpus_uploads.receive(admin, [ContentFile(b"text\nOurs.\n", "ours.csv")])
    debate_uploads.receive(admin, [ContentFile(b"ours", "ours.csv")])
    before = stored()

    job = start_sample(admin.user)
    run_to_end(job)
    sample, owner = job.project, job.created_by
    run_to_end(start_release(sample, "v1", by=owner))
    corpus_uploads.receive(owner, [ContentFile(b"text\nWe must act.\n", "new.csv")])
    debate_uploads.receive(owner, [ContentFile(b"debates", "debates.csv")])
    invite(owner, [Role.ANNOTATOR])
    # As for a debate that was entered by hand, which only the debate points to.
    Transcript.objects.filter(pk=Transcript.objects.first().pk).update(debate_import=None)
    during = stored()
    assert sum(during[0][name] != before[0][name] for name in before[0]) > 25

    erase(sample)
    assert stored() == before


@pytest.fixture
def lent_run(project, admin, outsider):
    run = project.runs.create(model="linear", seed=0, finished_at=project.created_at)
    run.results.create(type=project.types.first(), is_learnt=True, items=9, positives=3)
    run.folder.mkdir(parents=True)
    return run, outsider.project.runs.create(
        model="linear", seed=0, folder_name=run.folder_name, borrowed_from=run
    )


def test_a_borrowed_model_stays_until_its_last_project_goes(lent_run, admin, client_of):
    run, borrowed = lent_run
    assert "another project has borrowed" in client_of(admin).get(PAGE).text
    erase(run.project)
    borrowed.refresh_from_db()
    assert borrowed.folder.is_dir() and borrowed.borrowed_from_id is not None
    erase(borrowed.project)
    assert not borrowed.folder.exists()


def test_deleting_the_borrower_leaves_the_lenders_model(lent_run):
    run, borrowed = lent_run
    erase(borrowed.project)
    assert run.folder.is_dir() and run.project.runs.get().borrowed_from is None


def test_it_is_closed_at_once_and_its_name_is_free(project, admin, first, client_of):
    _, token = invite(admin, [Role.ANNOTATOR])
    admin.user.is_superuser = True
    admin.user.save()
    delete_project(project, "Study")
    assert "may have been deleted" in client_of(first).get("/p/study/").text
    assert "Deleted project" not in client_of(admin).get("/").text
    with pytest.raises(Refusal, match="withdrawn"):
        usable_invitation(token)
    with pytest.raises(Refusal, match="has been deleted"):
        delete_project(project, "Study")
    assert create_project("Study").slug == "study"


def test_a_running_job_can_write_no_more_and_is_waited_for(project, monkeypatch):
    job = start_job(project, "import", {})
    Job.objects.update(status=Job.Status.RUNNING, can_cancel=False, heartbeat_at=job.created_at)
    waits = []
    monkeypatch.setattr(actions.time, "sleep", waits.append)
    erasing = delete_project(project, "Study")
    with pytest.raises(Stopped), Attempt(job).writing():
        add_texts(project, 1)
    run_job(erasing.pk)
    assert len(waits) == 1 and not Project._base_manager.exists()


def test_an_erasure_that_broke_off_goes_on(project, first, monkeypatch):
    open_blind(project, 30)
    answer_next(first, "yes")
    delete = actions._delete

    def failing(table, ids):
        if table.__name__ == "Proposition":
            raise RuntimeError("Broke off")
        delete(table, ids)

    job = delete_project(project, "Study")
    with monkeypatch.context() as patch:
        patch.setattr(actions, "_delete", failing)
        run_job(job.pk)
    retry_job(job)
    run_job(job.pk)
    connection.check_constraints()
    assert not Project._base_manager.exists()


def test_a_wrong_name_deletes_nothing_and_stops_no_job(project, admin):
    start_job(project, "import", {})
    script = Client(headers={"Authorization": f"Bearer {create_token(admin.user, 'Script')}"})
    refused = script.delete("/api/v1/projects/study/?name=study")
    assert refused.status_code == 422 and "“Study”" in refused.json()["detail"]
    assert project.jobs.get().is_active
    assert script.delete("/api/v1/projects/study/?name=Study").status_code == 204
    again = script.delete("/api/v1/projects/study/?name=Study")
    assert again.status_code == 404 and "deleted" in again.json()["detail"]


def test_a_stale_page_deletes_neither_new_work_nor_a_namesake(project, admin, client_of):
    client = client_of(admin)
    form = hidden_fields(client.get(PAGE), "for good") | {"name": "Study"}
    add_texts(project, 3)
    assert "its propositions (now 3)" in client.post(PAGE, form).text
    erase(project)
    namesake = create_project("Study", admin.user)
    assert "the project at this address" in client.post(PAGE, form).text
    assert Project.objects.get() == namesake
