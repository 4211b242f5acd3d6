"""Reading files and tournaments into the rows that a plan weighs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.common.errors import Refusal
from annotation.common.files.report import Rejection, Report
from annotation.common.files.sources import Source
from annotation.jobs.attempt import Attempt
from annotation.projects.models import Project
from skill.debates.actions.storing import refusing_bad_debates
from skill.debates.models import Debate
from skill.formats.cells import Cells
from skill.formats.debate_xml import is_debate_xml
from skill.formats.files import MAX_DEBATES, digest_of
from skill.formats.records import DebateRecord, clean_name
from skill.formats.tabroom.entries import Entries
from skill.formats.tabroom.folders import Folder, gathered
from skill.formats.tabroom.rounds import open_table, read_round
from skill.importing.actions.options import DebateOptions

READING_SHARE = 0.9


class ReadRow(NamedTuple):
    file: str
    line: int
    # The file's id for it, or one made from its cells.
    id: str
    cells: Cells
    # Only if it may be the row of a debate with a `Debate.digest`.
    digest: str = ""


@dataclass
class ReadFile:
    """A file, or all the files of a tournament."""

    name: str
    rows: list[ReadRow] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    is_tournament: bool = False
    # Of a folder, even one that has no list.
    entries: Entries | None = None


def read_sources(
    project: Project | None,
    sources: Sequence[Source],
    options: DebateOptions,
    report: Report,
    attempt: Attempt | None,
    keep_text: Callable[[DebateRecord, str], None] = lambda record, digest: None,
) -> list[ReadFile]:
    corrected = Debate.objects.filter(project=project or 0).exclude(digest="")
    with_digest = set(corrected.values_list("external_id", flat=True))
    files: list[ReadFile] = []
    sources = [options.applied(source, report) for source in sources]
    with gathered(sources, report, bool(options.tournament)) as found:
        if options.tournament and sum(isinstance(each, Folder) for each in found) > 1:
            raise Refusal("These files are several tournaments, so they cannot have one name.")

        def advance(share: float) -> None:
            if attempt:
                attempt.report(READING_SHARE * (len(files) + share) / len(found), "Reading")

        for each in found:
            rejected = len(report.rejected)
            if isinstance(each, Folder):
                file = _tournament(each, options, report)
                advance(1)
            else:
                reader, file = options.reader(each, report), ReadFile(each.name)
                for name, line, record, cells in reader:
                    digest = digest_of(record) if record.id in with_digest else ""
                    file.rows.append(ReadRow(name, line, record.id, cells, digest))
                    if "text" in cells:
                        keep_text(record, cells["text"])
                    advance(reader.share_read)
                file.is_tournament = is_debate_xml(each)
            file.rejected = report.rejected[rejected:]
            files.append(file)
    return files


def _tournament(folder: Folder, options: DebateOptions, report: Report) -> ReadFile:
    with refusing_bad_debates():
        name = clean_name(options.tournament or folder.name, "the tournament’s name")
    entries = Entries()
    file = ReadFile(name, is_tournament=True, entries=entries)
    for source in folder.entries:
        entries.read(open_table(source), report)
    for round_name, source in folder.rounds.items():
        for where, line, cells in read_round(source, round_name, name, options.order_of_dates):
            file.rows.append(ReadRow(where, line, "", cells))
            if len(file.rows) > MAX_DEBATES:
                raise source.refusal(f"its tournament has more than {MAX_DEBATES:,} debates.")
    return file
