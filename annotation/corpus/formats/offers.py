"""Questions that the files have labels for, and the project lacks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from annotation.corpus.formats.records import Type
from annotation.corpus.formats.seen_tags import SeenTags
from annotation.questions.defaults import YES_OR_NO
from annotation.questions.options import MAX_NAME
from annotation.questions.spec import Spec

# A column with more different cells holds no options, even with each in a few spellings.
MOST_VALUES = 120
# In `Findings.given`, the column with names of labels.
TAGS = " tags"


@dataclass
class Offer:
    key: str
    name: str
    spec: Spec = YES_OR_NO
    # How many labels the files have for it.
    labels: int = 0
    # Whether this import adds it: as `ImportOptions.add_questions` says, or else by default.
    is_added: bool = False
    # Only raw judgments say how it was asked.
    question: str = ""
    guideline: str = ""
    # Its kind and options were worked out from cells, and a person may overrule them.
    is_draft: bool = False


class Suggestion(NamedTuple):
    """Columns that may each be one annotator's answers to one question."""

    pattern: str
    columns: list[str]
    values: list[str]


@dataclass(frozen=True)
class Room:
    """What a project can take. By default, nothing."""

    places: int = 0
    # The import creates it.
    is_new: bool = False
    # Header keys that a new question cannot have.
    reserved: frozenset[str] = frozenset()
    retired: frozenset[str] = frozenset()
    # By a question's key, the number that the keys of its new options follow.
    last_numbers: Mapping[str, int] = field(default_factory=dict)
    # Its texts by their ids, for a machine's file that has only the ids.
    texts: Callable[[], Mapping[str, str]] = dict


@dataclass
class Findings:
    """What is gathered on the way about labels that no question takes."""

    # The types of the own export that is being read.
    declared: tuple[str, ...] = ()
    # The definitions that its rows have. For each type that needs one: its kind, and the names met.
    definitions: dict[str, str] = field(default_factory=dict)
    undefined: dict[str, tuple[str, dict[str, None]]] = field(default_factory=dict)
    # In a reading ahead, the labels of other tools.
    tags: SeenTags = field(default_factory=SeenTags)
    # The columns of the questions that a JSON object's `spans` had any span for.
    marked: set[str] = field(default_factory=set)
    # For each kept column, how many of each cell; and the columns that have had too many.
    answers: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    plain: set[str] = field(default_factory=set)
    # In a reading ahead, the same for each question, by its key or as a long table names it.
    given: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # By a question's key and a folded cell that is no option: its spelling, and how often it came.
    unknown: dict[tuple[str, str], list[Any]] = field(default_factory=dict)
    # The project's questions that gain options.
    widened: dict[str, Type] = field(default_factory=dict)
    # Those that an empty project takes from an export, in place of the ones it started with.
    redefined: dict[str, Type] = field(default_factory=dict)
    suggestions: list[Suggestion] = field(default_factory=list)
    # In a reading ahead: a row says that it is by the machine that is being imported.
    names_the_machine: bool = False
    # Why a question cannot be added as it was described.
    problem: str = ""
    # The offer that a column holds the labels of.
    column_keys: dict[str, str] = field(default_factory=dict)
    # Columns in which annotators differ about one proposition, and what it took to find them.
    personal: set[str] = field(default_factory=set)
    # Those in which one annotator's cells differ.
    varying: set[str] = field(default_factory=set)
    own_cells: dict[tuple[str, str], int] = field(default_factory=dict)
    first_cells: dict[int, tuple[str, int]] = field(default_factory=dict)
    repeats: Counter[int] = field(default_factory=Counter)
    # Those that were made to keep such values.
    made_columns: set[str] = field(default_factory=set)

    def count(self, rows: Sequence[Mapping[str, str]]) -> None:
        """Many rows at once are much faster."""
        for name in dict.fromkeys(chain.from_iterable(rows)):
            if name not in self.plain:
                cells = Counter([row[name] for row in rows if name in row])
                if not all(tally(self.answers[name], *each) for each in cells.items()):
                    self.plain.add(name)


def tally(cells: Counter[str], cell: str, times: int = 1) -> bool:
    """Count the cell. False once the cells are plainly no options."""
    if len(cells) <= MOST_VALUES and (cell := cell.strip()):
        cells[cell[: MAX_NAME + 1]] += times
    return len(cells) <= MOST_VALUES
