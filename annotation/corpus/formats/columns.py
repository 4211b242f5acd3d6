"""Which column of a table, or key of a JSON object, holds what."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from annotation.common.errors import Refusal
from annotation.common.files.cells import quoted
from annotation.common.files.headers import header_key
from annotation.corpus.formats.records import Type
from annotation.corpus.formats.study_rows import study_columns
from annotation.questions.defaults import DEFAULT_TYPES, REPORT

# Any number of columns can have one of these meanings.
KEEP, IGNORE, STUDY = "keep", "ignore", "study"
# After a question's key and a colon: its label, or in a wide table one annotator's answers to it.
LABEL, ANNOTATOR = "label", "annotator"
# The same, in a machine's file.
PROBABILITY, REASON = "machine_probability", "machine_reason"

# Each field with its usual headers, the likeliest first.
PROPOSITION_FIELDS = {
    "id": ("id", "propid", "prop_id", "proposition_id", "sentence_id", "utterance_id", "item_id"),
    "text": ("text", "proposition", "sentence", "utterance", "statement", "content", "body"),
    "speaker": ("speaker", "author", "speaker_name"),
    "group": ("group",),
    "annotator": ("annotator", "coder", "rater", "annotator_id", "labeller", "labeler"),
    "tags": ("labels", "label", "cats"),
    "links": ("links_to_claims",),
}
# Without a column that gives them this meaning, these and the details are ordinary columns.
ANNOTATOR_FIELDS = {
    "seconds": ("seconds", "lead_time"),
    "answered_at": ("answered_at", "annotated_at", "labelled_at"),
    "note": ("note",),
    "queue": ("queue",),
}
# The export of raw judgments, with one row for each answer to each type.
JUDGMENT_FIELDS = (
    *("type", "value", "kind", "machine_label_shown"),
    *("raised", "set_aside", "spans_proposed"),
)
RESERVED = {*PROPOSITION_FIELDS, *ANNOTATOR_FIELDS, *JUDGMENT_FIELDS, "split"}.union(
    *(each.spec.detail_columns for each in DEFAULT_TYPES)
)

PUBLISHED_NAMES = {"reported_speech": ("is_source", "reported", "is_reported")}
# What an export adds about each label. It describes the old project, so it is not read back.
PROVENANCE = (
    *("state", "origin", "annotators", "queue", "adjudicated", "adjudicator"),
    *("model", "k", "probability", "guideline_version"),
)
# Whose spans and choice a yes has, where those who agreed on it marked them differently.
SPANS_BY = "spans_by"
MACHINE_OPTION, CONFIDENCE, MEDIAN_OF = "machine_option", "confidence", "median_of"
# If an export is asked for them: how many people named an option, and each option's share of those.
VOTERS, VOTE_SHARES = "voters", "vote_shares"
# Of a label that a vote settled. The votes read "yes: 5; no: 2; unsure: 1".
VOTE = VOTE_METHOD, VOTE_CONFIDENCE, VOTES = "vote_method", "vote_confidence", "votes"
# In an export's first row: see `definitions.py`. In JSON, every row has such a type's kind.
DEFINITION, KIND = "definition", "kind"
# The type whose spans have no key in front. Where it is another, its provenance has this mark.
FIRST_WITH_SPANS, HAS_SPANS = "reported_speech", "has_spans"
JUDGMENT_PROVENANCE = ("split", "stands", "guideline_version", "model", "k")


def label_column(key: str) -> str:
    return f"is_{key}" if key in RESERVED else key


def type_names(each: Type) -> list[str]:
    """The header keys by which a file may know this type."""
    key = header_key(each.key)
    return [key, f"is_{key}", header_key(each.name), *PUBLISHED_NAMES.get(key, ())]


def span_prefixes(types: Sequence[Type]) -> dict[str, str]:
    """An export puts a type's key before the columns of its details, but for the paper's own."""
    marked = [each for each in types if each.has_spans]
    plain = [each.key for each in marked if each.key == FIRST_WITH_SPANS or each.spec == REPORT]
    return {each.key: "" if each.key in plain[:1] else f"{each.key}_" for each in marked}


def detail_fields(each: Type) -> dict[str, str]:
    """The field of each of its `detail_columns`."""
    return {
        part: f"{each.key}:{part}{'_span' * (part in (LABEL, ANNOTATOR))}"
        for part in each.spec.detail_columns
    }


def is_repeatable(field: str) -> bool:
    return field in (KEEP, IGNORE, STUDY) or field.endswith(f":{ANNOTATOR}")


def matches(column: str, pattern: str) -> bool:
    """A pattern may also be a header as it stands, such as `Rating [1]`."""
    column, pattern = (it.strip().casefold().replace(" ", "_") for it in (column, pattern))
    return column == pattern or fnmatchcase(column, pattern)


def annotator_of(column: str, each: Type) -> str:
    """The header without the question: `stance_ann1` and `ann1 (quality)` are one person's."""
    names = sorted(filter(None, type_names(each)), key=len, reverse=True)
    word = "|".join(re.escape(name).replace("_", r"[\W_]+") for name in names)
    either_end = rf"^(?:{word})(?:[\W_]+|(?=\d))|[\W_]+(?:{word})\W*$"
    rest = re.sub(either_end, "", column.strip(), count=1, flags=re.IGNORECASE)
    rest = rest.rstrip(")]") if rest != column and not set("([") & set(rest) else rest
    return f"annotator {rest}" if rest.isdecimal() else rest or column


