"""What all the readers of one import share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from annotation.common.files.report import Report
from annotation.corpus.formats.offers import Findings, Offer, Room
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.overlap import Overlap
from annotation.corpus.formats.records import Type
from annotation.corpus.formats.setup import Setup
from annotation.corpus.formats.values import person_key

# The formats in which a file is one document, with turns that we number.
TRANSCRIPT, WORD, WEBVTT, SRT = "Transcript", "Word document", "WebVTT captions", "SRT captions"
SPEECH = {TRANSCRIPT, WORD, WEBVTT, SRT}
# How texts became propositions, as the preview and the command say it.
BY_SENTENCE = "The text was cut into sentences."
BY_LINE = "The text was cut at each line."
BY_CUE = "The captions have no punctuation, so they were cut by cue or pause, not into sentences."


@dataclass
class Spoken:
    turns: int = 0
    words: int = 0


@dataclass
class Reading:
    types: Sequence[Type]
    options: ImportOptions
    # Reads ahead through the same files, for what can only be known at their end.
    survey: Callable[[], "Reading"] | None = None
    # Given if the project can take a study's setup. Returns None for one that is damaged.
    read_setup: Callable[[str], Setup | None] | None = None
    setup: Setup | None = None
    report: Report = field(default_factory=Report)
    # What was met, for the preview.
    formats: Counter[str] = field(default_factory=Counter)
    columns: dict[str, str] = field(default_factory=dict)
    kept_names: set[str] = field(default_factory=set)
    # Each annotator's name as it was first spelled, by `values.person_key`.
    annotators: dict[str, str] = field(default_factory=dict)
    # The names of those whose answers the file marks as set aside.
    set_aside: set[str] = field(default_factory=set)
    # The spellings that earlier imports gave them.
    stored_names: dict[str, list[str]] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)
    label_names: Counter[str] = field(default_factory=Counter)
    # Those that were given a yes or no of their own, and so imply nothing by their absence.
    answered_names: Counter[str] = field(default_factory=Counter)
    # Questions that the files have and the project lacks, by key.
    offered: dict[str, Offer] = field(default_factory=dict)
    room: Room = field(default_factory=Room)
    found: Findings = field(default_factory=Findings)
    overlap: Overlap = field(default_factory=Overlap)
    # The same for the annotators of a table, and whether their ids are then passed over.
    annotators_overlap: Overlap = field(default_factory=Overlap)
    drops_ids: bool = False
    # A transcript's speakers as it first writes them, with those whom the options leave out.
    speakers: dict[str, Spoken] = field(default_factory=dict)
    # With their brackets, whether or not they were dropped.
    stage_directions: Counter[str] = field(default_factory=Counter)
    # A key of `sentences.LANGUAGES`, once a text has been cut into sentences.
    language: str = ""
    # How many propositions each way of cutting made. The keys are sentences, such as BY_CUE.
    cuts: Counter[str] = field(default_factory=Counter)

    @property
    def has_cut_text(self) -> bool:
        return bool(self.speakers or self.cuts)

    def name_of(self, annotator: str) -> str:
        if (key := person_key(annotator)) not in self.annotators:
            stored = self.stored_names.get(key, [annotator])
            self.annotators[key] = annotator if annotator in stored else stored[0]
        return self.annotators[key]

    def ahead(self) -> "Reading | None":
        """The reading of all the files, made once. None within that reading itself."""
        return self.survey() if self.survey else None
