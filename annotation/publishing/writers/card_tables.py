"""The card's tables of labels and of agreement, with the figures that suit each kind."""

from collections.abc import Iterable, Iterator, Sequence

from annotation.common.agreement import Agreement
from annotation.publishing.writers.methods import described
from annotation.publishing.writers.study import StudyFacts, TypeFacts
from annotation.publishing.writers.user_text import plain, table
from annotation.quality.measures import QuestionAgreement

ALPHA = "alpha (95% interval)"
ORIGINS = ("imported", "single", "agreed", "adjudicated")


def figure(value: float | None, form: str = ".2f") -> str:
    return "–" if value is None else format(value, form)


def plain_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else plain(str(cell)) for cell in row] for row in rows
    ]
    return table(header, cells)


def label_tables(study: StudyFacts) -> Iterator[str]:
    rest = ["unfinished", "imported", "one annotator", "agreed", "adjudicated"]
    by_machine = ["machine"] if study.has_machine_labels else []
    by_vote = ["voted"] if any(each.origins["voted"] for each in study.types) else []
    rest += [*by_vote, *by_machine, "adjudication rate"]

    def origins(each: TypeFacts) -> list[object]:
        rate = each.origins["adjudicated"] / each.worked if each.worked else None
        counts = (each.origins[name] for name in (*ORIGINS, *by_vote, *by_machine))
        return [study.propositions - each.final, *counts, figure(rate, ".1%")]

    if rows := [
        [each.name, each.positives, each.final - each.positives, *origins(each)]
        for each in study.types
        if each.spec.is_binary
    ]:
        yield plain_table(["question", "yes", "no", *rest], rows)
    if others := [each for each in study.types if not each.spec.is_binary]:
        rows = [[each.name, each.final, *origins(each)] for each in others]
        yield plain_table(["question", "final", *rest], rows)
    for each in others:
        yield plain(f"{each.name} is {described(each.spec)}.")
        yield plain_table(
            ["option", "final labels", "share"],
            (
                [
                    name,
                    each.options[key],
                    figure(each.options[key] / each.final if each.final else None, ".1%"),
                ]
                for key, name, *_ in each.spec.options
            ),
        )


def agreement_tables(study: StudyFacts) -> Iterator[str]:
    measured = [
        (each, where, found)
        for each in study.types
        for where, found in (("eval", each.eval_agreement), ("all", each.agreement))
        if found.items
    ]
    if not measured:
        yield "No item has two blind labels, so agreement cannot be measured."
        return
    yield plain_table(
        ["question", "split", "items", "metric", ALPHA, "raw agreement"],
        (
            [each.name, where, found.items, found.metric, _alpha(found), figure(found.raw, ".1%")]
            for each, where, found in measured
        ),
    )
    yield (
        "Krippendorff's alpha on blind labels, before any discussion or adjudication. "
        "An unsure answer counts as missing."
    )
    for caption, header, rows_of in DETAILS:
        if rows := [
            [each.name, where, *row]
            for each, where, found in measured
            for row in rows_of(each, found)
        ]:
            yield caption
            yield plain_table(["question", "split", *header], rows)


def _alpha(found: Agreement) -> str:
    if found.alpha is None:
        return found.undefined
    interval = "" if found.low is None else f" ({figure(found.low)} to {figure(found.high)})"
    return figure(found.alpha) + interval


def _on_a_scale(each: TypeFacts, found: QuestionAgreement) -> Iterator[list[object]]:
    if found.interval and found.within_tolerance:
        yield [_alpha(found.interval), figure(found.within_tolerance.value, ".1%")]


def _by_option(each: TypeFacts, found: QuestionAgreement) -> Iterator[list[object]]:
    for option, own in zip(each.spec.options, found.options, strict=False):
        if own.answers and not found.interval:
            yield [option.name, own.answers, _alpha(own)]


def _by_span_label(each: TypeFacts, found: QuestionAgreement) -> Iterator[list[object]]:
    for label, own in zip(each.spec.span_labels, found.span_labels, strict=False):
        if own.marked:
            yield [label.name, own.marked, _alpha(own), figure(own.positive)]


def _on_the_choice(each: TypeFacts, found: QuestionAgreement) -> Iterator[list[object]]:
    if found.choice and found.choice.items:
        yield [each.spec.choice_name, found.choice.items, _alpha(found.choice)]


DETAILS = (
    (
        "Scales, with their steps taken as equal:",
        [f"interval {ALPHA}", "within the tolerance"],
        _on_a_scale,
    ),
    ("Each option against all the others:", ["option", "answers", ALPHA], _by_option),
    (
        "For a question with spans, the alpha above is on whether there is anything to mark. "
        "On which words were marked:",
        ["label", "items with it", f"word-level {ALPHA}", "F1"],
        _by_span_label,
    ),
    ("On the choice that goes with the spans:", ["choice", "items", ALPHA], _on_the_choice),
)
