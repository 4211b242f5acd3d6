"""The dataset card, in Markdown."""

from collections.abc import Callable, Iterator

from annotation.common.rounding import rounded_down
from annotation.publishing.writers import finishing
from annotation.publishing.writers.card_tables import (
    agreement_tables,
    figure,
    label_tables,
    plain_table,
)
from annotation.publishing.writers.machines import card_section
from annotation.publishing.writers.methods import (
    counted,
    default_answer,
    described,
    listed,
    methods_paragraph,
    starter_sentences,
    unverified_sentences,
)
from annotation.publishing.writers.study import StudyFacts, TypeFacts
from annotation.publishing.writers.user_text import contained, plain
from annotation.questions.answer import UNSURE

FIELDS = """\
| field | holds |
|---|---|
| `id`, `text`, `speaker`, `group`, `split` | the proposition |
| `labels` | for each question true or false, or the option's name as text; null if unfinished, \
which is not a no |
| `spans` | each with its `label` and its question's key as `type`, in Unicode code points, end \
exclusive |
| `provenance` | for each question: who answered, in which queue, under which model, k and \
guideline version, and whether it was adjudicated |"""
EXTRA_FIELD = "\n| `extra` | other columns of the imported files |"
NOT_A_SAMPLE = (
    "**The study is unfinished, so these counts do not tell how common a label is.** The finished "
    "labels are no random sample: queues advance at different speeds, and disputes finish last."
)
METHOD = (
    "Yohan Jo, Elijah Mayfield, Chris Reed and Eduard Hovy. 2020. Machine-Aided Annotation for "
    "Fine-Grained Proposition Types in Argumentation. LREC 2020."
)


def write_card(study: StudyFacts) -> str:
    parts: tuple[Callable[[StudyFacts], Iterator[str]], ...] = (
        _opening,
        _labels,
        _agreement,
        _machine,
        _audit,
        finishing.card_section,
    )
    parts += (card_section, _sources, _guidelines)
    return "\n\n".join(block for part in parts for block in part(study)) + "\n"


def _opening(study: StudyFacts) -> Iterator[str]:
    yield f"# {plain(study.name)}" + (f", release {plain(study.release)}" if study.release else "")
    final = f"{study.labels - study.unfinished:,} of their {study.labels:,} labels final"
    yield (
        f"{counted(study.propositions, 'proposition')} with "
        f"{final if study.unfinished else 'their labels'}. "
        f"Written from the project's records on {study.written_on.isoformat()}."
    )
    if study.selection:
        yield f"**These files hold only {study.selection}.** The figures are of the whole project."
    if study.notes:
        yield contained(study.notes, top_heading=2)
    yield "## Methods"
    yield plain(methods_paragraph(study))


def _labels(study: StudyFacts) -> Iterator[str]:
    yield "## Labels"
    if "" not in study.splits:
        yield plain_table(["split", "propositions"], study.splits.items())
    yield from label_tables(study)
    if study.unfinished:
        yield NOT_A_SAMPLE
    by_machine = " or given by the machine" * study.has_machine_labels
    is_waiting = study.work.disputed or study.work.details_disputed
    yield (
        "The adjudication rate is the share of adjudicated labels among the final ones that were "
        f"not imported{by_machine}."
        + (" It leaves out the disputes that are still open." if is_waiting else "")
    )
    choices = "".join(
        f"\n| `{column}` | {plain(_choices(each))} |"
        for each in study.types
        if (column := study.choice_columns.get(each.key))
    )
    yield FIELDS + choices + (EXTRA_FIELD if study.has_columns else "")


def _choices(each: TypeFacts) -> str:
    names = [*(option.name for option in each.spec.choices), UNSURE]
    return f"{each.name}'s {each.spec.choice_name}: {listed(names, 'or')}"


def _agreement(study: StudyFacts) -> Iterator[str]:
    yield "## Agreement"
    yield from agreement_tables(study)


