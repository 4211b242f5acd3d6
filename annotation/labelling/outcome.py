"""The one rule that turns an item's records into its state, final label and provenance."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import combinations
from typing import NamedTuple, Protocol, TypeVar

from annotation.labelling.models import Dispute, Origin, State
from annotation.labelling.votes.rule import Verdict, Voting, is_in_doubt, verdict_on
from annotation.questions.answer import BLANK, UNSURE, WITHDRAWN, Answer
from annotation.questions.spec import Spec

MACHINE_SAYS_YES_FROM = 0.5
# Between two positive options, the machine objects only when it is this sure.
MACHINE_IS_SURE_FROM = 0.9
# With fewer answers than this, an item's vote shares say no more than its label or its dispute.
CROWD_FROM = 3


class ItemTerms(NamedTuple):
    """What an item's answers are measured against."""

    spec: Spec
    wanted: int = 0
    min_guideline_version: int = 0
    probability: float | None = None
    machine_option: str = ""
    confidence: float | None = None
    # The guideline version under which an accepted audit gives it the default answer.
    accepted_under: int | None = None


class Revision(NamedTuple):
    """A judgment or an adjudication, which is read much faster than a model instance."""

    answer: Answer
    id: int
    member_id: int | None
    guideline_version: int = 0
    is_raised: bool = False
    queue: str = ""
    routing_id: int | None = None
    shown_label: bool | None = None
    spans_proposed: bool = False
    # An adjudication's is its reason.
    note: str = ""
    token: str = ""
    seconds: float | None = None
    created_at: datetime = datetime.min
    # 0 for a judgment.
    last_judgment_id: int = 0

    @property
    def value(self) -> str:
        return self.answer.value


class Judged(Protocol):
    @property
    def member_id(self) -> int | None: ...
    @property
    def value(self) -> str: ...
    @property
    def guideline_version(self) -> int: ...


AnyJudgment = TypeVar("AnyJudgment", bound=Judged)


class Outcome(NamedTuple):
    state: str
    # The judgments that stand, one for each person.
    answers: Sequence[Revision]
    dispute: str = ""
    origin: str = ""
    # The judgment or adjudication whose answer is final.
    source: Revision | None = None
    # Whether that answer is positive. None for the machine's, which no figure may count.
    label: bool | None = None
    verdict: Verdict | None = None
    # The highest least confidence at which it is final: its verdict's, or its details' share.
    support: float = 1.0

    @property
    def answer(self) -> Answer:
        """The final one. A yes can stand while its details are in dispute."""
        answer = self.source.answer if self.source else BLANK
        return answer if self.state == State.FINAL else answer.without_details()

    @property
    def option(self) -> str:
        return self.source.value if self.source else ""

    @property
    def guideline_version(self) -> int | None:
        """The oldest guideline version that the final label rests on."""
        if self.source is None:
            return None
        if self.origin in (Origin.ADJUDICATED, Origin.MACHINE):
            return self.source.guideline_version
        return min(answer.guideline_version for answer in self.answers)


def derive(
    item: ItemTerms,
    judgments: Sequence[Revision],
    adjudication: Revision | None,
    voting: Voting | None = None,
    text: Callable[[], str] = str,
) -> Outcome:
    """`judgments` are all of the item's, oldest first; `adjudication` is its newest.

    The machine can send a person's label to the adjudicator. It supplies one only after an audit:
    the default answer, where there is no other. A vote takes up only what unanimity leaves in
    dispute, and reads the item's `text` only to break a tie.
    """
    outcome = _by_unanimity(item, judgments, adjudication)
    if voting is None or outcome.state != State.DISPUTED:
        return outcome
    decision = adjudication if adjudication and _counts(adjudication, item) else None
    values = [answer.value for answer in outcome.answers]
    may_ask = item.wanted > 1 and outcome.dispute in (Dispute.ANNOTATORS, Dispute.UNSURE)
    # A file's final label ends the asking, as it does short of the overlap.
    may_ask &= not decision and all(answer.member_id for answer in outcome.answers)
    if may_ask and is_in_doubt(item.spec, values, item.wanted, voting.most_answers):
        return Outcome(State.OPEN, outcome.answers)
    voted = _by_vote(item, outcome, voting, text)
    # A later answer may have reopened a decision, or be at odds with a file's final label. A vote
    # can bear those out, but never overturn them.
    in_file = (it for it in outcome.answers if not it.member_id and it.value in item.spec.ranks)
    ruling = decision or next(in_file, None)
    is_overturned = ruling and (
        voted.option != ruling.value or item.spec.conflict(voted.answer, ruling.answer)
    )
    return outcome if is_overturned else voted


def _by_vote(
    item: ItemTerms, disputed: Outcome, voting: Voting, text: Callable[[], str]
) -> Outcome:
    """What someone raised, or the machine objects to, needs a person, unless all must settle."""
    spec, answers = item.spec, disputed.answers
    verdict = verdict_on(spec, voting, [(each.member_id, each.value) for each in answers], text)
    if verdict is None or verdict.confidence < voting.min_confidence:
        return disputed
    needs_person = disputed.dispute == Dispute.RAISED or machine_disagrees(item, verdict.option)
    if needs_person and not voting.settles_all:
        return disputed
    source, share = _best_details(spec, [each for each in answers if each.value == verdict.option])
    label, support = spec.is_positive(source.value), min(verdict.confidence, share)
    if voting.settles_all or (share > 0.5 and share >= voting.min_confidence):
        return Outcome(State.FINAL, answers, "", Origin.VOTED, source, label, verdict, support)
    if disputed.dispute == Dispute.DETAILS:
        return disputed
    return Outcome(State.DISPUTED, answers, Dispute.DETAILS, Origin.VOTED, source, label, verdict)


