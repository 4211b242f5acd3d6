"""What a study needs next, in words."""

from collections.abc import Iterator
from dataclasses import replace

from annotation.analyses.queries.samples import last_draw, samples_of
from annotation.labelling.scores.queries import why_unusable
from annotation.labelling.votes.queries import needs_a_vote
from annotation.projects.models import Project, Purpose, Role
from annotation.projects.queries import has_open_link
from annotation.questions.queries import active_types
from annotation.study.overview import wording
from annotation.study.overview.queries import Stages, waiting_for_absent_people
from annotation.study.overview.wording import Step
from annotation.study.rounds.pool import within_reach
from annotation.study.splits.actions import short_way


def next_steps(project: Project, stages: Stages) -> Iterator[Step]:
    """The most urgent first. There is always at least one."""
    corpus, steps = stages.corpus, []
    if not corpus.propositions:
        steps += [wording.IMPORT] if stages.questions else [wording.IMPORT, wording.ADD_QUESTION]
    elif not stages.questions:
        steps.append(wording.ADD_QUESTION)
    elif corpus.is_done:
        steps += (
            [wording.SHARES, wording.EXPORT]
            if project.purpose == Purpose.ESTIMATE
            else [wording.EXPORT]
        )
    elif is_estimating(project, stages):
        steps += _by_estimate(project, stages)
        if project.purpose == Purpose.DATASET and not corpus.open:
            steps += [it for it in _for_a_dataset(project, stages) if it not in steps]
    else:
        steps += _for_a_dataset(project, stages)
    if corpus.disputed:
        detail = f"{corpus.disputed:,} waiting for a decision."
        settle = Step(
            "Settle the disputed items", detail, "Adjudicate", "adjudicate", Role.ADJUDICATOR
        )
        # The machine learns only from final labels, so a finished round's disputes come first.
        is_next = stages.training.disputed and not corpus.open
        steps.insert(0 if is_next else len(steps), settle)
    if corpus.disputed and needs_a_vote(project):
        steps.insert(0, wording.VOTE)
    if wording.VOTE in steps or any(each.vote_method for each in active_types(project)):
        steps.append(wording.WORKERS)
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


def _for_a_dataset(project: Project, stages: Stages) -> Iterator[Step]:
    if is_by_crowd(project, stages):
        return _by_crowd(project, stages)
    return _during_the_study(project, stages) if stages.is_split else _before_the_split(stages)


def _by_crowd(project: Project, stages: Stages) -> Iterator[Step]:
    corpus = stages.corpus
    if corpus.open and has_open_link(project):
        yield _follow_participants(stages)
    elif corpus.open:
        detail = f"Every link is closed, and {corpus.open:,} items still wait for answers."
        yield replace(wording.MORE_PLACES, title="Open a link again", detail=detail)
    if corpus.final and not corpus.open:
        yield wording.RELEASE
    if corpus.waiting and not corpus.open:
        yield wording.MORE_PLACES


def _follow_participants(stages: Stages) -> Step:
    detail = f"A study link is open, and {stages.corpus.open:,} items wait for answers."
    return Step("Follow the participants", detail, "See the study links", "study-links")


def _by_estimate(project: Project, stages: Stages) -> Iterator[Step]:
    if not last_draw(project):
        yield wording.DRAW
        return
    progress = [each.progress for each in samples_of(project) if each.waves]
    drawn, answered = sum(it.drawn for it in progress), sum(it.answered for it in progress)
    if stages.corpus.open and has_open_link(project):
        yield _follow_participants(stages)
    elif stages.corpus.open and not stages.annotators:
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
    return wording.CHOOSE_K if stages.has_k else wording.HAND_OUT


def _before_the_split(stages: Stages) -> Iterator[Step]:
    if not stages.corpus.waiting:
        yield wording.EXPORT
        return
    if stages.corpus.final:
        yield _apply_model(stages) if stages.run else wording.TRAIN_ON_IMPORTED
    elif stages.has_starter:
        yield _short_way(stages.corpus.propositions)
        yield wording.LONG_WAY
        return
    yield wording.SPLIT
    yield wording.CROWD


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
        yield wording.RELEASE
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
        yield wording.TRAIN
    if stages.training.waiting and not blind.open:
        yield wording.NEXT_ROUND if project.rounds.exists() else wording.FIRST_ROUND
    elif blind.waiting and not blind.open:
        if is_short and within_reach(project):
            yield wording.ANOTHER_ROUND
        yield wording.OPEN_EVAL
    if should_train and not is_short:
        yield wording.TRAIN
