"""Sets of rows, 64 to an integer."""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from rulegen.compiled import step

Bits = NDArray[np.int64]


@intrinsic  # type: ignore[untyped-decorator]
def _ctpop(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


count_ones: Any = _ctpop


def pack(mask: NDArray[np.bool_]) -> Bits:
    """Bitsets along the last axis."""
    packed = np.zeros((*mask.shape[:-1], -(-mask.shape[-1] // 64) * 8), np.uint8)
    packed[..., : -(-mask.shape[-1] // 8)] = np.packbits(mask, axis=-1, bitorder="little")
    return packed.view("<i8")


def unpack(bits: Bits, n_rows: int) -> NDArray[np.bool_]:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=n_rows, bitorder="little").view(np.bool_)


@step
def lowest_bit(word: int) -> int:
    return int(count_ones(~word & (word - 1)))


@step
def list_rows(inside: Bits, outside: Bits, rows: NDArray[np.uint32]) -> int:
    """Lists the rows that are in the first set and not in the second, and returns how many there are."""
    count = 0
    for at in range(len(inside)):
        word = inside[at] & ~outside[at]
        while word:
            rows[np.uint64(count)] = 64 * at + lowest_bit(word)
            word &= word - 1
            count += 1
    return count
