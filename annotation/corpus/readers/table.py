"""CSV, TSV and Excel tables."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from annotation.common.errors import Refusal
from annotation.common.files import limits
from annotation.common.files.cells import ERROR, BadLine, quoted
from annotation.common.files.headers import NO_HEADER, header_key, is_sentence
from annotation.common.files.report import Report, location
from annotation.common.files.sheet import TableRow
from annotation.common.files.sources import Source
from annotation.common.files.tables import Table, read_table
from annotation.corpus.formats.columns import KEEP, PROPOSITION_FIELDS, known_headers, map_columns
from annotation.corpus.formats.parser import Parser, check_storable
from annotation.corpus.formats.records import Record
from annotation.corpus.formats.rows import Layout
from annotation.corpus.readers.file import File

EXAMPLE_ROWS = 200
SUFFIXES = (".csv", ".tsv", ".tab")
CODE = re.compile(r"\s*(?:\S{0,12}\d\S{0,3})?\s*")
WHICH_TEXT = "Say which column holds the text"
IDS_REPEAT = "An id names another text on an earlier sheet, so its sheet's name was put before it."


def recognises(file: File) -> bool:
    """One known word is not enough: prose has headings such as “Statement”, and commas."""
    if file.suffix in SUFFIXES or file.options.separator or file.options.header_row is not None:
        return True
    # With a report of its own, since the file may turn out to be prose.
    source = replace(file.source, report=Report())
    try:
        table = open_table(file, source)
    except Refusal:
        return False
    fields = map_columns(table.header, file.reading.types, file.options.columns)
    known = [header_key(name) for name, field in fields.items() if field != KEEP]
    is_plain_header = table.header_line == 1 and known == ["text"]
    is_clear = is_plain_header or len(known) > 1 or bool(file.options.columns)
    if is_clear and "text" in fields.values():
        return True
    rows = [cells for line, cells in source.how_read.first_rows if line >= table.header_line]
    fewest = 2 if source.how_read.separator == "\t" else 4
    is_even = len(rows) >= fewest and len(set(map(len, rows))) == 1 and len(table.header) > 1
    # A transcript may have a tab after “NAME:”.
    return is_even and not rows[0][0].rstrip().endswith(":")


def open_table(parser: Parser, source: Source | None = None) -> Table:
    chosen = {header_key(name): field for name, field in parser.options.columns.items()}
    texts = [key for key, field in chosen.items() if field == "text"] or PROPOSITION_FIELDS["text"]
    known = known_headers(parser.reading.types) | chosen.keys()
    return read_table(source or parser.source, known, texts)


def read(parser: Parser) -> Iterator[Record]:
    table = open_table(parser)
    top = list(islice(table.rows, EXAMPLE_ROWS))
    examples = {name: cell for row in reversed(top) for name, cell in row.cells.items() if cell}
    prose = [name for name in table.header if _is_prose(name, top)]
    if table.header_line == NO_HEADER:
        _take_text_column(parser, table, prose)
    parser.look_at(table.header, [row.cells for row in top if not row.problem])
    layout = parser.layout(table.header, table.header_line, examples)
    _check_text_column(parser, table, layout, top, prose)
    ids = _IdsOfSheets(parser, table.sheet_column) if table.sheet_column else None
    for line, cells, problem, file in chain(top, table.rows):
        try:
            if problem:
                raise BadLine(problem)
            check_storable("".join(cells.values()))
            record = layout.record(file, line, cells)
            # Excel makes a formula of a text that starts with a dash, and saves only its error.
            if record.text[0] == "#" and record.text != "#N/A" and ERROR.fullmatch(record.text):
                raise BadLine(f"the spreadsheet error {record.text} stands in place of its text.")
        except BadLine as bad:
            parser.report.reject(file, line, str(bad))
        else:
            yield ids.distinct(record, cells) if ids and record.id else record


def _is_prose(column: str, rows: Sequence[TableRow]) -> bool:
    return 2 * sum(is_sentence(row.cells[column]) for row in rows) >= len(rows) > 0


def _take_text_column(parser: Parser, table: Table, prose: list[str]) -> None:
    """With no names to go by, the text is the only column that could be."""
    options, columns = parser.options, [it for it in table.header if it != table.sheet_column]
    if options.header_row is None:
        parser.report.warn(f"{parser.source.name} seems to have no header, so every line is a row.")
    chosen = set(map(header_key, options.columns))
    free = [name for name in prose or columns if header_key(name) not in chosen]
    if len(free) == 1 and "text" not in map_columns(columns, (), options.columns).values():
        parser.columns = {free[0]: "text", **options.columns}


def _check_text_column(
    parser: Parser, table: Table, layout: Layout, top: Sequence[TableRow], prose: list[str]
) -> None:
    """A stored text never changes, so a wrong guess here would be for good."""
    text = layout.column.get("text")
    if layout.goes_by_id:
        return
    if text is None:
        raise _which_text(parser, table, "no column is called “text”.", prose)
    if header_key(text) in map(header_key, parser.columns):
        return
    others = [name for name in prose if layout.fields[name] == KEEP]
    synonyms = [name for name in others if header_key(name) in PROPOSITION_FIELDS["text"]]
    if others and all(CODE.fullmatch(row.cells[text]) for row in top):
        raise _which_text(parser, table, f"{quoted(text)} holds numbers, not texts.", others)
    if synonyms and header_key(text) not in ("text", "proposition"):
        cause = f"{quoted(text)} and {quoted(synonyms[0])} could both be the text."
        raise _which_text(parser, table, cause, [text])


def _which_text(parser: Parser, table: Table, cause: str, likely: list[str]) -> Refusal:
    names = ", ".join(map(quoted, table.header[:12]))
    advice = f"{WHICH_TEXT}: {names}."
    if likely:
        advice += f" On the command line, that is --column {shlex.quote(f'{likely[0][:80]}=text')}."
    if table.header_line and not set(map(header_key, table.header)) & known_headers(()):
        advice += " If this line is not the header, choose another, or none."
    if len(sheets := parser.source.how_read.sheets) > len(parser.source.how_read.sheets_read):
        advice += f" Or choose another sheet: {', '.join(map(quoted, sheets[:12]))}."
    return parser.source.refusal(f"{cause} {advice}", table.header_line)


class _IdsOfSheets:
    """A sheet for each debate may number its rows from 1, but one for each annotator shares ids."""

    def __init__(self, parser: Parser, column: str) -> None:
        self.report, self.column = parser.report, column
        self._first: dict[str, tuple[str, int]] = {}

    def distinct(self, record: Record, cells: Mapping[str, str]) -> Record:
        sheet, words = cells[self.column], hash("".join(record.text.split()))
        first_sheet, first_words = self._first.setdefault(record.id, (sheet, words))
        if sheet == first_sheet or words == first_words:
            return record
        self.report.warn(IDS_REPEAT, location(record.file, record.line))
        return record._replace(id=f"{sheet}:{record.id}"[-limits.MAX_NAME_CHARACTERS :])
