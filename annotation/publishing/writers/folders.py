"""Formats that are a folder of files."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

# Each file is read to its end before the next is asked for.
Files = Iterator[tuple[str, Iterable[str | bytes]]]


def encoded(pieces: Iterable[str | bytes]) -> Iterator[bytes]:
    """Text as UTF-8, in chunks that are worth a write."""
    pending = bytearray()
    for piece in pieces:
        pending += piece.encode() if isinstance(piece, str) else piece
        if len(pending) > 2**17:
            yield bytes(pending)
            pending.clear()
    if pending:
        yield bytes(pending)


class _Pipe(io.RawIOBase):
    """Being unable to seek makes zipfile write strictly in order."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.chunks.append(bytes(data))
        return len(data)

    def drain(self) -> list[bytes]:
        chunks, self.chunks = self.chunks, []
        return chunks


def zipped(files: Files) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, pieces in files:
            with archive.open(name, "w", force_zip64=True) as member:
                for chunk in encoded(pieces):
                    member.write(chunk)
                    yield from pipe.drain()
            archive.getinfo(name).external_attr = 0o644 << 16
    yield from pipe.drain()


def write_folder(files: Files, folder: Path) -> None:
    for name, pieces in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            file.writelines(encoded(pieces))
