"""The columns as the search sees them: small codes, in a standard order."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rulegen.induction.select.layout import MOST_CODES, Ints
from rulegen.tables.columns import Column, Dataset
from rulegen.trees.encoding import MOST_BINS, Encoding, encode

_BLOCK = MOST_CODES - 2  # values that a column can name, beside the codes for missing and for all others
_MOST_BLOCKS = 6
_FEWEST_ROWS = 4  # a rarer value of a many-valued category is never named
_FEWEST_BINS = 24
_ROWS_PER_BIN = 32
_MOST_PREFIX_BITS = 2**29  # 64 MB for one bit per row and code


@dataclass(frozen=True, eq=False)
class Inputs:
    """Row i of the encoding is row `order[i]` of the columns."""

    columns: tuple[Column, ...]
    has_rest: NDArray[np.bool_]  # whether a column's last code stands for all the values that it does not name
    encoding: Encoding
    order: Ints

    def only(self, chosen: Ints) -> "Inputs":
        columns = tuple(self.columns[at] for at in chosen)
        return Inputs(columns, self.has_rest[chosen], _only(self.encoding, chosen), self.order)


def encode_inputs(dataset: Dataset) -> Inputs:
    """Orders columns and rows by what they hold, so that neither their order nor a column's name changes the rules."""
    parts = [(part, part is not column) for column in dataset.features for part in _in_blocks(column, dataset.target)]
    n_rows, n_ordered = dataset.n_rows, sum(column.is_ordered for column in dataset.features)
    bins = min(n_rows // _ROWS_PER_BIN, _MOST_PREFIX_BITS // n_rows // max(1, n_ordered))
    encoding = encode([part for part, _ in parts], int(np.clip(bins, _FEWEST_BINS, MOST_BINS)), MOST_CODES)
    keys = scrambled((dataset.target.data + 0.0).astype(np.float64).view(np.uint64) + np.uint64(1))
    varying = np.flatnonzero(np.ptp(encoding.codes, axis=1)).tolist()
    chosen = sorted(varying, key=lambda at: (int(keys @ encoding.codes[at]), parts[at][0].name))
    for at in chosen:
        keys *= np.uint64(1_000_003)
        keys += encoding.codes[at]
    order = np.argsort(scrambled(keys), kind="stable")  # which also makes the first rows a fair sample
    encoding = _only(encoding, np.array(chosen, np.int64))
    return Inputs(
        columns=tuple(parts[at][0] for at in chosen),
        has_rest=np.array([parts[at][1] for at in chosen], bool),
        encoding=replace(encoding, codes=encoding.codes.take(order, axis=1)),
        order=order,
    )


def _only(encoding: Encoding, chosen: Ints) -> Encoding:
    scales = tuple(encoding.scales[at] for at in chosen)
    return Encoding(encoding.codes[chosen], encoding.n_codes[chosen], encoding.ordered[chosen], scales)


def scrambled(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The mixing step of SplitMix64. Zero stays zero."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ keys >> np.uint64(shift)) * np.uint64(factor)
    return keys ^ keys >> np.uint64(31)


def _in_blocks(column: Column, target: Column) -> list[Column]:
    """A category with very many values becomes a few columns, each of which names some of the commonest.

    That bounds both the time and the length of a set, however many values there are.
    """
    if len(column.levels) < MOST_CODES:
        return [column]
    known = column.data >= 0
    counts = np.bincount(column.data[known], minlength=len(column.levels))
    commonest = np.argsort(-counts, kind="stable")[: min(_MOST_BLOCKS * _BLOCK, max(1, (counts >= _FEWEST_ROWS).sum()))]
    # Values that behave alike share a block, where one set can name them all.
    sums = np.bincount(column.data[known], target.data[known], len(counts))
    commonest = commonest[np.argsort(-sums[commonest] / np.maximum(counts[commonest], 1), kind="stable")]
    blocks = []
    for named in map(np.sort, np.array_split(commonest, -(-len(commonest) // _BLOCK))):
        position = np.full(len(column.levels) + 1, len(named), np.int8)
        position[named], position[-1] = np.arange(len(named)), -1
        blocks.append(Column(column.input, position[column.data], (*(column.levels[at] for at in named), "")))
    return blocks
