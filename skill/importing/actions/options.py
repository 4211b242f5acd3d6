"""What the user says about files of debates."""

from dataclasses import dataclass, replace

from annotation.common.files.dates import DateOrder
from annotation.common.files.report import Report
from annotation.common.files.sources import Source, TableOptions
from skill.formats.files import DebateFile


@dataclass(frozen=True)
class DebateOptions:
    as_new: bool = False
    # The number or the file name of an import.
    as_version_of: str = ""
    # Where a row and its debate differ and the import is in doubt, the file is right.
    replace: bool = False
    # A row that is still in doubt is another debate.
    add_doubtful: bool = False
    date_order: str = ""
    sheet: str = ""
    header_row: int | None = None
    separator: str = ""
    encoding: str = ""
    # In place of a folder's name, or for files that have no folder.
    tournament: str = ""

    @property
    def order_of_dates(self) -> DateOrder | None:
        return DateOrder(self.date_order) if self.date_order else None

    def applied(self, source: Source, report: Report) -> Source:
        table = TableOptions(self.sheet, self.header_row, self.separator)
        return replace(
            source, encoding=self.encoding or source.encoding, table=table, report=report
        )

    def reader(self, source: Source, report: Report) -> DebateFile:
        return DebateFile(self.applied(source, report), self.order_of_dates, report)
