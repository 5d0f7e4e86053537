"""The bytes of a file or of standard input, decompressed."""

import codecs
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from streamer.errors import StreamerError

STANDARD_INPUT = "-"
HEAD_BYTES = 2**18

_REDDIT_WINDOW_BYTES = 2**31


class Input:
    """One file of a reading."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.format = "unknown"
        self.columns: dict[str, str] = {}
        """The role of each column that decided something."""
        self.damage: str | None = None
        """Why its compressed data ended early."""
        self._path = Path(name)
        if name != STANDARD_INPUT and (not self._path.exists() or self._path.is_dir()):
            raise StreamerError(
                f"{name} is a folder: name the files in it" if self._path.exists() else f"{name} does not exist"
            )
        self.size = self._path.stat().st_size if name != STANDARD_INPUT and self._path.is_file() else None
        """None for a pipe."""
        self._is_compressed = False

    @cached_property
    def sha256(self) -> str:
        """Of the bytes as they are stored. A pipe's is taken while it is read."""
        import hashlib

        with self._path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @contextmanager
    def open(self, advance: Callable[[int], None]) -> Iterator[io.BufferedReader]:
        """A stream whose `peek` shows its first HEAD_BYTES."""
        with ExitStack() as stack:
            file = sys.stdin.buffer if self.name == STANDARD_INPUT else stack.enter_context(self._path.open("rb"))
            stored = self._stored_chunks(file, advance)
            stream = _stream(stored)
            unpacked = _decompressor(stream)
            self._is_compressed = unpacked is not None
            yield stream if unpacked is None else _stream(self._unpacked_chunks(unpacked))
            for _ in stored:  # what follows any damage: a pipe cannot be opened again for its checksum
                pass

    def beside(self, name: str) -> bytes:
        """The content of another file in its folder, if there is one."""
        path = self._path.with_name(name)
        return path.read_bytes() if self.size is not None and path.is_file() else b""

    @contextmanager
    def seekable(self, stream: IO[bytes]) -> Iterator[IO[bytes]]:
        """Parquet files and workbooks are read from their end."""
        import shutil
        import tempfile

        is_plain = self.size is not None and not self._is_compressed
        with self._path.open("rb") if is_plain else tempfile.TemporaryFile(prefix="streamer-") as file:
            if not is_plain:
                shutil.copyfileobj(stream, file)
                file.seek(0)
            yield file

    def _stored_chunks(self, file: IO[bytes], advance: Callable[[int], None]) -> Iterator[bytes]:
        digest = None
        if self.size is None:
            import hashlib

            digest = hashlib.sha256()
        while chunk := file.read(HEAD_BYTES):
            if digest:
                digest.update(chunk)
            advance(len(chunk))
            yield chunk
        if digest:
            self.sha256 = digest.hexdigest()

    def _unpacked_chunks(self, unpacked: Any) -> Iterator[bytes]:
        try:
            while chunk := unpacked.read1(HEAD_BYTES):
                yield chunk
        except Exception as error:  # each library has errors of its own, and what came before them is sound
            self.damage = str(error)


class TableInput(Input):
    """A pandas, Polars or Arrow table."""

    def __init__(self, name: str, table: Any) -> None:
        super().__init__(STANDARD_INPUT)
        self.name = name
        self.table = table

    @cached_property
    def sha256(self) -> str:
        """Of its cells."""
        import hashlib

        from streamer.readers.tables.typed import frame_rows

        digest = hashlib.sha256()
        for _, cells, _ in frame_rows(self.table):
            digest.update("\x1f".join([*cells, "\n"]).encode(errors="surrogateescape"))
        return digest.hexdigest()


def is_table(source: object) -> bool:
    is_pandas = hasattr(source, "iloc") and hasattr(source, "columns")
    return is_pandas or (hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"))


def as_inputs(sources: Iterable[Any]) -> list[Input]:
    """A file that is named twice is read once."""
    given = list(sources)
    inputs: dict[str, Input] = {}
    for number, source in enumerate(given, 1):
        name = str(source) if not is_table(source) else "the table" if len(given) == 1 else f"table {number}"
        inputs[name] = TableInput(name, source) if is_table(source) else Input(name)
    return list(inputs.values())


def buffered(file: IO[bytes]) -> io.BufferedReader:
    """A file in a zip archive, as a stream like that of `Input.open`."""

    def chunks() -> Iterator[bytes]:
        try:
            yield from iter(lambda: file.read(HEAD_BYTES), b"")
        except Exception as error:  # each kind of compression has errors of its own
            raise StreamerError(f"the zip file is damaged ({error})") from None

    return _stream(chunks())


def as_utf8(stream: io.BufferedReader, encoding: str) -> io.BufferedReader:
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return stream
    return _stream(text.encode() for text in codecs.iterdecode(iter(lambda: stream.read(HEAD_BYTES), b""), encoding))


def _decompressor(stream: io.BufferedReader) -> object | None:
    magic = stream.peek()[:10]
    if magic.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.open(stream)
    if magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
        import bz2

        return bz2.open(stream)
    if magic.startswith(b"\xfd7zXZ"):
        import lzma

        return lzma.open(stream)
    if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        return _Zstandard(stream)
    return None


class _Zstandard:
    """The library's own stream reader ends without a word where a file is cut off."""

    _STEP_BYTES = 2**13  # small, as a step's output is held whole

    def __init__(self, stream: io.BufferedReader) -> None:
        from zstandard import ZstdDecompressor

        self._stream = stream
        self._new_frame = ZstdDecompressor(max_window_size=_REDDIT_WINDOW_BYTES).decompressobj
        self._frame = self._new_frame()

    def read1(self, _size: int) -> bytes:
        while packed := (self._frame.unused_data if self._frame.eof else b"") or self._stream.read(self._STEP_BYTES):
            if self._frame.eof:
                self._frame = self._new_frame()
            if chunk := self._frame.decompress(packed):
                return chunk
        if not self._frame.eof:
            raise EOFError("the file ends in the middle of a frame")
        return b""


class _Chunks(io.RawIOBase):
    """Fills every read to the full, so that what `peek` shows does not depend on how the bytes arrived."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and (rest := self._rest or memoryview(next(self._chunks, b""))):
            size = min(len(rest), len(buffer) - filled)
            buffer[filled : filled + size], self._rest = rest[:size], rest[size:]
            filled += size
        return filled


def _stream(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), HEAD_BYTES)
