"""doccano's JSON Lines and CSV, for text classification, spans or both."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from annotation.common.files.json_objects import Json
from annotation.common.files.report import Unread, location
from annotation.corpus.formats import exported, ratings, unseen, values
from annotation.corpus.formats.given_tags import NAME, check_name, structure, tags_of
from annotation.corpus.formats.offsets import from_utf16
from annotation.corpus.formats.records import Record
from annotation.corpus.formats.rows import FINAL, MAX_ANNOTATOR
from annotation.corpus.formats.seen_tags import Tag
from annotation.corpus.readers import annotators, objects, tool_tables
from annotation.corpus.readers.file import File
from annotation.corpus.readers.objects import listed, mapping

LABEL_KEYS = ("label", "labels", "cats", "entities")
COMMENTS = "Comments"
UNUSED_KEYS = ("relations", COMMENTS, "unfinished", "offset_unit")
# What our own export holds that is not a text, and that doccano's CSV spells as Python does.
STRUCTURES = ("cats", "entities", "unfinished", "provenance", "extra", "links_to_claims")
UNSEEN = (
    "Rows with no label were left unlabelled, since doccano also writes them for rows that "
    "nobody saw. If all were seen, choose to read them as no."
)
WHICH_UNIT = (
    "Spans after an emoji depend on the unit of the offsets. They were read as code points: "
    "if they were made in doccano's browser, choose UTF-16."
)
RELATIONS = Unread("label", "relations", "no question takes relations between spans")
STALE = "it holds the labels that were sent to doccano; those given there are read instead"


def recognises(file: File) -> bool:
    has_lists = any(isinstance(row.get(key), list) for row in file.top for key in LABEL_KEYS)
    return has_lists or isinstance(file.first.get(COMMENTS), list)


def recognises_table(file: File) -> bool:
    """Older versions write no comments, and are told from any table only by their company."""
    header = tool_tables.header_with(file, "label")
    if not {"id", "label"} <= set(header) or {"text", "data"}.isdisjoint(header):
        return False
    is_older = header[-1] == "label" and ("text" not in header or file.has_company)
    return "annotator" not in header and (COMMENTS in header or is_older)


def read(file: File) -> Iterator[Record]:
    annotator = annotators.name_of(file)
    for line, row in file.objects():
        yield from file.attempt(line, partial(_record, file, line, row, annotator))


def read_table(file: File) -> Iterator[Record]:
    is_sure = COMMENTS in tool_tables.header_with(file, "label")
    annotator = annotators.name_of(file) if is_sure else annotators.name_beside_others(file)
    for line, cells in tool_tables.sound_rows(file):
        row = {name: structure(it) if name in STRUCTURES else it for name, it in cells.items()}
        yield from file.attempt(line, partial(_record_of_table, file, line, row, annotator))


def _record_of_table(file: File, line: int, row: Json, annotator: str) -> Record:
    """doccano joins names with #. A name that means nothing may be several that someone typed."""
    if not isinstance(names := structure(row["label"]), list):
        check_name(row["label"])
        names = [name.strip() for name in row["label"].split("#")]
        parts = [part for name in names for part in NAME.findall(name) if part.strip()]
        means = file.tags.naming.by_itself
        if means(row["label"].strip()) and len(names) > 1 and not all(map(means, names)):
            names = [row["label"]]
        elif not all(map(means, names)) and any(means(part.strip()) for part in parts):
            names = parts
    return _record(file, line, row | {"label": names}, annotator)


