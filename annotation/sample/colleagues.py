"""Simulated people, who work through the same actions as real ones and make some mistakes."""

import random
from dataclasses import dataclass

from annotation.corpus.models import Proposition
from annotation.labelling.actions.judgments import record_judgments
from annotation.labelling.actions.leases import Workload, claim, locked_workload
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.adjudication.queries import DisputeFilter, disputes
from annotation.labelling.models import Item, Queue
from annotation.labelling.queries.queues import items_left
from annotation.labelling.review.actions import Confirmation, claim_pages, confirm_page
from annotation.labelling.review.models import ReviewPage
from annotation.projects.models import Member, Project, Role
from annotation.questions.answer import UNSURE, Answer
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from annotation.sample.corpus import model_answer

PROPOSITIONS_AT_A_TIME = 50
# For each positive that a colleague overlooks: how often they invent one, or hesitate.
INVENTED, HESITANT = 0.08, 0.03
ANNOTATE_SECONDS, REVIEW_SECONDS_A_WORD = 5.0, 0.55


def simulated_member(project: Project, name: str, role: Role) -> Member:
    return project.members.get_or_create(name=name, is_simulated=True, roles=[role])[0]


@dataclass(frozen=True)
class SimulatedAnnotator:
    member: Member
    # The share of positives that they overlook.
    slips: float

    def annotate(self, queue: Queue, leaving: int = 0) -> None:
        """Answer all but `leaving` propositions of a queue."""
        types = active_types(self.member.project)
        while (left := items_left(self.member, [queue], types).total() - leaving * len(types)) > 0:
            count = min(-(-left // len(types)), PROPOSITIONS_AT_A_TIME)
            held = claim(self.member, queue, types, count)
            if not held:
                return
            answers = {
                each.pk: self._answer(each.item.proposition, each.item.type) for each in held
            }
            record_judgments(self.member, answers)

    def review(self) -> None:
        type_ids = {each.pk for each in active_types(self.member.project)}
        while self._review_a_page(type_ids):
            pass

    def _review_a_page(self, type_ids: set[int]) -> bool:
        with locked_workload(self.member) as workload:
            if pages := claim_pages(workload, type_ids):
                confirm_page(workload, pages[0].pk, self._confirmation(workload, pages[0]))
        return bool(pages)

    def _confirmation(self, workload: Workload, page: ReviewPage) -> Confirmation:
        propositions = Proposition.objects.in_bulk([row["proposition"] for row in page.rows])
        exceptions = {}
        for position, row in enumerate(page.rows):
            for question in (workload.types[type_id] for type_id, _ in row["cells"]):
                answer = self._answer(propositions[row["proposition"]], question).answer
                if question.spec.is_positive(answer.value):
                    exceptions[position, question.key] = Submission(answer)
        return Confirmation(page.words * REVIEW_SECONDS_A_WORD, "simulated", exceptions)

    def _answer(self, proposition: Proposition, question: PropositionType) -> Submission:
        chance = random.Random(f"{self.member.name} {proposition.external_id} {question.key}")
        answer, draw = model_answer(proposition.external_id, question), chance.random()
        if chance.random() < self.slips * HESITANT:
            answer = Answer.of(UNSURE)
        elif answer.value == YES and draw < self.slips:
            answer = Answer.of(NO)
        elif answer.value == NO and draw < self.slips * INVENTED:
            answer = Answer.of(YES)
        elif answer.spans and draw < self.slips * 3:
            answer = _carelessly_marked(answer, proposition.text)
        return Submission(answer, round(ANNOTATE_SECONDS * chance.lognormvariate(0, 0.4), 1))


def _carelessly_marked(answer: Answer, text: str) -> Answer:
    """The content's first word is dropped, and the source is not weighed."""
    *sources, content = answer.spans
    start = text.find(" ", content.start, content.end) + 1 or content.start
    return answer._replace(spans=(*sources, content._replace(start=start)), choice="unsure")


def decide_disputes(adjudicator: Member, leaving: int = 0, cause: str = "") -> None:
    """Side with the file on all but `leaving` disputes."""
    items = disputes(adjudicator, DisputeFilter(cause=cause))
    ordered = list(items.select_related("proposition", "type").order_by("rank", "type"))
    for item in ordered[leaving:]:
        decide(adjudicator, item)


def decide(adjudicator: Member, item: Item) -> None:
    answer = model_answer(item.proposition.external_id, item.type)
    adjudicate(adjudicator, item.pk, Submission(answer))
