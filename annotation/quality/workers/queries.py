"""Each worker's figures, from the running counts and their checks."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from annotation.labelling.checks.queries import check_scores
from annotation.labelling.votes.fits import stored_workers
from annotation.labelling.votes.rule import DAWID_SKENE
from annotation.projects.models import Member, Project
from annotation.quality.counts import RunningCounts
from annotation.quality.workers import stats
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types


@dataclass(frozen=True)
class WorkerFigures:
    member: Member
    # Those that stand, or would if they were not set aside. Checks are not among them.
    answers: int
    # Blind answers to items on which the others have one commonest answer, and the share alike.
    compared: int
    agreement: float | None
    # Dawid-Skene's, over the questions that it settles, each weighted by their answers to it.
    accuracy: float | None
    checks_right: int
    checks_seen: int
    # Of the `timed` answers, to two significant digits.
    median_seconds: float | None
    timed: int
    stands_out: list[str]


def worker_figures(project: Project, running: RunningCounts) -> dict[int, WorkerFigures]:
    """By member id, for everyone who has answered anything, over the questions in use."""
    types = active_types(project)
    specs = {each.pk: each.spec for each in types}
    records: dict[int, stats.Record] = defaultdict(stats.Record)
    answers: dict[int, Counter[int]] = defaultdict(Counter)
    for (type_id, who, queue, seconds), n in running.paces.items():
        if type_id in specs:
            answers[who][type_id] += n
            record = records[who]
            if seconds:
                record.seconds.setdefault(queue, Counter())[seconds] += n
    confusions: dict[tuple[int, int], stats.Confusion] = defaultdict(Counter)
    for (type_id, who, ours, theirs), n in running.with_the_rest.items():
        if type_id in specs and {ours, theirs} <= specs[type_id].ranks.keys():
            confusions[type_id, who][ours, theirs] = n
    for (type_id, who), confusion in confusions.items():
        records[who].compare(confusion, specs[type_id].differ)
    for who, score in check_scores(project).items():
        records[who].checks_right, records[who].checks_seen = score
    signs, accuracy = stats.signs(records), _accuracy(types, answers)
    return {
        it.pk: _figures(
            it, answers[it.pk].total(), records[it.pk], accuracy.get(it.pk), signs[it.pk]
        )
        for it in project.members.all()
        if it.pk in records
    }


def _accuracy(types: list[PropositionType], answers: dict[int, Counter[int]]) -> dict[int, float]:
    right, total = defaultdict[int, float](float), Counter[int]()
    for each in types:
        if each.vote_method == DAWID_SKENE and (fit := stored_workers(each.pk)):
            accuracy = fit.model.accuracy()
            for who, counts in answers.items():
                if who in fit.places and (n := counts[each.pk]):
                    right[who] += n * float(accuracy[fit.places[who]])
                    total[who] += n
    return {who: right[who] / n for who, n in total.items()}


def _figures(
    member: Member, answers: int, record: stats.Record, accuracy: float | None, signs: list[str]
) -> WorkerFigures:
    seconds = sum(record.seconds.values(), Counter[float]())
    return WorkerFigures(
        member=member,
        answers=answers,
        compared=record.compared,
        agreement=record.agreed / record.compared if record.compared else None,
        accuracy=accuracy,
        checks_right=record.checks_right,
        checks_seen=record.checks_seen,
        median_seconds=stats.median_of(seconds),
        timed=seconds.total(),
        stands_out=signs,
    )