def known_headers(types: Sequence[Type]) -> set[str]:
    usual = {name for names in PROPOSITION_FIELDS.values() for name in names}
    return usual.union(*map(type_names, types))


def text_headers(keys: set[str], types: Sequence[Type]) -> list[str]:
    """A header that also names a span label is the span, if any other column could be the text."""
    labelled = [each for each in types if keys.intersection(type_names(each))]
    spans = {part for each in labelled for part in each.spec.detail_columns} - {"text"}
    may_be_span = bool(spans) and not keys <= known_headers(types)
    return [name for name in PROPOSITION_FIELDS["text"] if name not in spans or not may_be_span]


def field_choices(types: Sequence[Type], of_machine: bool = False) -> dict[str, str]:
    """What a person can say that a column is."""
    choices = {KEEP: "Keep as it is", IGNORE: "Leave out", "text": "Text", "id": "Id"}
    choices |= {"speaker": "Speaker", "group": "Group", "annotator": "Annotator"}
    choices |= {f"{each.key}:label": f"Label: {each.name}" for each in types}
    choices["tags"] = "Names of labels"
    if of_machine:
        choices[KEEP] = "Not read"
        for key, name in (("", "Each answer"), *((each.key, each.name) for each in types)):
            choices[f"{key}:{PROBABILITY}"] = f"{name}: probability"
            choices[f"{key}:{REASON}"] = f"{name}: reason"
    for each in types:
        choices[f"{each.key}:{ANNOTATOR}"] = f"{each.name}: one annotator's answers"
        for part, field in detail_fields(each).items():
            choices[field] = f"{each.name}: {part.replace('_', ' ')}"
    choices |= {"seconds": "Seconds spent", "answered_at": "Time of the answer", "note": "Note"}
    choices |= {"queue": "Queue", "links": "Links to claims", STUDY: "Part of the study"}
    return choices | {name: f"Judgment: {name.replace('_', ' ')}" for name in JUDGMENT_FIELDS}