def _record(file: File, line: int, row: Json, annotator: str) -> Record:
    rest = {key: value for key, value in row.items() if key not in (*LABEL_KEYS, *UNUSED_KEYS)}
    if "text" not in rest and isinstance(rest.get("data"), str):  # its older versions
        rest["text"] = rest.pop("data")
    is_ours = "unfinished" in row
    if is_ours:
        exported.meet_provenance(file.reading, mapping(row.get("provenance")))
    record = annotators.joined(file, objects.record(file, line, rest))
    where = location(file.source.name, line)
    tags = _in_code_points(file, _tags(file, row, record.text), record.text, row, where)
    annotator = annotator or values.as_text(row.get("annotator"))
    like = FINAL._replace(annotator=values.read_name(annotator, "annotator", MAX_ANNOTATOR))
    labels = file.tags.labels(record.text, tags, like, _implied(file, row, tags, where))
    others = [each for each in record.labels if each.type not in {it.type for it in labels}]
    record = file.tags.keep_unread(record._replace(labels=(*others, *labels)), tags, annotator)
    record = unseen.without(record, unseen.in_provenance(row.get("provenance")), file.reading)
    if relations := listed(row.get("relations")):
        file.report.unread[RELATIONS] += len(relations)
    said = _comments(row.get(COMMENTS))
    return ratings.keep(file.reading, record, {COMMENTS: said} if said else {}, annotator)


def _came_back(row: Json) -> bool:
    """Our own export, after people have worked on it: doccano writes our keys beside its own."""
    return "unfinished" in row and not row.keys().isdisjoint((COMMENTS, "label", "relations"))


def _tags(file: File, row: Json, text: str) -> list[Tag]:
    keys: tuple[str, ...] = LABEL_KEYS
    if _came_back(row) and ("label" in row or "relations" in row):
        keys = ("label",) if "label" in row else ("entities",)
        for key in (key for key in LABEL_KEYS if row.get(key) and key not in keys):
            file.report.unread[Unread("column", key, STALE)] += 1
    given = [row.get(key) or [] for key in keys]
    every = (each for some in given for each in (some if isinstance(some, list) else [some]))
    return [tag for each in every if each != "" for tag in tags_of(text, each, file.report)]


def _implied(file: File, row: Json, tags: list[Tag], where: str) -> set[str]:
    """The types that are a no unless the row names them."""
    options = file.options
    if "unfinished" in row and not _came_back(row):
        # Our own export names every finished label, so what it leaves out is not a no.
        return set()
    asked = file.tags.asked
    if options.empty_is_no or options.without_labels:
        return asked
    # A row that has only the labels that we sent may be as unseen as an empty one.
    unfinished = asked.intersection(map(values.as_text, listed(row.get("unfinished"))))
    if not tags or (unfinished and "label" not in row and not _any_of(file, tags, unfinished)):
        file.report.warn(UNSEEN, where)
        return asked - unfinished if tags else set()
    return asked


def _any_of(file: File, tags: list[Tag], keys: set[str]) -> bool:
    return any(file.tags.type_of(tag) in {*keys, ""} for tag in tags)


def _in_code_points(file: File, tags: list[Tag], text: str, row: Json, where: str) -> list[Tag]:
    unit, came_back = row.get("offset_unit"), _came_back(row)

    def convert(tag: Tag) -> Tag:
        if not tag.span:
            return tag
        span = from_utf16(text, tag.span[0]), from_utf16(text, tag.span[1])
        if span == tag.span or (unit == "code-points" and not came_back):
            return tag
        if "utf-16" in (unit, file.options.offsets):
            return tag._replace(span=span)
        if came_back:
            # A span that we sent is in code points, and one from the browser is not.
            key = file.tags.type_of(tag)
            is_new = key in listed(row.get("unfinished")) or {"label", "entities"} <= row.keys()
            if is_new or _fit(text, *span) > _fit(text, *tag.span):
                return tag._replace(span=span)
            if _fit(text, *span) < _fit(text, *tag.span):
                return tag
        file.report.warn(WHICH_UNIT, where)
        return tag

    return list(map(convert, tags))


def _fit(text: str, start: int, end: int) -> int:
    """How many of a span's ends are those of a word."""
    if not 0 <= start < end <= len(text):
        return -1
    starts = text[start].isalnum() and not text[start - 1 : start].isalnum()
    return starts + (text[end - 1].isalnum() and not text[end : end + 1].isalnum())


def _comments(given: Any) -> str:
    every = given if isinstance(given, list) else [given]
    return "\n".join(values.as_text(mapping(each).get("comment", each)) for each in every).strip()
