"""CSV that a spreadsheet opens without running any of it, and that reads back unchanged."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

CHUNK_CHARACTERS = 65_536
# Leading apostrophes are part of the pattern so that escaping can always be undone.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def escape_cell(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def csv_chunks(
    header: Sequence[str], rows: Iterable[Sequence[object]], for_excel: bool = True
) -> Iterator[str]:
    """The file in pieces, to be stored as UTF-8. Numbers stay numbers, and None is empty."""
    buffer = io.StringIO()
    # Without a byte-order mark, Excel reads UTF-8 as the local code page.
    buffer.write("\ufeff" if for_excel else "")
    writer = csv.writer(buffer)
    writer.writerow(map(escape_cell, header))
    looks_like_formula = FORMULA.match
    for row in rows:
        writer.writerow(
            [f"'{c}" if c and isinstance(c, str) and looks_like_formula(c) else c for c in row]
        )
        if buffer.tell() > CHUNK_CHARACTERS:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()
