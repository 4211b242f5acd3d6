"""The files of a zip or a folder that hold data."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from annotation.common.files import limits
from annotation.common.files.report import Report, Unread
from annotation.common.files.sources import Source
from annotation.corpus.readers import convokit

DATA_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv"}
# The richest first.
TEXT_SUFFIXES = (".vtt", ".srt", ".docx", ".txt")
CHECKSUMS = "SHA256SUMS"


@dataclass(frozen=True)
class Folder:
    name: str
    members: list[PurePosixPath]
    # A member of a zip is valid only until the next is opened.
    open: Callable[[PurePosixPath], Source]

    def data_members(self, report: Report) -> list[PurePosixPath]:
        members, names = self.members, {member.name for member in self.members}
        if utterances := next((name for name in convokit.FILES if name in names), ""):
            for member in members:
                if member.name != utterances and convokit.holds_more(member, self.open):
                    reason = "only a corpus's utterances and speakers are read"
                    report.unread[Unread("file", f"{self.name}/{member}", reason)] += 1
            return [member for member in members if member.name == utterances]
        if CHECKSUMS in names:  # a release, which holds the same rows in several formats
            members = [member for member in members if member.parent.name == "data"]
        # AIFdb puts each map's transcript beside it, so plain text is read only on its own.
        chosen = [member for member in members if member.suffix.lower() in DATA_SUFFIXES]
        chosen = chosen or _texts(members)
        # Our Hugging Face folder has each file's rows as Parquet too.
        copies = {member.with_suffix(".parquet") for member in chosen if member.suffix == ".jsonl"}
        for member in sorted(set(members) - set(chosen) - copies):
            if member.stem.upper() not in ("README", "LICENSE", "LABELING_CONFIG"):
                reason = "only the data files beside it are read"
                report.unread[Unread("file", f"{self.name}/{member}", reason)] += 1
        return chosen


def _texts(members: list[PurePosixPath]) -> list[PurePosixPath]:
    """Only one form of each, since transcribers write the same words in several."""
    forms = {
        member.with_suffix(""): member
        for suffix in reversed(TEXT_SUFFIXES)
        for member in members
        # Word keeps a “~$” file beside a document that is open.
        if member.suffix.lower() == suffix and not member.name.startswith("~$")
    }
    return sorted(forms.values())


@contextmanager
def open_folder(source: Source) -> Iterator[Folder]:
    if source.path.is_dir():
        paths = [path for path in source.path.rglob("*") if path.is_file()]
        if len(paths) > limits.MAX_ZIP_MEMBERS:
            raise source.refusal(f"it holds more than {limits.MAX_ZIP_MEMBERS:,} files.")
        yield Folder(
            source.name,
            _visible([path.relative_to(source.path).as_posix() for path in paths]),
            lambda member: Source.of(
                source.path / member, f"{source.name}/{member}", source.encoding
            ),
        )
        return
    source.check_size()
    with source.open_zip() as archive, tempfile.TemporaryDirectory() as scratch:
        files = {
            PurePosixPath(info.filename.replace("\\", "/")): info
            for info in archive.infolist()
            if not info.is_dir()
        }

        def extract(member: PurePosixPath) -> Source:
            # Under a name of our own: a member's name could lead anywhere.
            path = Path(scratch, "member")
            with archive.open(files[member]) as packed, path.open("wb") as file:
                shutil.copyfileobj(packed, file)
            return Source(path, f"{source.name}/{member}", source.encoding)

        yield Folder(source.name, _visible(list(map(str, files))), extract)


def _visible(names: list[str]) -> list[PurePosixPath]:
    members = sorted(map(PurePosixPath, names))
    return [m for m in members if not any(part.startswith((".", "__MACOSX")) for part in m.parts)]
