"""Label Studio's JSON export: tasks, each with its annotators' results."""

from collections.abc import Iterator
from functools import partial

from annotation.common.files.cells import BadLine, quoted
from annotation.common.files.json_objects import Json
from annotation.common.files.report import Unread
from annotation.corpus.formats import exported, ratings, unseen, values
from annotation.corpus.formats.columns import KEEP, map_columns
from annotation.corpus.formats.given_tags import span_tags
from annotation.corpus.formats.parser import check_storable
from annotation.corpus.formats.records import Record
from annotation.corpus.formats.rows import FINAL, MAX_ANNOTATOR
from annotation.corpus.formats.seen_tags import RATING, Tag
from annotation.corpus.readers import annotators, objects
from annotation.corpus.readers.file import File
from annotation.corpus.readers.objects import listed, mapping, objects_in

OF_THE_TASK = ("data", "annotations", "completions", "predictions", "drafts")
READ = ("choices", "labels", RATING)
NUMBER = "number"
SKIPPED = Unread("label", "skipped annotations", "a skip is no answer")
PREDICTIONS = Unread("label", "predictions", "a model's answer is not a label")


def recognises(file: File) -> bool:
    has_results = any("result" in each for each in objects_in(file.first.get("annotations")))
    return has_results or (isinstance(file.first.get("data"), dict) and "text" not in file.first)


def read(file: File) -> Iterator[Record]:
    for line, task in file.objects():
        yield from file.attempt(line, partial(_record, file, line, task))


def _record(file: File, line: int, task: Json) -> Record:
    every = objects_in(task.get("annotations") or task.get("completions"))
    annotations = [each for each in every if not each.get("was_cancelled")]
    if keys := mapping(mapping(task.get("meta")).get("provenance")):
        exported.meet_provenance(file.reading, keys)
    kinds = {
        values.as_text(r.get("type")) for a in annotations for r in objects_in(a.get("result"))
    }
    # A task that was written to be imported there may have its data at the top.
    data = mapping(task.get("data")) or {k: v for k, v in task.items() if k not in OF_THE_TASK}
    record = task_record(file, line, data, task.get("id"), kinds - set(READ))
    for annotation in annotations:
        record = annotated(file, record, annotation)
    record = unseen.without(record, unseen.in_provenance(keys), file.reading)
    left = {
        SKIPPED: len(every) - len(annotations),
        PREDICTIONS: len(listed(task.get("predictions"))),
    }
    file.report.unread.update({what: count for what, count in left.items() if count})
    return record


def task_record(file: File, line: int, data: Json, task_id: object, others: set[str]) -> Record:
    fields = map_columns(list(data), file.reading.types, file.options.columns)
    if "text" not in fields.values() and data:
        file.reading.columns.update(dict.fromkeys(data, KEEP) | file.reading.columns)
        kinds = ", ".join(map(quoted, sorted(others)))
        also = f" Results of type {kinds} are not supported." if others else ""
        raise BadLine(f"the task has no text, only {', '.join(map(quoted, data))}.{also}")
    if "id" not in fields.values() and "id" not in data:
        data = data | {"id": task_id}
    return annotators.joined(file, objects.shown_record(file, line, data))


def annotated(file: File, record: Record, annotation: Json) -> Record:
    results = objects_in(annotation.get("result"))
    tags = [tag for result in results for tag in _tags(file, record.text, result)]
    like = FINAL._replace(
        annotator=annotator_of(file, annotation.get("completed_by")),
        answered_at=values.read_time(values.as_text(annotation.get("created_at"))),
    )
    labels = file.tags.labels(record.text, tags, like, file.tags.asked)
    seconds = values.read_seconds(values.as_text(annotation.get("lead_time")))
    # The task's time covers all of its types.
    share = seconds / len(labels) if labels and seconds is not None else None
    timed = [label._replace(seconds=share) for label in labels]
    record = record._replace(labels=(*record.labels, *timed))
    record = file.tags.keep_unread(record, tags, like.annotator)
    return ratings.keep(file.reading, record, _other_results(file, results), like.annotator)


def annotator_of(file: File, completed_by: object) -> str:
    person = mapping(completed_by)
    name = values.as_text(person.get("email"))
    if not name and (name := values.as_text(person.get("id") if person else completed_by)):
        name = f"Label Studio user {name}" if name.isdecimal() else name
        # Each of several installations has a user 1.
        ahead = file.reading.ahead() if file.has_company else None
        if ahead and ahead.overlap.has_own_ids and (own := annotators.name_beside_others(file)):
            name = f"{name} ({own})"
    check_storable(name)
    return values.read_name(name, "annotator", MAX_ANNOTATOR)


def _tags(file: File, text: str, result: Json) -> list[Tag]:
    value, question = mapping(result.get("value")), values.as_text(result.get("from_name"))
    if result.get("type") == "labels":
        return span_tags(text, value, listed(value.get("labels")), file.report, question)
    if result.get("type") == RATING:
        # It has 0 stars again after a second click.
        stars = values.as_text(value.get(RATING) or "")
        return [Tag(stars, question=question or RATING, form=RATING)] if stars else []
    if _is_option(file, result):
        return [Tag(values.as_text(value.get(NUMBER)), question=question)]
    return [Tag(values.as_text(each), question=question) for each in listed(value.get("choices"))]


def _is_option(file: File, result: Json) -> bool:
    """Any number is read only by a question that has its control's name."""
    if result.get("type") != NUMBER or mapping(result.get("value")).get(NUMBER) is None:
        return False
    name, meanings = values.as_text(result.get("from_name")), file.tags.naming.meanings
    asked = meanings.control(file.options.labels.get(name, name))
    return asked is not None and not meanings.specs[asked.type].is_binary


def _other_results(file: File, results: list[Json]) -> dict[str, str]:
    cells: dict[str, str] = {}
    for result in () if file.options.without_labels else results:
        kind, value = values.as_text(result.get("type")), mapping(result.get("value"))
        if kind not in READ and not _is_option(file, result):
            name = quoted(values.as_text(result.get("from_name")).strip() or kind)[1:-1]
            reason = f"no question takes results of type {quoted(kind)}"
            file.report.unread[Unread("label", name, reason)] += 1
            cell = values.as_text(value.get(kind, value.get("text")) or value or result)
            cells[name] = f"{cells[name]}; {cell}" if name in cells else cell
    return cells
