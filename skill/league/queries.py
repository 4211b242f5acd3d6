"""A project's league as a whole."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotation.common.seen import State
from annotation.jobs.models import Job
from annotation.projects.models import Project
from skill.debates.models import SentDebate
from skill.formats.records import DROPPED, Outcome
from skill.league.models import Evaluation, League

IMPORT_JOB = "import-debates"
RATE_JOB = "rate-debaters"
SEND_JOB = "send-sentences"
LABEL_JOB = "type-sentences"
FAILURE_SHOWN_FOR = timedelta(hours=1)


@dataclass(frozen=True)
class FunnelStep:
    label: str
    dropped: int
    left: int


@dataclass(frozen=True)
class Funnel:
    debates: int
    steps: list[FunnelStep]
    rated: int
    with_text: int
    openings_merged: int


def league_of(project: Project) -> League:
    """Before a project has any debate, this is an unsaved league with the default settings."""
    league = League.objects.select_related("run").filter(project=project).first() or League()
    league.project = project
    return league


def settings_state(league: League) -> State:
    return {
        "who wins a debate": League.Rule(league.rule).label.lower(),
        "the experiments’ minimum": league.least_career,
    }


def word_list_state(league: League, name: str) -> State:
    return {"this word list": league.word_lists.get(name, "the open list")}


def evaluation_of(project: Project) -> Evaluation | None:
    return Evaluation.objects.filter(project=project).first()


def unlabelled_debates(project: Project, model_run_id: int) -> QuerySet[SentDebate]:
    return SentDebate.objects.filter(debate__project=project).exclude(model_run_id=model_run_id)


def unfinished_jobs(project: Project, *kinds: str) -> list[Job]:
    """Of each kind, the job that is under way, or else the latest if it failed or was cancelled."""
    found = []
    for kind in kinds:
        jobs = project.jobs.filter(kind=kind).order_by("id")
        job = jobs.filter(status__in=Job.ACTIVE).first() or jobs.last()
        if job and job.status != Job.Status.DONE and not _is_old_failure(job):
            found.append(job)
    return found


def _is_old_failure(job: Job) -> bool:
    """Figures stay wrong until a rating or labelling job is tried again, so those never age."""
    has_aged = job.finished_at is not None and job.finished_at < timezone.now() - FAILURE_SHOWN_FOR
    return has_aged and job.kind in (IMPORT_JOB, SEND_JOB)


def funnel(league: League) -> Funnel:
    """What each filter drops. The steps from the ties on apply only to the experiments."""
    counts = league.project.debates.aggregate(
        debates=Count("id"),
        with_text=Count("id", filter=Q(has_text=True)),
        merged=Count("id", filter=Q(opening_merged=True)),
        **{each.value: Count("id", filter=Q(**{league.rule: each.value})) for each in Outcome},
    )
    left, steps = counts["debates"], []
    for outcome, why in DROPPED.items():
        left -= counts[outcome]
        steps.append(FunnelStep(why.capitalize(), counts[outcome], left))
    rated = left
    if league.run and league.is_current:
        left -= counts[Outcome.TIE]
        kept = league.run.summary["in_experiments"]
        steps.append(FunnelStep("Tied", rated - left, left))
        # Runs from before there were teams do not say.
        if (solo := league.run.summary.get("solo_decided", left)) < left:
            steps.append(FunnelStep("Not one against one", left - solo, solo))
        short = f"A debater has fewer than {league.least_career} debates with a winner"
        steps.append(FunnelStep(short, solo - kept, kept))
    return Funnel(counts["debates"], steps, rated, counts["with_text"], counts["merged"])
