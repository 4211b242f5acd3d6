"""What a study needs next, in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from annotation.analyses.queries.samples import last_draw, samples_of
from annotation.labelling.scores.queries import why_unusable
from annotation.labelling.votes.queries import needs_a_vote
from annotation.projects.models import Project, Purpose, Role
from annotation.projects.queries import has_open_link
from annotation.questions.queries import active_types
from annotation.study.overview.queries import Stages, waiting_for_absent_people
from annotation.study.rounds.pool import within_reach
from annotation.study.splits.actions import short_way


@dataclass(frozen=True)
class Step:
    title: str
    detail: str
    button: str
    route: str
    # Who can take the step. Others read about it, with no button.
    role: Role = Role.ADMIN
    # Whether the button takes the step itself, instead of leading to a page.
    acts: bool = False
    # Where on the page it leads.
    anchor: str = ""

    @property
    def is_for_readers(self) -> bool:
        return self.route in ("export", "estimates", "quality", "analyses")


def next_steps(project: Project, stages: Stages) -> Iterator[Step]:
    """The most urgent first. There is always at least one."""
    corpus, steps = stages.corpus, []
    if not corpus.propositions:
        steps += [IMPORT] if stages.questions else [IMPORT, ADD_QUESTION]
    elif not stages.questions:
        steps.append(ADD_QUESTION)
    elif corpus.is_done:
        steps += [SHARES, EXPORT] if project.purpose == Purpose.ESTIMATE else [EXPORT]
    elif is_estimating(project, stages):
        steps += _by_estimate(project, stages)
    elif is_by_crowd(project, stages):
        steps += _by_crowd(project, stages)
    elif not stages.is_split:
        steps += _before_the_split(stages)
    else:
        steps += _during_the_study(project, stages)
    if corpus.disputed:
        detail = f"{corpus.disputed:,} waiting for a decision."
        settle = Step(
            "Settle the disputed items", detail, "Adjudicate", "adjudicate", Role.ADJUDICATOR
        )
        # The machine learns only from final labels, so a finished round's disputes come first.
        is_next = stages.training.disputed and not corpus.open
        steps.insert(0 if is_next else len(steps), settle)
    if corpus.disputed and needs_a_vote(project):
        steps.insert(0, VOTE)
    if VOTE in steps or any(each.vote_method for each in active_types(project)):
        steps.append(WORKERS)
    yield from steps
    if stages.marked:
        detail = f"{stages.marked:,} marked as not a proposition. Their items stay open until then."
        yield Step("Rule on the marked texts", detail, "See the marks", "marks", Role.ADJUDICATOR)


def is_estimating(project: Project, stages: Stages) -> bool:
    """An estimate is the purpose, or a sample is drawn and heldout has not been handed out."""
    return project.purpose == Purpose.ESTIMATE or (not stages.is_routed and last_draw(project) > 0)


def is_by_crowd(project: Project, stages: Stages) -> bool:
    """A study link made the split, which then has no eval, and no machine has been used since."""
    uses_stages = stages.eval.propositions or stages.run or stages.is_routed
    return stages.is_split and not uses_stages and project.study_links.exists()


def _by_crowd(project: Project, stages: Stages) -> Iterator[Step]:
    corpus = stages.corpus
    if corpus.open and has_open_link(project):
        yield _follow_participants(stages)
    elif corpus.open:
        detail = f"Every link is closed, and {corpus.open:,} items still wait for answers."
        yield replace(MORE_PLACES, title="Open a link again", detail=detail)
    if corpus.final and not corpus.open:
        yield RELEASE
    if corpus.waiting and not corpus.open:
        yield MORE_PLACES


def _follow_participants(stages: Stages) -> Step:
    detail = f"A study link is open, and {stages.corpus.open:,} items wait for answers."
    return Step("Follow the participants", detail, "See the study links", "study-links")


def _by_estimate(project: Project, stages: Stages) -> Iterator[Step]:
    if not last_draw(project):
        yield DRAW
        return
    progress = [each.progress for each in samples_of(project) if each.waves]
    drawn, answered = sum(it.drawn for it in progress), sum(it.answered for it in progress)
    if stages.corpus.open and not stages.annotators:
        detail = "Nobody has the annotator's role yet. Invite people, or take it yourself."
        yield Step("Invite annotators", detail, "Invite people", "people")
    if uncovered := max((each.uncovered for each in progress), default=0):
        detail = f"No draw covers {uncovered:,} of them, so the intervals are wider than need be."
        yield Step("Draw from the new propositions", detail, "Go to the sample", "estimates-plan")
    if stages.corpus.open:
        title = "Label the sample" if answered < drawn else "Label the open items"
        detail = f"{stages.corpus.open:,} in the annotators' queues."
        yield Step(title, detail, "Go to my queues", "queues", Role.ANNOTATOR)
    detail = f"{answered:,} of the {drawn:,} drawn items have a label."
    detail += " If the intervals are too wide, draw more." * (answered == drawn)
    yield Step("Read the estimates", detail, "See the estimates", "estimates")
    if stages.is_split:  # rounds still serve the guidelines, and eval the agreement to report
        yield from (it for it in _during_the_study(project, stages) if it.route == "rounds")


def _apply_model(stages: Stages) -> Step:
    return CHOOSE_K if stages.has_k else HAND_OUT


def _before_the_split(stages: Stages) -> Iterator[Step]:
    if not stages.corpus.waiting:
        yield EXPORT
        return
    if stages.corpus.final:
        yield _apply_model(stages) if stages.run else TRAIN_ON_IMPORTED
    elif stages.has_starter:
        yield _short_way(stages.corpus.propositions)
        yield LONG_WAY
        return
    yield SPLIT
    yield CROWD


def _short_way(propositions: int) -> Step:
    in_round, in_eval = short_way(propositions).sizes(propositions)
    detail = (
        "The machine already knows these questions in English. "
        f"Your team labels one round of {in_round:,} to agree on the guidelines, and then you "
        f"apply k. Eval takes {in_eval:,} more, and the rest is labelled with the machine's help."
    )
    return Step("Take the short way", detail, "Open the round", "short-way", acts=True)


def _during_the_study(project: Project, stages: Stages) -> Iterator[Step]:
    blind = stages.blind
    if stages.corpus.open and has_open_link(project):
        yield _follow_participants(stages)
    # In the sample, simulated colleagues have already given the other answers.
    elif blind.open and stages.annotators < project.overlap and not project.is_sample:
        detail = (
            f"Each training and eval item needs {project.overlap} annotators, "
            f"and this project has {stages.annotators} who can work."
        )
        yield Step("Invite annotators", detail, "Invite people", "people")
    if stages.corpus.final and not stages.corpus.open and project.study_links.exists():
        yield RELEASE
    if waiting := waiting_for_absent_people(project):
        detail = f"{waiting:,} waiting for someone who is paused or deactivated."
        yield Step("Hand on the work that is waiting", detail, "Go to the team", "team")
    # A model from before a split may have seen eval, and so cannot be applied.
    has_model = stages.run is not None and not why_unusable(stages.run)
    if has_model and stages.heldout.waiting:
        yield _apply_model(stages)
    if stages.corpus.open:
        detail = f"{stages.corpus.open:,} in the annotators' queues."
        yield Step("Label the open items", detail, "Go to my queues", "queues", Role.ANNOTATOR)
    if unseen := stages.heldout.held_back:
        detail = (
            f"{unseen:,} covered items wait for the audit. It grows by itself once the queues are "
            "empty and the disputes are settled."
        )
        yield Step("Follow the audit", detail, "See the audit", "machine-audit")
    can_learn = stages.training.final or not stages.training.waiting
    should_train = (
        not has_model and stages.heldout.waiting and can_learn and not stages.training.open
    )
    # With a starter the machine needs no more labels, so eval can wait until the work is out.
    is_short = stages.has_starter and not stages.training.waiting and project.rounds.exists()
    if should_train and is_short:
        yield TRAIN
    if stages.training.waiting and not blind.open:
        yield NEXT_ROUND if project.rounds.exists() else FIRST_ROUND
    elif blind.waiting and not blind.open:
        if is_short and within_reach(project):
            yield ANOTHER_ROUND
        yield OPEN_EVAL
    if should_train and not is_short:
        yield TRAIN


IMPORT = Step(
    "Import a corpus",
    "Upload a transcript, a spreadsheet or argument maps. You see a preview first.",
    "Upload a file",
    "imports",
)
ADD_QUESTION = Step(
    "Add a question",
    "Say what annotators are asked of each text. Take a ready-made scheme, or write your own.",
    "Add a question",
    "types",
)
DRAW = Step(
    "Draw a sample",
    "People label a small random sample, which gives each share with an interval.",
    "Go to the sample",
    "estimates-plan",
)
SHARES = Step(
    "Read the shares",
    "Every item has a label, so nothing is left to estimate.",
    "See the analyses",
    "analyses",
)
SPLIT = Step(
    "Split the corpus",
    "Set aside a part for people to label first. The machine learns from it, and sorts the rest.",
    "Split the corpus",
    "split",
)
LONG_WAY = replace(
    SPLIT,
    title="Take the long way",
    detail="Label a larger part in rounds first. Choose this for another language, "
    "or if your guidelines differ much from the ones that came with the questions.",
)
CROWD = Step(
    "Label with a crowd or a class",
    "They come through a study link, with no accounts, and a vote settles their answers.",
    "Make a study link",
    "study-links",
)
MORE_PLACES = Step(
    "Label more of the corpus",
    "Give a link more places, or make another. It takes as many new texts as they can finish.",
    "See the study links",
    "study-links",
)
FIRST_ROUND = Step(
    "Open a round",
    "Annotators label a batch of training propositions without seeing each other's answers.",
    "Go to rounds",
    "rounds",
)
NEXT_ROUND = Step(
    "Discuss the round, then open the next",
    "Go through the disagreements together, and revise the guidelines where they were unclear.",
    "Go to rounds",
    "rounds",
)
ANOTHER_ROUND = Step(
    "Discuss the round",
    "If people often disagreed, revise the guidelines and open another round before you apply k.",
    "Go to rounds",
    "rounds",
)
OPEN_EVAL = Step(
    "Open eval",
    "When the guidelines are final, eval measures agreement and tests the machine.",
    "Go to rounds",
    "rounds",
)
TRAIN = Step(
    "Train the machine",
    "It learns from the training labels, and then scores eval and heldout.",
    "Go to the machine",
    "machine",
)
TRAIN_ON_IMPORTED = Step(
    "Train the machine on the labels that you have",
    "This corpus is partly labelled, so it can skip stage 1.",
    "Go to the machine",
    "machine",
)
CHOOSE_K = Step(
    "Choose k, and hand out the work",
    "Items that the machine scores below k go to the fast review queue, and the rest to annotate.",
    "Choose k",
    "machine",
)
HAND_OUT = Step(
    "Hand out the work",
    "People annotate every item. The machine sends the answers that it doubts to the adjudicator.",
    "Go to the machine",
    "machine",
)
VOTE = Step(
    "Let a vote settle the clear cases",
    "Many disputed items have three answers or more. See how many a vote would leave to decide.",
    "Go to voting",
    "votes",
)
WORKERS = Step(
    "Look at each worker",
    "See who agrees with the rest and who stands out, and add checks with known answers.",
    "See the workers",
    "quality",
    anchor="workers",
)
EXPORT = Step(
    "Export the dataset",
    "Nothing is left to label. Download the labels, or freeze them as a release.",
    "Export",
    "export",
)
RELEASE = replace(
    EXPORT,
    title="Release what is labelled",
    detail="The participants' texts are answered. Download the labels, or freeze a release.",
)
