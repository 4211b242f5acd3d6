"""Finding the questions that a file has and the project lacks, and reading as if it had them."""

import hashlib
import re
import unicodedata

from annotation.common.files.cells import MISSING, quoted
from annotation.common.files.headers import header_key
from annotation.common.files.report import Unread
from annotation.common.files.sources import is_storable
from annotation.corpus.formats.columns import (
    ANNOTATOR,
    LABEL,
    PROBABILITY,
    REASON,
    RESERVED,
    type_names,
)
from annotation.corpus.formats.offers import Offer
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import Type
from annotation.questions.defaults import REPORT, YES_OR_NO
from annotation.questions.kinds.choice import Choice
from annotation.questions.kinds.yes_no import NO, SPELLINGS
from annotation.questions.options import folded
from annotation.questions.outlines import spec_from
from annotation.questions.spec import Spec

KEY = re.compile(r"[a-z][a-z0-9_]{0,49}")
# A longer name is more likely an answer in words than a label.
LONGEST_NAME, MOST_WORDS = 45, 5
ADDED = "The import adds questions that the files have. Check their wording under Questions."
ALL_YES = "Several names are read as the same yes. To keep them apart, give them to a choice."
NOT_OFFERED = "A question that was to be added is not in the files."


def key_for(reading: Reading, name: str) -> str:
    """The key of a question with this name; empty if it makes none."""
    word, room = header_key(name), reading.room
    is_answer = word in SPELLINGS or word in MISSING or not any(map(str.isalpha, word))
    is_wordy = len(word) > LONGEST_NAME or word.count("_") >= MOST_WORDS
    if is_answer or is_wordy or len(name) > 2 * LONGEST_NAME or not name.isprintable():
        return ""
    key = unicodedata.normalize("NFKD", word.removeprefix("is_")).encode("ascii", "ignore").decode()
    if not KEY.fullmatch(key) or len(key) < len(word.removeprefix("is_")):
        return f"question_{hashlib.sha256(word.encode()).hexdigest()[:6]}"
    return f"is_{key}" if key in RESERVED or key in room.reserved else key


def offer(reading: Reading, given: Offer, by_default: bool) -> None:
    """From here on, one that is added is among the reading's types."""
    key, room, chosen = given.key, reading.room, reading.options.add_questions
    names = {key, header_key(given.name)}
    if not is_storable(given.name + given.question + given.guideline):
        return
    if known := reading.offered.get(key):
        _complete(reading, known, given)
    if known or not KEY.fullmatch(key) or key in room.reserved:
        return
    if names & room.retired or _known(reading, key) or reading.options.without_labels:
        return
    has_room = sum(each.is_added for each in reading.offered.values()) < room.places
    given.is_added = has_room and (by_default if chosen is None else key in chosen)
    reading.offered[key] = given
    if given.is_added:
        reading.types = [*reading.types, Type(key, given.name, given.spec)]
        reading.report.warn(ADDED, quoted(given.name))


def _complete(reading: Reading, known: Offer, given: Offer) -> None:
    """An option knows a question only by its key. The files may know more of it."""
    known.name = given.name if known.name == named(known.key).name else known.name
    known.spec = known.spec if given.spec == YES_OR_NO else given.spec
    known.is_draft |= given.is_draft
    known.question = given.question or known.question
    known.guideline = given.guideline or known.guideline
    own = Type(known.key, known.name, known.spec)
    reading.types = [own if each.key == known.key else each for each in reading.types]


def named(key: str, name: str = "", spec: Spec = YES_OR_NO) -> Offer:
    name = " ".join((name or key).replace("_", " ").split())
    return Offer(key, name.capitalize() if name.islower() or name.isupper() else name, spec)


def wants(reading: Reading, key: str) -> bool:
    """Whether the options ask for a question with this key."""
    options = reading.options
    if options.add_questions is None:
        return reading.room.is_new and bool(options.annotator_columns.get(key))
    return key in options.add_questions


def offer_mapped(reading: Reading) -> None:
    """A column or a label can be given to a question that is yet to be added."""
    options = reading.options
    columns = [each.partition(":")[::2] for each in options.columns.values()]
    columns = [(key, part) for key, part in columns if part not in (PROBABILITY, REASON)]
    columns += [(key, ANNOTATOR) for key, some in options.annotator_columns.items() if some]
    # Any other part of a label's meaning is an option or a span label, which `controls` offers.
    labels = (each.partition(":")[::2] for each in options.labels.values())
    targets = [*columns, *(it for it in labels if it[1] in ("", NO, *REPORT.detail_columns))]
    for key in dict.fromkeys(key for key, _ in targets if wants(reading, key)):
        parts = {part for mapped, part in targets if mapped == key}
        has_spans = not parts.isdisjoint(REPORT.detail_columns)
        spec: Spec = REPORT if has_spans else YES_OR_NO
        marked = [it for mapped, it in columns if mapped == key and it not in (LABEL, ANNOTATOR)]
        if not REPORT.detail_columns.keys() >= set(marked):
            spec = spec_from({"kind": REPORT.kind, "span_labels": marked})
        # Pro, con and neutral are no three ways to say yes to a stance.
        names = list({folded(it): it for it, to in options.labels.items() if to == key}.values())
        are_options = parts == {""} and len(names) > 1 and key not in map(header_key, names)
        if are_options and (kind := options.question_kinds.get(key, Choice.kind)) != spec.kind:
            spec = spec_from({"kind": kind, "options": options.add_options.get(key) or names})
        offer(reading, named(key, options.question_names.get(key, ""), spec), by_default=True)


def check_offered(reading: Reading) -> None:
    for each in (each for each in reading.types if each.spec.is_binary):
        if len(names := [it for it, to in reading.options.labels.items() if to == each.key]) > 1:
            reading.report.warn(ALL_YES, f"{', '.join(map(quoted, names[:8]))} for {each.key}")
    for key in reading.options.add_questions or ():
        if not (key in reading.offered or _known(reading, key)):
            reading.report.warn(NOT_OFFERED, quoted(key))


def leave(reading: Reading, name: str, key: str, count: int = 1) -> None:
    """Count labels that no question takes, and say which question would."""
    if key in reading.offered:
        reading.offered[key].labels += count
        reason = f"the project has no such question; add the question “{key}” to read it"
    elif {key, header_key(name)} & reading.room.retired:
        reason = "its question is retired; restore that to read it"
    elif header_key(name) in SPELLINGS:
        reason = "it is an answer; say which question its column answers"
    else:
        reason = (
            "no question takes it, and its values are no set of options, so it is kept as a column"
        )
    reading.report.unread[Unread("label", name, reason)] += count


def _known(reading: Reading, key: str) -> bool:
    return any(key in type_names(each) for each in reading.types)
