"""Turning bytes into text, and writing files so that a failure leaves the old one whole."""

import codecs
import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rulegen.errors import Place, RulegenError

FilePath = str | os.PathLike[str]

_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def file_error(verb: str, path: FilePath, error: OSError) -> RulegenError:
    return RulegenError(f"cannot {verb} {os.fspath(path)}: {(error.strerror or str(error)).lower()}")


def read_text(path: FilePath, limit: int) -> str:
    """A UTF-8 file of at most `limit` bytes, without its byte order mark. Windows may have made it UTF-16."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise file_error("read", path, error) from None
    if len(raw) > limit:
        raise RulegenError(f"the file is larger than the limit of {limit // 2**20} MB", Place(os.fspath(path)))
    try:
        return raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(os.fspath(path), raw.count(b"\n", 0, error.start) + 1)
        raise RulegenError("the file is not UTF-8 text", place, "save it with the encoding UTF-8") from None


def check_writable(path: FilePath) -> None:
    """Tells before any long work that its result could not be saved. A write-protected file is never replaced."""
    given, folder = Path(path), Path(os.path.realpath(path)).parent
    if given.is_dir():
        cause = errno.EISDIR
    elif not folder.is_dir():
        cause = errno.ENOENT
    elif not os.access(given if given.exists() else folder, os.W_OK):
        cause = errno.EACCES
    else:
        return
    raise file_error("write", path, OSError(cause, os.strerror(cause)))


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is completely written."""
    try:
        # A pipe or a device cannot be swapped, nor can a file that the shell has opened, as with `>> log`.
        if (Path(path).exists() and not Path(path).is_file()) or os.fspath(path).startswith(_DESCRIPTORS):
            with Path(path).open("ab") as stream:
                yield stream
            return
        check_writable(path)
        final = Path(os.path.realpath(path))  # write through a link, not over it
        draft = final.with_name(f".rulegen-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                if final.exists():
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise file_error("write", path, error) from None


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
