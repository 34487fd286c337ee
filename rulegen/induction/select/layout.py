"""The arrays that the search's kernels share.

A condition is one integer: its column above bit 55, and in bit 0 whether it admits missing values. On a category,
bit c says whether it admits code c. On a number or date, bit 1 chooses `code > cut` over `code <= cut`, and the cut
stands above that.

A rule is a row of integers: its outcome, its number of conditions, and then the conditions.
A set of rows is a bitset, 64 rows to an integer. Worths are integers too, so that ties are exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.induction.bitsets import Bits

Ints = NDArray[np.int64]

COLUMN_SHIFT = 55
TEST_BITS = (1 << COLUMN_SHIFT) - 1
MISSING_BIT, ABOVE_BIT, CUT_SHIFT = 1, 2, 2
MOST_CODES = COLUMN_SHIFT  # of a category, the missing code included

OUTCOME, LENGTH, FIRST = range(3)
LONGEST = 16  # conditions in a rule
RULE_WIDTH = FIRST + LONGEST

NEVER = -(2**62)  # the gain of a move that cannot be made

COLUMN = np.dtype(
    [
        ("offset", np.int64),  # where its codes start among the cells of all columns
        ("n_codes", np.int64),
        ("n_named", np.int64),  # a category's codes from 1 to this have a name; one more may stand for all others
        ("ordered", np.bool_),
    ],
    align=True,
)


class Space(NamedTuple):
    """The rows that rules are judged on."""

    columns: NDArray[np.void]  # of COLUMN
    cells: NDArray[np.uint16]  # for each row and column: the column's offset plus the row's code
    prefixes: Bits  # for each cell: the rows whose code is at most its code, missing (0) included
    everything: Bits  # all rows
    worth: NDArray[np.int32]  # for each outcome and row: what giving the row that outcome is worth


class Price(NamedTuple):
    """What a rule is charged, in units of worth."""

    condition: int
    value: int  # for each value of a set after the first
    longest: int  # the most tests in a rule


class Verdicts(NamedTuple):
    """How a rule list decides each row."""

    owner: NDArray[np.int32]  # the position of the deciding rule
    worth: NDArray[np.int32]  # of that rule's outcome
    given: Bits  # for each outcome, the rows that get it


class Scratch(NamedTuple):
    """Working room for one rule. Slot 0 is for the rows that it covers, slot i + 1 for those if test i is dropped."""

    passes: Bits  # for each condition, the rows that pass it
    covered: Bits
    near: Bits  # the rows that fail at most one condition
    totals: Ints  # for each slot
    histograms: Ints  # for each slot and cell
    rows: NDArray[np.uint32]


def scratch_for(space: Space) -> Scratch:
    n_cells, n_words = space.prefixes.shape
    return Scratch(
        passes=np.empty((LONGEST, n_words), np.int64),
        covered=np.empty(n_words, np.int64),
        near=np.empty(n_words, np.int64),
        totals=np.empty(LONGEST + 1, np.int64),
        histograms=np.empty((LONGEST + 1, n_cells), np.int64),
        rows=np.empty(len(space.cells), np.uint32),
    )