def _best_details(spec: Spec, winners: Sequence[Revision]) -> tuple[Revision, float]:
    """The answer whose spans and choice the most others bear out, and the share that does."""
    detailed = [each for each in winners if each.answer.has_details]
    if not detailed:
        return winners[0], 1.0

    def backing(one: Revision) -> tuple[bool, int]:
        agreeing = sum(not spec.conflict(one.answer, other.answer) for other in detailed)
        return bool(one.answer.spans), agreeing

    best = max(detailed, key=backing)
    return best, backing(best)[1] / len(detailed)


def _by_unanimity(
    item: ItemTerms, judgments: Sequence[Revision], adjudication: Revision | None
) -> Outcome:
    spec, answers = item.spec, standing(judgments, item.min_guideline_version)
    if adjudication is not None and _still_stands(adjudication, item, judgments):
        label = spec.is_positive(adjudication.value)
        return Outcome(State.FINAL, answers, "", Origin.ADJUDICATED, adjudication, label)
    if not answers and item.accepted_under is not None:
        default = Revision(Answer.of(spec.default), 0, None, item.accepted_under)
        return Outcome(State.FINAL, answers, "", Origin.MACHINE, default)
    is_imported = any(answer.member_id is None for answer in answers)
    if not is_imported and len(answers) < max(item.wanted, 1):
        return Outcome(State.OPEN if item.wanted else State.WAITING, answers)
    if dispute := _dispute(spec, answers):
        return Outcome(State.DISPUTED, answers, dispute)
    given = [each.answer for each in answers]
    source = answers[spec.final_among(given)]
    if not is_imported and machine_disagrees(item, source.value):
        return Outcome(State.DISPUTED, answers, Dispute.MACHINE)
    label = spec.is_positive(source.value)
    if len(answers) == 1:
        origin = Origin.IMPORTED if is_imported else Origin.SINGLE
        return Outcome(State.FINAL, answers, "", origin, source, label)
    if any(spec.conflict(*pair) for pair in combinations(dict.fromkeys(given), 2)):
        return Outcome(State.DISPUTED, answers, Dispute.DETAILS, Origin.AGREED, source, label)
    return Outcome(State.FINAL, answers, "", Origin.AGREED, source, label)


def machine_disagrees(item: ItemTerms, value: str) -> bool:
    """Enough to send a person's option to the adjudicator."""
    spec = item.spec
    if item.probability is None:
        return False
    if item.machine_option and not spec.differ(item.machine_option, value):
        return False
    if spec.default and (item.probability >= MACHINE_SAYS_YES_FROM) != spec.is_positive(value):
        return True
    return bool(item.machine_option) and (item.confidence or 0) >= MACHINE_IS_SURE_FROM


def standing(judgments: Sequence[AnyJudgment], min_guideline_version: int) -> list[AnyJudgment]:
    """Each person's latest judgment, unless it is an undo or its guideline was set aside."""
    latest = {judgment.member_id: judgment for judgment in judgments}
    return [
        judgment
        for judgment in latest.values()
        if judgment.value != WITHDRAWN and judgment.guideline_version >= min_guideline_version
    ]


def vote_counts(spec: Spec, answers: Sequence[Revision]) -> dict[str, int]:
    """How many people gave each option. Unsure is no vote, and nor is a file's final label."""
    given = [each.value for each in answers if each.member_id is not None]
    return {option: given.count(option) for option in spec.ranks}


def _counts(decision: Revision, item: ItemTerms) -> bool:
    return decision.value != WITHDRAWN and decision.guideline_version >= item.min_guideline_version


def _still_stands(decision: Revision, item: ItemTerms, judgments: Sequence[Revision]) -> bool:
    """Until someone's answer is both new to the adjudicator and at odds with the decision."""
    if not _counts(decision, item):
        return False
    seen = {each.member_id: each for each in judgments if each.id <= decision.last_judgment_id}
    since = {each.member_id: each for each in judgments if each.id > decision.last_judgment_id}
    return not any(
        _reopens(item.spec, decision, new, seen.get(person)) for person, new in since.items()
    )


def _reopens(spec: Spec, decision: Revision, new: Revision, seen: Revision | None) -> bool:
    if new.is_raised and not (seen and seen.is_raised):
        return True
    if seen and new.answer.is_same_as(seen.answer):
        return False
    return spec.conflict(new.answer, decision.answer)


def _dispute(spec: Spec, answers: Sequence[Revision]) -> str:
    values = {answer.value for answer in answers}
    if any(answer.is_raised for answer in answers):
        return Dispute.RAISED
    if UNSURE in values:
        return Dispute.UNSURE
    if any(spec.differ(*pair) for pair in combinations(values, 2)):
        return Dispute.ANNOTATORS
    return ""
