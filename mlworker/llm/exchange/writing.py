"""The prompt that asks for made-up examples of one option, and reading its reply."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from annotation.common.errors import Refusal
from annotation.questions.answer import Answer
from annotation.questions.options import Option
from annotation.questions.spec import Spec
from mlworker.llm.exchange.reading import answer_in
from mlworker.llm.exchange.records import Prompt, Reply, as_data, object_of

AT_ONCE = 5
SHORTEST, LONGEST = 3, 500
TEMPERATURE = 1.0
SUBJECTS = (
    *("taxes", "schools", "health care", "housing", "transport", "energy", "crime", "farming"),
    *("immigration", "work and wages", "the internet", "elections", "war and peace", "sport"),
    *("religion", "families", "science", "the courts", "trade", "animals", "the arts", "food"),
)
STYLES = (
    *("spoken, in a debate", "a casual online comment", "formal prose", "very short"),
    *("long, with several clauses", "a fragment, out of its context", "a heated reply"),
)

INSTRUCTIONS = """\
You write made-up texts that teach a classifier the question of a research study.

The user's message is a JSON object. Write {count} texts to which a careful annotator would \
give its "answer", in its "style". Where it has "texts_are_like", they should be like that, \
and touch on its "subject" only if that fits; otherwise they are about the subject. \
Where it has "looks_like", each text should seem at first glance to have that answer, \
and on a careful reading clearly not. Vary the wording and the openings. \
Do not name the answer in a text, and copy nothing from the guideline.

# Question

{question}

Its answers are {options}.{ends}

# Guideline

{guideline}

# Reply

Reply with one JSON object and nothing else. Its "examples" is a list of objects, each with a \
"text" of at most {longest} characters.{spans}"""


class Order(NamedTuple):
    """What one request asks for."""

    option: Option
    size: int
    looks_like: Option | None
    subject: str
    style: str


@dataclass(frozen=True)
class Writing:
    question: str
    guideline: str
    spec: Spec
    # The admin's description of the corpus. None of its texts is sent.
    about: str = ""
    reply_tokens: int = 300

    def orders(self, missing: dict[str, int], seed: str) -> list[Order]:
        """Every second request for an option is for hard cases."""
        chance, orders = random.Random(seed), []
        for option in self.spec.options:
            others = [each for each in self.spec.options if each != option]
            for number, left in enumerate(range(missing[option.key], 0, -AT_ONCE)):
                rival = chance.choice(others) if number % 2 else None
                variety = chance.choice(SUBJECTS), chance.choice(STYLES)
                orders.append(Order(option, min(left, AT_ONCE), rival, *variety))
        return orders

    def prompt(self, order: Order) -> Prompt:
        fields = {"answer": order.option.name, "subject": order.subject, "style": order.style}
        if order.looks_like:
            fields["looks_like"] = order.looks_like.name
        if self.about:
            fields["texts_are_like"] = self.about
        each = 120 if self.spec.span_labels else 50
        return Prompt(
            self.instructions,
            as_data(fields),
            self.schema,
            self.reply_tokens + 3 * each * AT_ONCE,
            temperature=TEMPERATURE,
            usual_reply_tokens=each * AT_ONCE,
        )

    @cached_property
    def instructions(self) -> str:
        spec, spans = self.spec, ""
        if spec.span_labels:
            labels = ", ".join(f'"{each.name}"' for each in spec.span_labels)
            spans = (
                f' Each also has "spans", a list that is empty for "no". An entry has a "label", '
                f'one of {labels}, and a "quote", copied exactly from the text.'
            )
        ends = zip(("first", "last"), spec.ends, strict=False)
        return INSTRUCTIONS.format(
            count=AT_ONCE,
            question=self.question,
            options=", ".join(f'"{each.name}"' for each in spec.options),
            ends="".join(f" The {which} means: {end}." for which, end in ends if end),
            guideline=self.guideline.strip() or "There is none beyond the question.",
            longest=LONGEST,
            spans=spans,
        )

    @cached_property
    def schema(self) -> dict[str, Any]:
        text = {"type": "string", "maxLength": LONGEST}
        fields: dict[str, Any] = {"text": text}
        if labels := [each.name for each in self.spec.span_labels]:
            span = object_of(label={"type": "string", "enum": labels}, quote=text)
            fields["spans"] = {"type": "array", "items": span, "maxItems": 2 * len(labels)}
        examples = {"type": "array", "items": object_of(**fields), "maxItems": AT_ONCE}
        return object_of(examples=examples)


def read_examples(spec: Spec, order: Order, reply: Reply) -> Iterator[tuple[str, Answer]]:
    """The valid ones. Where there are spans to mark, a yes must quote its own text."""
    found = (reply.json_object() or {}).get("examples")
    for each in found[:AT_ONCE] if isinstance(found, list) else ():
        if not (isinstance(each, dict) and isinstance(each.get("text"), str)):
            continue
        text = " ".join(each["text"].split())
        is_storable = "\0" not in text and text.encode(errors="ignore").decode() == text
        if not (is_storable and SHORTEST <= len(text) <= LONGEST and any(map(str.isalpha, text))):
            continue
        try:
            answer = answer_in(spec, text, each | {"answer": order.option.name, "choice": "unsure"})
        except Refusal:
            continue
        if answer.spans or not (spec.span_labels and spec.is_positive(answer.option)):
            yield text, answer
