"""The `seen` state for routing heldout, and whether a routing can still be taken back."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef

from annotation.common import seen
from annotation.corpus.models import Split
from annotation.jobs.models import Job
from annotation.labelling.models import ONLY_SAMPLED, SAMPLED, Item, Judgment, Queue, State
from annotation.labelling.queries.heldout import ROUTED, Heldout
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.scores.models import Routing
from annotation.labelling.scores.queries import latest_run, standing_routings
from annotation.projects.models import Project
from annotation.questions.queries import active_types


def hand_out_state(project: Project) -> seen.State:
    """A job counts from its start, so that the state is the same before and after it ends."""
    jobs = project.jobs.filter(kind="route", status__in=[*Job.ACTIVE, Job.Status.DONE])
    taken_back = Routing.objects.filter(type__project=project, takes_back=True)
    run = latest_run(project)
    return {
        "how heldout is handed out": [jobs.count(), taken_back.count()],
        "the latest run": run and run.pk,
        # A change to either can leave a question without the machine that the page promised.
        "the questions": [[each.pk, each.definition] for each in active_types(project)],
        "the columns that annotators see": project.shown_columns,
        "the split": [project.split_at],
        "the recall target": f"{project.recall_target * 100:g}%",
        "the audit share": f"{project.audit_share * 100:g}%",
        "the heldout overlap": f"{project.heldout_overlap_share * 100:g}%",
    }


def to_hand_out(project: Project, heldout: Collection[Heldout]) -> int:
    """The items in no queue. Before a split, a proposition with any label is bound for training."""
    if project.split_at is not None:
        return sum(each.waiting for each in heldout)
    is_sampled = Item.objects.filter(SAMPLED, type__in=[each.type for each in heldout]).exists()
    if not is_sampled and any(each.imported == each.total for each in heldout):
        return 0  # which spares a look at every proposition
    answered = Item.objects.filter(proposition=OuterRef("pk"), answered__gt=0, sample_chance=None)
    return project.propositions.filter(~Exists(answered)).count() * len(heldout)


def has_answers(project: Project) -> bool:
    """Whether anything that was handed out has an answer, even one that was undone since."""
    routed = items_in(project, splits=[Split.HELDOUT], queues=ROUTED).exclude(ONLY_SAMPLED)
    if routed.filter(state__in=[State.DISPUTED, State.FINAL]).exists():
        return True
    answers = Judgment.given.filter(member__in=project.members.all(), member__isnull=False)
    return answers.filter(routing__in=standing_routings(project)).exists()


def only_skipped_stage_one(project: Project) -> bool:
    """True if nobody split the corpus, and no blind work rests on the parts that it fell into."""
    if project.split_at is None or project.split_seed is not None:
        return False
    blind = items_in(project, queues=[Queue.TRAINING, Queue.EVAL])
    return not (blind.exists() or project.propositions.filter(split=Split.EVAL).exists())
