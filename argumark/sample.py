"""The job that loads the sample project. It is here because it draws on all three apps."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from annotation.analyses.queries.samples import last_draw
from annotation.common.errors import Refusal
from annotation.common.files.sources import Source
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.jobs.runner import run_to_end
from annotation.labelling.scores.queries import current_routings, latest_run
from annotation.projects.models import Project
from annotation.quality.actions import update_counts
from annotation.sample import study
from mlworker.actions.finishing import choose_finish
from mlworker.actions.routing import start_routing
from mlworker.actions.sampling import start_draw
from mlworker.actions.training import start_training
from skill.importing.actions.imports import import_debates
from skill.league.queries import RATE_JOB
from skill.synthetic.corpus import write_corpus
from skill.synthetic.league import Plan

SAMPLE_LEAGUE = Plan(
    debates=900, debaters=150, years=4, words_per_turn=50, language_effect=1.5, talent_spread=0.3
)


def load_sample(attempt: Attempt) -> None:
    steps = [
        ("Importing the propositions", study.import_corpus),
        ("The simulated team labels round 1", study.first_round),
        ("The simulated team labels round 2", study.second_round),
        ("The simulated team labels eval", study.last_round_and_eval),
        ("Training the machine", _train),
        ("Applying k", _route),
        ("Choosing an audit", _choose_audit),
        ("The simulated team labels heldout", study.work_heldout),
        ("Drawing a sample", _draw),
        ("The simulated team labels the sample", study.answer_sample),
        ("Counting agreement", update_counts),
        ("Rating a synthetic league", add_sample_league),
    ]
    for done, (message, step) in enumerate(steps):
        attempt.report(done / len(steps), message)
        step(attempt.project)


def _train(project: Project) -> None:
    if latest_run(project) is None:
        run_to_end(start_training(project, "linear"))


def _route(project: Project) -> None:
    if not current_routings(project):
        run_to_end(start_routing(project, latest_run(project)))


def _draw(project: Project) -> None:
    if not last_draw(project):
        run_to_end(start_draw(project, study.DRAWN, column="group"))


@transaction.atomic
def _choose_audit(project: Project) -> None:
    if not project.types.get(key=study.AUDITED).audit_steps.exists():
        study.prepare_audit(project)
        # The rounds, and so the model, follow the database's ids, and may leave little to audit.
        with suppress(Refusal):
            choose_finish(project, study.AUDITED, "audit")


def add_sample_league(project: Project) -> None:
    """Import it, marked synthetic, and rate it here and now. Calling this again adds nothing."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "synthetic-league.json"
        with path.open("w", encoding="utf-8") as file:
            write_corpus(file, SAMPLE_LEAGUE)
        import_debates(project, [Source.of(path)])
    if rating := project.jobs.filter(kind=RATE_JOB, status__in=Job.ACTIVE).last():
        run_to_end(rating)
