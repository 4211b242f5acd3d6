"""Recognise each file's format, and read its records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from annotation.common.errors import Refusal
from annotation.common.files import workbooks
from annotation.common.files.cells import quoted
from annotation.common.files.json_objects import Json, read_objects
from annotation.common.files.report import Unread
from annotation.common.files.sources import Source
from annotation.corpus.formats import machine_answers, mapping, offered_columns, questions
from annotation.corpus.formats.columns import ANNOTATOR, LABEL, field_choices, is_export, matches
from annotation.corpus.formats.meanings import target_choices
from annotation.corpus.formats.offers import Room
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.reading import SRT, TRANSCRIPT, WEBVTT, WORD, Reading
from annotation.corpus.formats.records import Record, Type
from annotation.corpus.formats.setup import Setup
from annotation.corpus.formats.tags import Tags
from annotation.corpus.readers import (
    aif,
    convokit,
    doccano,
    foreign,
    label_studio,
    label_studio_rows,
    objects,
    prodigy,
    table,
)
from annotation.corpus.readers.file import File
from annotation.corpus.readers.folders import Folder, open_folder
from annotation.corpus.readers.speech import captions, transcript, word
from annotation.corpus.readers.speech.cutting import check_speakers_met
from annotation.corpus.readers.speech.rows import divided
from annotation.questions.defaults import DEFAULT_TYPES

USUAL_TYPES = tuple(Type(each.key, each.name, each.spec) for each in DEFAULT_TYPES)
# doccano's name for the file of a project whose members share their labels.
SHARED_LABELS = "all"
KNOWN = (
    "tables, JSON, argument maps, doccano, Label Studio, Prodigy, ConvoKit, "
    "transcripts, captions, Word documents and plain text"
)


class Format(NamedTuple):
    name: str
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterator[Record]]
    # Its reader cuts the text into propositions; other readers give whole rows.
    is_running_text: bool = False


# Files that are zips, and yet not folders. In each list, the first that recognises a file reads it.
ZIPPED = (
    Format(WORD, word.recognises, word.read, is_running_text=True),
    Format("Excel workbook", lambda file: workbooks.is_workbook(file.source), table.read),
)
FORMATS = (
    *ZIPPED,
    Format(WEBVTT, captions.is_webvtt, captions.read, is_running_text=True),
    Format(SRT, captions.is_srt, captions.read, is_running_text=True),
    Format("JSON", lambda file: is_export(file.first), objects.read),
    Format("Argument map", aif.recognises, aif.read),
    Format("Label Studio", label_studio.recognises, label_studio.read),
    Format("Label Studio JSON-MIN", label_studio_rows.recognises, label_studio_rows.read),
    Format("Label Studio CSV", label_studio_rows.recognises_table, label_studio_rows.read_table),
    Format("Prodigy", prodigy.recognises, prodigy.read),
    Format("ConvoKit", convokit.recognises, convokit.read),
    Format("doccano", doccano.recognises, doccano.read),
    Format("doccano CSV", doccano.recognises_table, doccano.read_table),
    Format("JSON", lambda file: file.is_json, objects.read),
    Format(TRANSCRIPT, transcript.recognises, transcript.read, is_running_text=True),
    Format("Table", table.recognises, table.read),
    Format("Plain text", transcript.is_text, transcript.read, is_running_text=True),
)
PLAIN = ("Excel workbook", "JSON", "Table", "Plain text")


class CorpusFiles:
    """The records of some files. Afterwards, `reading` has what was rejected and what was met."""

    def __init__(
        self,
        sources: Sequence[Source],
        types: Sequence[Type] = USUAL_TYPES,
        options: ImportOptions | None = None,
        limit: int | None = None,
        read_setup: Callable[[str], Setup | None] | None = None,
        room: Room | None = None,
    ) -> None:
        options = options or ImportOptions()
        self.sources = [replace(source, encoding=options.encoding) for source in sources]
        self.limit, self._format = limit, ""
        self.reading = Reading(types, options, cache(self._survey), read_setup, room=room or Room())
        self.tags = Tags(self.reading)
        questions.offer_mapped(self.reading)
        fields = field_choices(self.reading.types, bool(options.machine))
        _check_choices("column", options.columns, fields)
        # Only the files say what options a question has that is yet to be added.
        labels = {
            name: target
            for name, target in options.labels.items()
            if not questions.wants(self.reading, target.partition(":")[0])
        }
        _check_choices("label", labels, target_choices(self.reading.types))

    def __iter__(self) -> Iterator[Record]:
        reading = self.reading
        records = offered_columns.counted(reading, islice(self._all_records(), self.limit))
        if reading.options.machine and reading.survey:
            return machine_answers.only_answers(reading, records)
        return records

    def _all_records(self) -> Iterator[Record]:
        reading = self.reading
        if reading.survey:
            mapping.add_options(reading)
            offered_columns.draft_mapped(reading)
        try:
            for source in self.sources:
                yield from self._some_records(source)
        except Refusal:
            if not reading.found.problem:
                raise
        if reading.found.problem:
            raise Refusal(reading.found.problem)
        check_speakers_met(reading)
        if reading.survey and not reading.options.without_labels:
            questions.check_offered(reading)
            mapping.check_keys(reading)
            _check_patterns_met(reading)

    def _survey(self) -> Reading:
        types, options, room = self.reading.types, self.reading.options, self.reading.room
        ahead = CorpusFiles(self.sources, types, options, self.limit, room=room)
        ahead.reading.survey, ahead.reading.drops_ids = None, self.reading.drops_ids
        for record in ahead:
            if options.machine:
                machine_answers.note_machine(ahead.reading, record)
        return ahead.reading

    def _some_records(self, source: Source) -> Iterator[Record]:
        rejected = self.reading.report.rejected
        before = len(rejected)
        records = self._records(source)
        if (first := next(records, None)) is not None:
            return chain([first], records)
        if len(rejected) > before:
            read_as = f", which was read as {self._format}," if self._format not in PLAIN else ""
            raise Refusal(f"{rejected[before]} No line of {source.name}{read_as} can be imported.")
        if self.reading.options.only_supported:
            raise source.refusal("it has no propositions in a support pair.")
        if "" in self.reading.options.speakers.values() and self.reading.speakers:
            raise source.refusal("all who speak in it are left out.")
        raise source.refusal("it has no propositions.")

    def _records(self, source: Source) -> Iterator[Record]:
        file = File(source, self.reading, self.tags)
        file.has_company = len(self.sources) > 1
        if source.path.is_dir() or _is_archive(file):
            return self._folder_records(source)
        return self._file_records(file)

    def _folder_records(self, source: Source) -> Iterator[Record]:
        with open_folder(source) as folder:
            members = folder.data_members(self.reading.report)
            if all(member.suffix.lower() == ".txt" for member in members):
                foreign.check_members(source, folder.members)
            if not members:
                raise source.refusal(f"it holds no file that can be read. Argumark reads {KNOWN}.")
            for member in members:
                speakers = _speakers(folder, member) if member.name in convokit.FILES else {}
                inner = replace(folder.open(member), table=source.table)
                file = File(inner, self.reading, self.tags)
                if _is_archive(file):
                    raise inner.refusal("an archive inside another is not opened. Unzip it first.")
                if not inner.head(1):
                    self.reading.report.unread[Unread("file", inner.name, "it is empty")] += 1
                    continue
                file.annotator = "" if member.stem == SHARED_LABELS else member.stem
                file.speakers, file.has_company = speakers, len(members) + len(self.sources) > 2
                yield from self._file_records(file)

    def _file_records(self, file: File) -> Iterator[Record]:
        foreign.check(file)
        for name, recognises, read, is_running_text in FORMATS:
            if recognises(file):
                self._format = name
                self.reading.formats[name] += 1
                is_cut = is_running_text or self.reading.options.unit == "auto"
                return read(file) if is_cut else divided(file, read(file))
        raise file.source.refusal(f"this kind of file cannot be read. Argumark reads {KNOWN}.")


def _is_archive(file: File) -> bool:
    return file.source.is_zip() and not any(each.recognises(file) for each in ZIPPED)


def _speakers(folder: Folder, utterances: PurePosixPath) -> Json:
    for path in map(utterances.with_name, convokit.SPEAKERS):
        if path in folder.members:
            return next(read_objects(folder.open(path)), (0, {}))[1]
    return {}


def _check_choices(what: str, chosen: dict[str, str], choices: dict[str, str]) -> None:
    for name, choice in chosen.items():
        if choice not in choices:
            known, given = ", ".join(filter(None, choices)), choice.removesuffix(f":{LABEL}")
            raise Refusal(f"The {what} “{name}” cannot mean “{given}”. It can be one of: {known}.")


def _check_patterns_met(reading: Reading) -> None:
    for key, patterns in reading.options.annotator_columns.items():
        taken = [name for name, it in reading.columns.items() if it == f"{key}:{ANNOTATOR}"]
        for pattern in patterns:
            if not any(matches(name, pattern) for name in taken):
                names = ", ".join(map(quoted, list(reading.columns)[:20])) or "none"
                raise Refusal(
                    f"No column of answers matches {quoted(pattern)}. The columns are: {names}."
                )
