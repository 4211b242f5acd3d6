"""A paragraph for a paper's methods. Each sentence is there only if it is true of this sample."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from django.db.models import Count, Q

from annotation.analyses.queries.report import Report
from annotation.analyses.queries.samples import LABELS, MACHINE, SAMPLE, QuestionSample, waves_of
from annotation.common.batches import batches
from annotation.labelling.models import Item, Judgment


def methods_paragraph(report: Report) -> str:
    sampled, labelled, unchecked = (
        [each for each in report.samples if each.basis == basis]
        for basis in (SAMPLE, LABELS, MACHINE)
    )
    size, sentences = len(report.samples[0].ids), []
    if sampled:
        sentences += [*_design(sampled), *_answers(sampled), *_estimator(sampled)]
    if labelled:
        counts = _counts(labelled, (each.progress.labelled for each in labelled))
        sentences.append(f"Of the {size:,} propositions, these have a final label: {counts}.")
        if any(each.progress.labelled < size for each in labelled):
            sentences.append("The intervals of those shares allow for any answer on the rest.")
    if unchecked:
        sentences.append(
            f"The shares of {_names(unchecked)} are the mean probabilities that a classifier "
            f"({unchecked[0].run}) gives to the {size:,} propositions, with labels in their place "
            "where there are any. No sample corrects them, so their error is unknown."
        )
    sentences += _comparisons(report)
    if sentences and report.samples[0].type.project.is_sample:
        sentences.append("The propositions are model-written.")
    return " ".join(sentences)


def _design(samples: Sequence[QuestionSample]) -> Iterator[str]:
    types = [each.type for each in samples]
    waves = list(waves_of(types[0].project).filter(type__in=types).select_related("run"))
    sizes = _counts(samples, (each.progress.drawn for each in samples))
    draws = len({wave.number for wave in waves})
    yield (
        f"We used Argumark to estimate the shares of {_names(samples)} among "
        f"{len(samples[0].ids):,} propositions."
    )
    yield (
        f"We sampled propositions at random ({sizes}), without replacement and in "
        f"{_some(draws, 'draw')}."
    )
    if models := sorted({wave.run.model for wave in waves if wave.run}):
        is_always = all(wave.run for wave in waves)
        yield (
            f"{'Each' if is_always else 'Where the question had a classifier, each'} proposition's "
            "chance was recorded, was above zero, and was higher the less sure the classifier "
            f"(model {_joined(f'“{name}”' for name in models)}) was."
        )
    else:
        yield "Each proposition's chance was recorded, and was above zero."
    favoured = {
        _joined(wave.favoured_groups) or f"the column “{wave.favoured_column}”"
        for wave in waves
        if wave.favoured_column or wave.favoured_groups
    }
    if favoured:
        yield f"Small groups had raised chances, going by {' or by '.join(sorted(favoured))}."


def _answers(samples: Sequence[QuestionSample]) -> Iterator[str]:
    progress = [each.progress for each in samples]
    drawn, answered, unsettled = (
        sum(getattr(each, name) for each in progress) for name in ("drawn", "answered", "unsettled")
    )
    words = f"All {drawn:,} drawn items have a final label"
    if answered < drawn:
        counts = _counts(samples, (each.answered for each in progress))
        words = f"Of the {drawn:,} drawn items, {answered:,} have a final label ({counts})"
    yield f"{words}{_who_answered(samples)}."
    if answered + unsettled < drawn:
        yield "Items are handed out in a random order, and those answered stand for the rest."
    if unsettled:
        items = _some(unsettled, "disputed or skipped item")
        yield f"The intervals allow for any answer on {items}."
    if others := sum(each.labelled - each.answered for each in progress):
        yield f"Labels on {_some(others, 'item')} outside the sample stand for no other item."
    if uncovered := max(each.uncovered for each in progress):
        yield (
            f"No draw covered {_some(uncovered, 'unlabelled proposition')}, "
            "and the intervals allow for any answer there."
        )


def _who_answered(samples: Sequence[QuestionSample]) -> str:
    people, simulated, counts = set[int](), set[int](), Counter[str]()
    for sample in samples:
        drawn = np.concatenate([wave.drawn for wave in sample.waves])
        for ids in batches(sample.ids[drawn[sample.labels[drawn] >= 0]].tolist()):
            items = Item.stored.filter(proposition__in=ids, type=sample.type)
            rows = Judgment.objects.filter(item__in=items).values_list(
                "member", "member__is_simulated"
            )
            for member, is_simulated, total, imported, aided in rows.annotate(
                Count("id"),
                imported=Count("corpus_import"),
                aided=Count("id", filter=Q(shown_label__isnull=False) | Q(spans_proposed=True)),
            ):
                counts.update(given=total - imported, imported=imported, aided=aided)
                if total > imported:
                    (simulated if is_simulated else people).add(member)
    who = [_some(len(people), "annotator")] * bool(people)
    who += [_some(len(simulated), "simulated annotator")] * bool(simulated)
    sources = []
    if who and counts["aided"]:
        aided = f"{counts['aided']:,} of their {counts['given']:,} answers"
        sources.append(f"{_joined(who)} (a machine's suggestion was on screen for {aided})")
    elif who:
        sources.append(f"{_joined(who)} who did not see a machine's answer")
    sources += ["imported files"] * bool(counts["imported"])
    return f", from {' and from '.join(sources)}" if sources else ""


def _estimator(samples: Sequence[QuestionSample]) -> Iterator[str]:
    if any(wave.scores is not None for each in samples for wave in each.waves):
        yield (
            "A share is the classifier's mean probability, corrected by its errors on the sample, "
            "each weighted by the inverse of its chance (prediction-powered and active inference: "
            "Angelopoulos et al., 2023; Gligorić et al., 2025)."
        )
        yield "The probabilities date from before each draw."
    else:
        yield "A share weights each label by the inverse of its chance."
    yield (
        "The 95% intervals rest on gamma limits for weighted counts. They cover sampling error, "
        "and not errors in the labels."
    )


def _comparisons(report: Report) -> Iterator[str]:
    if not (report.grouping and report.categories):
        return
    left_out = report.samples[0].type.project.groups.filter(is_left_out=True)
    if names := _joined(f"“{each.name}”" for each in left_out):
        yield f"The shares by {report.period or report.by} leave out {names}."
    if report.contrast_count:
        yield "Intervals for differences are not adjusted for the number of comparisons."
    if report.is_tested:
        yield (
            "To allow for many propositions coming from one speaker, we tested differences with a "
            "jackknife over speakers and Student's t, and corrected p by Holm's method."
        )


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _joined(words: Iterable[str]) -> str:
    *first, last = list(words) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _names(samples: Sequence[QuestionSample]) -> str:
    return _joined(f"“{each.type.name}”" for each in samples)


def _counts(samples: Sequence[QuestionSample], counts: Iterable[int]) -> str:
    pairs = list(zip(samples, counts, strict=True))
    if len(pairs) > 1 and len({count for _, count in pairs}) == 1:
        return f"{pairs[0][1]:,} for each question"
    return _joined(f"{count:,} for “{each.type.name}”" for each, count in pairs)
