"""A paragraph for a paper's methods section. It names only the steps that the records show."""

from collections.abc import Iterable, Iterator, Sequence

from annotation.publishing.writers import finishing
from annotation.publishing.writers.study import ModelFacts, StudyFacts, TypeFacts
from annotation.questions.options import Option
from annotation.questions.outlines import outline_of
from annotation.questions.spec import Spec

MOST_OPTIONS_NAMED = 6

VOTE_METHODS = {
    "majority": ("a majority vote", "its share of the answers"),
    "dawid-skene": ("the model of Dawid and Skene (1979)", "its uncalibrated posterior"),
}


def methods_paragraph(study: StudyFacts) -> str:
    steps = (_corpus, _people, _agreement, _machine, _on_screen, _audit, _adjudication, _unfinished)
    return " ".join(sentence for step in steps for sentence in step(study))


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def listed(parts: Iterable[str], word: str = "and") -> str:
    *rest, last = list(parts) or ["none"]
    return f"{', '.join(rest)} {word} {last}" if rest else last


def described(spec: Spec) -> str:
    """What an answer is, as a phrase."""
    if spec.span_labels:
        choice = f", with a choice of {spec.choice_name}" if spec.choices else ""
        return f"spans with {_named(spec.span_labels, 'label')}{choice}"
    if spec.is_binary:
        return "yes or no"
    default = f", with “{spec.name_of(spec.default)}” as the default" if spec.default else ""
    if spec.metric != "ordinal":
        return f"one of {_named(spec.options, 'option')}{default}"
    outline = outline_of(spec)
    low, high = (
        f"“{spec.options[at].name}”" + (f" ({outline[end]})" if outline[end] else "")
        for at, end in ((0, "low"), (-1, "high"))
    )
    return f"a scale of {len(spec.options)} points from {low} to {high}{default}"


def default_answer(study: StudyFacts) -> str:
    is_no = all(each.spec.is_binary for each in study.types if each.threshold)
    return "the answer no" if is_no else "the default answer"


def _named(options: Sequence[Option], what: str) -> str:
    if len(options) > MOST_OPTIONS_NAMED:
        return counted(len(options), what)
    return f"the {what}{'s' * (len(options) > 1)} {listed(f'“{it.name}”' for it in options)}"


def _name(each: TypeFacts) -> str:
    return each.name.lower()


def _corpus(study: StudyFacts) -> Iterator[str]:
    labelled = "still being given" if study.unfinished else "with"
    holds = f"The dataset holds {counted(study.propositions, 'proposition')}"
    if not study.types:
        yield f"{holds}, with no labels."
    elif all(each.spec.is_binary for each in study.types):
        names = listed(map(_name, study.types))
        yield f"{holds}, {labelled} a yes/no label for each of these questions: {names}."
        for each in (each for each in study.types if each.spec.span_labels):
            yield f"A yes for {_name(each)} has {described(each.spec)}."
    else:
        asked = "; ".join(f"{_name(each)}, as {described(each.spec)}" for each in study.types)
        yield f"{holds}, {labelled} a label for each of these questions: {asked}."
    yield f"It was prepared with {study.software}."
    if study.is_sample:
        yield "Its propositions are model-written and model-labelled, as a sample."
    if imported := sum(each.origins["imported"] for each in study.types):
        yield f"It includes {counted(imported, 'final label')} imported from files."
    if study.split_seed is not None:
        sizes = (f"{name} ({size:,})" for name, size in study.splits.items())
        yield f"The corpus has the splits {listed(sizes)}, drawn with seed {study.split_seed}."


def _team(people: int, simulated: int, role: str) -> str:
    who = counted(people, f"simulated {role}" if simulated == people else role)
    return f"{who}, {simulated} of them simulated" if 0 < simulated < people else who


def _people(study: StudyFacts) -> Iterator[str]:
    if study.annotators:
        people = _team(study.annotators, study.simulated_annotators, "annotator")
        yield f"Answers were given by {people}."
    if study.people_set_aside:
        yield (
            f"The study's leads set aside {counted(study.answers_set_aside, 'answer')} by "
            f"{counted(study.people_set_aside, 'further annotator')}. Those enter no label or "
            "figure here, and are marked in the raw judgments."
        )
    if not study.annotators:
        return
    if study.rounds:
        yield f"Training items were assigned in {counted(study.rounds, 'round')}."
    if study.enriched_rounds:
        yield (
            f"In {counted(study.enriched_rounds, 'round')}, a model's likely positives had a "
            "higher chance of being drawn, so training holds more positives than the corpus and "
            "heldout fewer. Agreement and the models' figures are weighted by those chances."
        )
    if worked := sum(each.worked for each in study.types):
        once = study.work.answered_once
        yield (
            f"Of the {counted(worked, 'final label')} resting on annotators' answers, {once:,} "
            f"had one answer and {worked - once:,} had two or more."
        )
    for each in study.types:
        if steps := outline_of(each.spec).get("tolerance"):
            yield (
                f"Answers for {_name(each)} that were at most {counted(steps, 'step')} apart "
                "counted as agreed, and their median (of two middle ones, the earlier) became "
                "the label."
            )


def _agreement(study: StudyFacts) -> Iterator[str]:
    on_eval = any(each.eval_agreement.items for each in study.types)
    found = [(each, each.eval_agreement if on_eval else each.agreement) for each in study.types]
    is_mixed = not all(each.spec.is_binary for each in study.types)
    figures = [
        f"{_alpha(a.alpha)} for {_name(each)} ({f'{a.metric}, ' * is_mixed}n = {a.items:,})"
        for each, a in found
        if a.items
    ]
    if figures:
        where = "blind eval labels" if on_eval else "blind labels"
        yield f"Krippendorff's alpha on the {where}, before adjudication, was {listed(figures)}."
    for each, a in found:
        labels = zip(each.spec.span_labels, a.span_labels, strict=False)
        if marked := [f"{_alpha(own.alpha)} for “{it.name}”" for it, own in labels if own.marked]:
            yield f"On the words of the spans of {_name(each)}, it was {listed(marked)}."


