"""From bytes to blocks of whole lines in UTF-8."""

import codecs
import itertools
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rulegen.tables.limits import LONGEST_ROW
from rulegen.tables.readers.files import BLOCK, File

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]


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

    def blocks(self, n_joined: int = 1) -> Iterator[bytes]:
        rest = b""
        for count, block in enumerate(self._decoded(n_joined)):
            block = block if count else block.removeprefix(codecs.BOM_UTF8)
            # A carriage return near the end may be the start of a Windows line end.
            end = block.rfind(b"\n") + 1 or block.rstrip(b"\r").rfind(b"\r") + 1
            if end:
                yield _with_line_feeds(rest + memoryview(block)[:end])
                rest = b""
            rest += block[end:]
            if len(rest) > LONGEST_ROW:
                raise self.file.error(f"a line is longer than the limit of {LONGEST_ROW // 2**20} MB")
        if rest := rest.removesuffix(b"\x1a"):  # how DOS programs end a file
            yield _with_line_feeds(rest + b"\n")

    def numbered_blocks(self) -> Iterator[tuple[range, bytes]]:
        """Each block after the numbers of its lines."""
        first = 1
        for block in self.blocks():
            yield (lines := range(first, first + block.count(b"\n"))), block
            first = lines.stop

    def _decoded(self, n_joined: int) -> Iterator[bytes]:
        decoder = None
        for count, block in enumerate(itertools.chain(self.file.blocks(n_joined), [b""])):
            if decoder is None and self._is_guessed and block.isascii():
                yield block  # it is the same in each of the encodings
                continue
            self._encoding = self._encoding or self._detected(block)
            decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
            try:
                yield decoder.decode(block, final=not block).encode()
            except UnicodeError as error:
                earlier = sum(part.count(b"\n") for part in itertools.islice(self.file.blocks(n_joined), count))
                message = f"the text is not {codecs.lookup(self._encoding).name}"
                line = 1 + earlier + block.count(b"\n", 0, getattr(error, "start", 0))
                raise self.file.error(message, "name its encoding with `--encoding`", line) from None

    def _detected(self, block: bytes) -> str:
        from charset_normalizer import from_bytes

        # Cells are no prose, so the library is told to rule out no encoding for giving odd text.
        matches = from_bytes(_whole_letters(block), cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
        fitting = [name for match in matches for name in match.could_be_from_charset]
        if not fitting:
            raise self.file.error("this is not a table, or its encoding is unusual", "name it with `--encoding`")
        return "utf_8" if "utf_8" in fitting else fitting[0]  # its own first choice for a UTF-8 "€12" is cp1252


def _whole_letters(block: bytes) -> bytes:
    """A full block may end within a letter. An even length and a last byte below 128 avoid that."""
    ends = (end for end in range(len(block), 0, -2) if block[end - 1] < 128)
    return block if len(block) % BLOCK else block[: next(ends, None)]


def _with_line_feeds(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    data = np.frombuffer(block, np.uint8)
    if (data.take(np.flatnonzero(data == ord("\r")) + 1, mode="clip") == ord("\n")).all():
        return block.replace(b"\r", b"")  # many times as quick as the search for two bytes
    return block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
