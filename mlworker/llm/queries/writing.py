"""What writing examples would send, and for about how many tokens."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from annotation.common.errors import Refusal
from annotation.common.seen import State
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.queries import current_guideline, types_named
from mlworker.llm.exchange.records import Prompt
from mlworker.llm.exchange.writing import Order, Writing
from mlworker.llm.models import Endpoint
from mlworker.llm.queries.access import required_endpoint
from mlworker.queries.stand_ins import written_examples

USUAL_COUNT, MOST_WRITTEN, MAX_ABOUT = 200, 2000, 500


@dataclass(frozen=True)
class WritingPlan:
    endpoint: Endpoint
    # By question key.
    instructions: dict[str, str]
    prompts: list[tuple[tuple[PropositionType, Order], Prompt]]

    @property
    def requests(self) -> int:
        return len(self.prompts)

    @property
    def expected_tokens(self) -> int:
        return sum(prompt.expected_tokens for _, prompt in self.prompts)

    @property
    def suggested_cap(self) -> int:
        largest = max((prompt.most_tokens for _, prompt in self.prompts), default=1)
        room = self.expected_tokens * 1.5 + largest * self.endpoint.side_by_side
        return math.ceil(room / 1000) * 1000

    @property
    def examples(self) -> list[Prompt]:
        """One for each question."""
        return list({question.pk: prompt for (question, _), prompt in self.prompts}.values())

    @property
    def state(self) -> State:
        asked = {f"the question {key}": [each] for key, each in self.instructions.items()}
        return {"the address": self.endpoint.address, "the model": self.endpoint.model, **asked}


def plan_writing(
    project: Project,
    count: int = USUAL_COUNT,
    questions: Sequence[str] = (),
    about: str = "",
    *,
    seed: str = "",
) -> WritingPlan:
    """Brings each question up to `count` examples, shared evenly among its options."""
    if not 1 <= count <= MOST_WRITTEN:
        raise Refusal(f"Ask for 1 to {MOST_WRITTEN:,} examples of each question.")
    if len(about := " ".join(about.split())) > MAX_ABOUT or not about.isprintable():
        raise Refusal(f"Describe the texts in at most {MAX_ABOUT} printable characters.")
    plan = WritingPlan(required_endpoint(), {}, [])
    for each in types_named(project, list(dict.fromkeys(questions))):
        guideline, spec = current_guideline(each).body, each.spec
        writing = Writing(each.question, guideline, spec, about, plan.endpoint.reply_tokens)
        have = Counter(written_examples(project).filter(type=each).values_list("value", flat=True))
        missing = {key: math.ceil(count / len(spec.ranks)) - have[key] for key in spec.ranks}
        plan.instructions[each.key] = writing.instructions
        for order in writing.orders(missing, f"{seed} {each.key}"):
            plan.prompts.append(((each, order), writing.prompt(order)))
    return plan