def _alpha(value: float | None) -> str:
    return "undefined" if value is None else format(value, ".2f")


def starter_sentences(model: ModelFacts) -> Iterator[str]:
    if model.started:
        yield (
            f"For {listed(model.started)}, it began from a starter that had learnt from "
            "model-written, model-labelled examples."
        )
    if model.on_starters_k:
        yield (
            f"Its proposed k for {listed(model.on_starters_k)} came from the US2016 corpus as "
            "labelled by the annotators of Jo et al. (2020), and not from this study's labels."
        )


def unverified_sentences(study: StudyFacts) -> Iterator[str]:
    if names := [it.name for it in study.types if it.threshold and it.threshold.is_unverified]:
        yield (
            f"For {listed(names)}, k is unverified: it was chosen on other texts, and this "
            "study's audit has not confirmed it."
        )


def _machine(study: StudyFacts) -> Iterator[str]:
    routed = [(each, each.threshold) for each in study.types if each.threshold]
    for model in study.models:
        where = " of another project" if model.is_borrowed else ""
        examples = counted(model.examples, "labelled proposition")
        if not model.is_trained:
            yield (
                f"The answers of the machine “{model.model}” served as the classifier of Jo et al. "
                f"(2020), and were measured on {examples}."
            )
            continue
        yield (
            f"Following Jo et al. (2020), a classifier (Argumark's model “{model.model}”) was "
            f"trained in {model.folds} folds on {examples}{where}."
        )
        yield from starter_sentences(model)
        if model.machine_labelled or model.model_written:
            yield (
                f"It also learnt from {counted(model.machine_labelled, 'model-labelled text')} and "
                f"{counted(model.model_written, 'model-written example')}, on which no figure and "
                "no threshold rests."
            )
    if routed:
        unseen = " or left to the machine" * study.has_machine_labels
        figures = (
            f"{t.k:.3g} for {_name(each)} ({t.covered / max(t.heldout, 1):.0%} covered)"
            for each, t in routed
        )
        yield (
            "Heldout items whose probability was below a threshold k were queued for review with "
            f"{default_answer(study)} already chosen, apart from any that were drawn for a blind "
            f"audit{unseen}, and the rest were queued to be annotated blind; "
            f"k was {listed(figures)}."
        )
        yield from unverified_sentences(study)


def _on_screen(study: StudyFacts) -> Iterator[str]:
    work = study.work
    if work.label_shown:
        yield f"A model's answer was on screen for {counted(work.label_shown, 'answered item')}."
    if work.spans_proposed:
        yield f"A model proposed the spans of {counted(work.spans_proposed, 'item')}."
    if work.scored:
        yield "Answers that contradicted the model's were sent to adjudication."
    if work.scored and not all(each.spec.is_binary for each in study.types):
        yield "Between two options of which neither is a default, it had to be confident for that."
    if study.has_machine_labels:
        yield from finishing.sentences(study)
    elif study.models or work.label_shown:
        yield "No label was taken from the model unchecked."


def _audit(study: StudyFacts) -> Iterator[str]:
    figures = [
        f"{t.estimate.missing_low:,} to {t.estimate.missing_high:,} for {_name(each)} "
        f"(n = {t.audited:,})"
        for each in study.types
        if (t := each.threshold) and t.estimate
    ]
    if figures:
        yield (
            "From a blind audit of a random sample of the covered items, the 95% interval for the "
            f"number of positives that review misses is {listed(figures)}."
        )


def _votes(each: TypeFacts) -> Iterator[str]:
    if each.has_asked_more:
        yield (
            f"For {_name(each)}, items in doubt were given further answers. Agreement counts only "
            "the answers that every item got."
        )
    if voted := each.origins["voted"]:
        how, measure = VOTE_METHODS[each.vote_method or "majority"]
        bar = f"where {measure} was at least {100 * each.min_confidence:g}%"
        yield (
            f"For {_name(each)}, {counted(voted, 'disputed item')} took the label given by {how}, "
            f"{bar if each.min_confidence else 'however close, with ties drawn by lot'}."
        )
        if each.vote_method == "dawid-skene":
            yield (
                "The model's posterior takes errors to be independent, so it overstates the "
                "chance that a label is right, and serves only to rank the items."
            )


def _adjudication(study: StudyFacts) -> Iterator[str]:
    for each in study.types:
        yield from _votes(each)
    worked = sum(each.worked for each in study.types)
    people = _team(study.adjudicators, study.simulated_adjudicators, "adjudicator")
    if decided := sum(each.origins["adjudicated"] for each in study.types):
        yield (
            f"Of the {worked:,} final labels that rest on annotators' answers, {decided:,} "
            f"({decided / worked:.1%}) were decided by {people}."
        )


def _unfinished(study: StudyFacts) -> Iterator[str]:
    if study.unfinished:
        disputed = study.work.disputed
        yield (
            f"{study.unfinished:,} of the {study.labels:,} labels are unfinished, and are left "
            + (f"empty; the adjudicator has {disputed:,} of them." if disputed else "empty.")
        )
    if undecided := study.work.details_disputed:
        yield (
            f"For {counted(undecided, 'final yes label')}, the spans and any choice are still "
            "with the adjudicator, and are left empty."
        )
