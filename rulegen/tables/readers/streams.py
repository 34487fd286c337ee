"""From a path or a pipe to bytes that can be read twice, and from those to blocks of UTF-8 text."""

import bz2
import codecs
import functools
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from rulegen.errors import Place, RulegenError
from rulegen.files import file_error
from rulegen.tables.limits import LONGEST_ROW

BLOCK = 2**20  # bytes; small enough for the processor's cache

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_SAMPLE = 2**15
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, pa.ArrowException)
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, "zstd"),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


class File:
    """A file, or a temporary copy of what came through a pipe."""

    def __init__(self, source: Any) -> None:
        if hasattr(source, "read") or source == "-":
            self.name = "<stdin>" if source == "-" else str(getattr(source, "name", "<file>"))
            with self.reading():
                self._copy = _copy_of_stdin(sys.stdin) if source == "-" else _Copy(source)
            self.path = self._copy.path
            return
        self.name = os.fspath(source)
        self.path = Path(source).expanduser() if self.name.startswith("~/") else Path(source)
        with self.reading():
            if self.path.is_char_device():
                raise self.error("this is a device, not a file", "give - to read standard input")
            if self.path.is_fifo():
                with self.path.open("rb") as pipe:
                    self._copy = _Copy(pipe)
                self.path = self._copy.path

    def error(self, message: str, help: str | None = None, line: int = 0) -> RulegenError:
        return RulegenError(message, Place(self.name, line), help)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns the failures of the system and of the libraries below into ours."""
        try:
            yield
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno:
                raise file_error("read", self.name, error) from None
            raise self.error(f"the file seems damaged or incomplete: {str(error).strip()}") from None

    @property
    def is_folder(self) -> bool:
        with self.reading():
            return self.path.is_dir()

    @cached_property
    def signature(self) -> bytes:
        with self.reading(), self.path.open("rb") as file:
            return file.read(16)

    @cached_property
    def members(self) -> list[zipfile.ZipInfo]:
        """The files in a zip archive."""
        if not self.signature.startswith(b"PK\x03\x04"):
            return []
        with self.reading(), zipfile.ZipFile(self.path) as archive:
            return [item for item in archive.infolist() if not item.is_dir() and "__MACOSX/" not in item.filename]

    def blocks(self) -> Iterator[bytes]:
        """The content, decompressed."""
        with self.reading(), self._open() as stream:
            while block := stream.read(BLOCK):
                yield block

    def _open(self) -> Any:
        if self.members:
            if len(self.members) > 1 or self.members[0].flag_bits & 1:
                raise self.error("a zip archive must hold one table, with no password", "unpack it first")
            with zipfile.ZipFile(self.path) as archive:
                return archive.open(self.members[0])
        for signature, decompress in _DECOMPRESSORS.items():
            if self.signature.startswith(signature):
                return decompress(self.path)
        return self.path.open("rb")


class _Copy:
    """What a stream held, in a private folder that lasts as long as this object."""

    def __init__(self, stream: IO[Any]) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="rulegen-"), "table")
        weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)
        with self.path.open("wb") as file:
            while block := stream.read(BLOCK):
                file.write(block.encode(errors="surrogateescape") if isinstance(block, str) else block)


@functools.lru_cache(maxsize=1)  # one command may read its table more than once
def _copy_of_stdin(stdin: Any) -> _Copy:
    return _Copy(getattr(stdin, "buffer", stdin or io.BytesIO()))


class Text:
    """A text file as blocks of whole lines, in UTF-8 and with each line ending in a line feed."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self._encoding = encoding
        self._is_guessed = encoding is None

    @property
    def notes(self) -> list[str]:
        is_plain = not self._is_guessed or self._encoding in (None, "utf_8", "utf_16")
        return [] if is_plain else [f"read the text as {self._encoding}; if letters look wrong, pass `--encoding`"]

    @cached_property
    def head(self) -> str:
        return next(self.blocks(), b"").decode()

    def blocks(self) -> Iterator[bytes]:
        rest = b""
        for count, block in enumerate(self._decoded()):
            block = block.removeprefix(codecs.BOM_UTF8) if count == 0 else rest + block
            # A carriage return at the very end may be half of a Windows line end.
            end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            block, rest = block[:end], block[end:]
            if len(rest) > LONGEST_ROW:
                raise self.file.error(f"a line is longer than the limit of {LONGEST_ROW // 2**20} MB")
            if block:
                yield _with_line_feeds(block)
        if rest := rest.removesuffix(b"\x1a"):  # how DOS programs end a file
            yield _with_line_feeds(rest + b"\n")

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """Each block as lines, after the number of its first."""
        number = 1
        for block in self.blocks():
            yield number, (lines := block.decode().split("\n")[:-1])
            number += len(lines)

    def _decoded(self) -> Iterator[bytes]:
        decoder = None
        for count, block in enumerate(self.file.blocks()):
            if decoder is None and self._is_guessed and block.isascii():
                yield block  # the same in every candidate, so it is no evidence
                continue
            self._encoding = self._encoding or self._guess(block)
            decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
            yield self._decode(decoder, block, count)
        if decoder:
            yield self._decode(decoder, b"", count)

    def _decode(self, decoder: codecs.IncrementalDecoder, block: bytes, count: int) -> bytes:
        try:
            return decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            earlier = sum(b.count(b"\n") for _, b in zip(range(count), self.file.blocks(), strict=False))
            line = 1 + earlier + block.count(b"\n", 0, getattr(error, "start", 0))
            message = f"the text is not {codecs.lookup(self._encoding or '').name}"
            raise self.file.error(message, "name its encoding with `--encoding`", line) from None

    def _guess(self, block: bytes) -> str:
        from charset_normalizer import from_bytes

        # Cells are no prose, so no reading is too odd to be listed; and text that is valid UTF-8 is UTF-8.
        matches = from_bytes(_sample(block), cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
        fitting = [name for match in matches for name in match.could_be_from_charset]
        if not fitting:
            raise self.file.error("this is not a table, or its encoding is unusual", "name it with `--encoding`")
        return "utf_8" if "utf_8" in fitting else fitting[0]


def _sample(block: bytes) -> bytes:
    """The first lines that go beyond ASCII, without a character that is cut in two."""
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return block[:4]
    lines = [line for line in block.splitlines(keepends=True) if not line.isascii()]
    sample = b"".join(lines)
    if len(block) < BLOCK and len(sample) <= _SAMPLE:
        return sample
    end = max(sample.rfind(mark, 0, _SAMPLE) for mark in b"\n\r,\t ")
    return sample[:end] if end > 0 else sample


def _with_line_feeds(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    data = np.frombuffer(block, np.uint8)
    if (data.take(np.flatnonzero(data == ord("\r")) + 1, mode="clip") == ord("\n")).all():
        return block.replace(b"\r", b"")  # many times as quick as the search for two bytes
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
