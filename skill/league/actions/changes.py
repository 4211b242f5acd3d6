"""Keeping the ratings in step with the debates."""

from django.db import transaction

from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.scores.queries import latest_run
from annotation.projects.models import Member, Project
from skill.league.models import Evaluation, League
from skill.league.queries import LABEL_JOB, RATE_JOB, league_of, unfinished_jobs, unlabelled_debates


def lock_league(project: Project) -> League:
    """Whoever changes debates or debaters holds the project's lock, within a transaction."""
    project.lock()
    return League.objects.get_or_create(project=project)[0]


def note_change(league: League, by: Member | None = None) -> None:
    """Outdate the ratings, and see that a job will renew them. The caller holds the lock."""
    league.revision += 1
    league.save()
    # Locked, so that the job cannot start before this change is there for it to read.
    queued = league.project.jobs.select_for_update().filter(kind=RATE_JOB, status=Job.Status.QUEUED)
    if not any(job.arguments["evaluate"] for job in queued):
        start_job(league.project, RATE_JOB, {"evaluate": True}, by)


def start_labelling(project: Project, by: Member | None = None) -> Job | None:
    """The job in which the latest machine reads the sent debates. None if it has read them all.

    Training cannot call into this app, so pages and commands ask. Each model is tried once.
    """
    run = latest_run(project)
    newest = run and unlabelled_debates(project, run.pk).order_by("-id").first()
    if not run or not newest:
        return None
    arguments = {"model_run": run.pk, "up_to": newest.pk}
    tried = project.jobs.filter(kind=LABEL_JOB, arguments__model_run=run.pk)
    tried = tried.filter(arguments__up_to=newest.pk).exclude(status=Job.Status.DONE)
    if job := tried.last():
        return job
    with transaction.atomic():
        project.lock()
        return tried.last() or start_job(project, LABEL_JOB, arguments, by)


def start_rating(project: Project, *, evaluate: bool = False) -> Job | None:
    """None if nothing is out of date."""
    league = league_of(project)
    if league.is_current and not (evaluate and league.revision and not is_evaluated(league)):
        return None
    return start_job(project, RATE_JOB, {"evaluate": evaluate})


def resume_rating(project: Project) -> None:
    """Start the job that outdated figures lack, as after an upgrade. A failed one stays on show."""
    if not unfinished_jobs(project, RATE_JOB):
        start_rating(project, evaluate=True)


def is_evaluated(league: League) -> bool:
    return Evaluation.objects.filter(project=league.project, revision=league.revision).exists()