def map_columns(
    header: Sequence[str],
    types: Sequence[Type],
    chosen: Mapping[str, str],
    patterns: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, str]:
    """Each column's field: the person's choice, else what its name says, else KEEP.

    `patterns` are `ImportOptions.annotator_columns`.
    """
    by_key = {header_key(name): field for name, field in chosen.items()}
    fields = {
        name: chosen.get(name) or by_key[header_key(name)]
        for name in header
        if header_key(name) in by_key
    }

    fields = dict.fromkeys(study_columns(header), STUDY) | fields

    columns = defaultdict(list)
    for name in header:
        columns[header_key(name)].append(name)
    keys = set(columns)

    def assign(field: str, names: Sequence[str]) -> None:
        free = (column for name in names for column in columns[name] if column not in fields)
        if (column := next(free, None)) is not None and field not in fields.values():
            fields[column] = field

    own = _own_columns(keys)
    for field, names in PROPOSITION_FIELDS.items():
        if field == "annotator" and patterns:
            fields |= _matched([name for name in header if name not in fields], patterns)
        # An export's labels have columns of their own, so its “label” is one that it had imported.
        if not (own and field == "tags"):
            assign(field, text_headers(keys, types) if field == "text" else names)
    if "annotator" in fields.values():
        for field, names in ANNOTATOR_FIELDS.items():
            assign(field, names)
        for field in JUDGMENT_FIELDS if {"type", "value"} <= keys else ():
            assign(field, [field])
    is_long = "value" in fields.values()
    for each in () if is_long else types:
        assign(f"{each.key}:label", [name for name in type_names(each) if name not in RESERVED])
        assign(f"{each.key}:label", [] if own else [each.key])
    # A bare “source” may be any fact, unless the question has a column too.
    answered = [it for it in types if is_long or f"{it.key}:label" in fields.values()]
    for each, prefix in [*((it, f"{it.key}_") for it in types), *((it, "") for it in answered)]:
        for part, field in detail_fields(each).items():
            headers = (header_key(prefix + name) for name in each.spec.detail_columns[part])
            assign(field, [name for name in headers if name not in own])
    return {name: fields.get(name, IGNORE if header_key(name) in own else KEEP) for name in header}


def _matched(columns: Sequence[str], patterns: Mapping[str, Sequence[str]]) -> dict[str, str]:
    fields = {}
    for name in columns:
        keys = [key for key, some in patterns.items() if any(matches(name, it) for it in some)]
        if len(keys) > 1:
            raise Refusal(
                f"{quoted(name)} matches the annotators' columns of {' and '.join(keys)}."
            )
        if keys:
            fields[name] = f"{keys[0]}:{ANNOTATOR}"
    return fields


def provenance_columns(key: str, has_spans: bool) -> list[str]:
    """All that an exported table may have for one type."""
    further = [SPANS_BY] if has_spans else [MACHINE_OPTION, CONFIDENCE, MEDIAN_OF]
    return [f"{key}_{part}" for part in (*PROVENANCE, *further, *VOTE, DEFINITION, VOTERS)]


def share_column(key: str, option_name: str) -> str:
    return f"{key}_share_of_{option_name}"


def exported_keys(header: Sequence[str]) -> list[str]:
    """The types of a table that Argumark exported, in its order."""
    names, ending = set(header), f"_{PROVENANCE[-1]}"
    keys = [name.removesuffix(ending) for name in header if name.endswith(ending)]
    return [key for key in keys if all(f"{key}_{part}" in names for part in PROVENANCE)]


def is_export(header: Iterable[str]) -> bool:
    """One of ours may carry the columns of any tool that its rows once came from."""
    return bool(_own_columns(set(map(header_key, header))))


def _own_columns(keys: set[str]) -> set[str]:
    if {"stands", "set_aside"} <= keys:
        return set(JUDGMENT_PROVENANCE)
    exported = exported_keys(list(keys))
    own = {
        name for key in exported for name in provenance_columns(key, f"{key}_{SPANS_BY}" in keys)
    }
    shares = tuple(share_column(key, "")[:-1] for key in exported if f"{key}_{VOTERS}" in keys)
    own |= {name for name in keys if name.startswith(shares)}
    return own | {"split"} if exported else set()