def _machine(study: StudyFacts) -> Iterator[str]:
    yield "## Machine annotator"
    work = study.work
    if not study.models and (work.label_shown or work.spans_proposed or work.scored):
        yield "A model was used before the answers were imported. The records do not name it."
    elif not study.models and any(each.origins["imported"] for each in study.types):
        yield "No model routed work here. The records do not say how the imported labels were made."
    elif not study.models:
        yield "No model decided how any item was shown."
    for model in study.models:
        revision = f" at revision {model.revision}" if model.revision else ""
        versions = "".join(f", {name} {version}" for name, version in model.versions.items())
        how = f"{model.folds} folds, seed {model.seed}" if model.is_trained else "not trained here"
        yield plain(f"{model.model}{revision}: {how}{versions}.")
        if model.started:
            yield plain(" ".join(starter_sentences(model)))
        if model.scores:
            yield plain_table(
                ["question", "items", "precision", "recall", "F1", "AUC"],
                ([name, n, *map(figure, rest)] for name, (n, *rest) in model.scores.items()),
            )
        if model.option_scores:
            yield plain_table(
                ["question", "items", "accuracy", "macro F1", "commonest option's share"],
                ([name, n, *map(figure, rest)] for name, (n, *rest) in model.option_scores.items()),
            )
    if any(model.is_trained for model in study.models):
        yield "These figures are out of fold."
    if rows := [
        [each.name, t.model, f"{t.k:.3g}", t.ensemble, t.covered, t.heldout, t.applications]
        for each in study.types
        if (t := each.threshold)
    ]:
        yield "The thresholds in force:"
        yield plain_table(
            ["question", "model", "k", "ensemble", "covered", "heldout", "times set"], rows
        )
        yield from map(plain, unverified_sentences(study))
        yield (
            f"A covered item in the review queue is shown with {default_answer(study)} already "
            "chosen, so its label is not blind. Each label's provenance has the k that it was "
            "given under."
        )


def _audit(study: StudyFacts) -> Iterator[str]:
    reviewed = [each for each in study.types if not each.origins["machine"]]
    routed = [(each.name, each.threshold) for each in reviewed if each.threshold]
    if not routed:
        return
    yield "## Missed positives"
    yield plain_table(
        ["question", "audited", "positive", "missed, 95% interval", "recall, 95% interval"],
        (
            [name, t.audited, t.audit_positives]
            + (
                [
                    f"{e.missing_low:,} to {e.missing_high:,}",
                    f"{rounded_down(e.recall_low):.1%} to {rounded_down(e.recall_high):.1%}",
                ]
                if (e := t.estimate)
                else ["not yet estimated" if t.covered else "nothing is covered", "–"]
            )
            for name, t in routed
        ),
    )
    yield (
        "The audit is a random sample of the covered items, annotated blind. It estimates how many "
        "of heldout's positives the finished dataset will lack because they went to review. "
        "A positive is a yes, or any option but the default."
    )


def _sources(study: StudyFacts) -> Iterator[str]:
    yield "## Sources"
    files = f"Imported from {plain('; '.join(study.files))}. " if study.files else ""
    links = f"The propositions have {counted(study.links, 'link')}. " if study.links else ""
    yield (
        f"{files}{links}The texts and any imported labels are the work of their authors, whose "
        "terms apply."
    )
    if study.left_out:
        reasons = ", ".join(f"{count:,} {why}" for why, count in study.left_out.items())
        yield (
            f"No label or figure includes {counted(sum(study.left_out.values()), 'proposition')} "
            f"taken out of the corpus: {reasons}. What was made by merging, splitting or rewording "
            "names its origin in the column `origin_ids`."
        )
    if study.is_pseudonymous:
        yield (
            "Annotators go by numbers that were drawn by chance. Their notes, the times of their "
            "answers and the names of the imported files are left out."
        )
    yield f"The machine-aided method: {METHOD}"


def _guidelines(study: StudyFacts) -> Iterator[str]:
    yield "## Guidelines"
    for each in study.types:
        yield f"### {plain(each.name)} (`{each.key}`), version {each.guideline_version}"
        if each.under_earlier_guideline:
            earlier = counted(each.under_earlier_guideline, "final label")
            yield f"An earlier version was in force for {earlier}: see each one's provenance."
        yield plain(each.question)
        if each.spec.span_labels:
            yield plain(f"Its answer is {described(each.spec)}.")
        if each.guideline.strip() != each.question:
            yield contained(each.guideline, top_heading=4)
