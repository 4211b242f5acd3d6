"""What the card says of the labels that the machine gave after an audit."""

from collections.abc import Iterator

from annotation.common.rounding import rounded_down
from annotation.publishing.writers.study import StudyFacts
from annotation.publishing.writers.user_text import plain

OVERLOOKED = "No limit covers positives that an annotator overlooks with the item in full view."


def card_section(study: StudyFacts) -> Iterator[str]:
    if said := list(sentences(study)):
        yield "## Labels that nobody has seen"
        yield from map(plain, said)
        yield (
            "These labels have the `origin` `machine`. They trained no model, and enter no figure "
            "of agreement."
        )


def sentences(study: StudyFacts) -> Iterator[str]:
    labelled = [each for each in study.types if each.origins["machine"]]
    for each in labelled:
        yield (
            f"For {each.name.lower()}, {each.origins['machine']:,} covered items took the default "
            "answer from the machine, and nobody has seen them."
        )
        if (audit := each.finish) is None:
            yield "No limit on the positives among them holds at present."
            continue
        read = "annotated blind" if audit.is_blind else "reviewed with the default already chosen"
        yield (
            f"A random sample of {audit.audited:,}, {read}, held {audit.positives:,} "
            f"positive{'s' * (audit.positives != 1)}. By a one-sided 95% limit that is valid at "
            f"any stopping time, {audit.standard} would find at most {audit.limit:,} more. Beside "
            f"the {audit.found:,} found in heldout, that is a recall of at least "
            f"{rounded_down(audit.recall):.1%}."
        )
    if any(each.finish for each in labelled):
        yield OVERLOOKED
    if any(each.finish and not each.finish.is_blind for each in labelled):
        yield "Reviewers may overlook more of them than annotators who answer blind."
