"""From a path or a pipe to bytes that can be read more than once."""

import bz2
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

import pyarrow as pa

from rulegen.errors import Place, RulegenError
from rulegen.files import file_error

BLOCK = 2**20  # bytes; small enough for the processor's cache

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

    def blocks(self, n_joined: int = 1) -> Iterator[bytes]:
        """The content, decompressed. `n_joined` makes the blocks so many times as large."""
        with self.reading(), self._open() as stream:
            while block := stream.read(n_joined * BLOCK):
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
