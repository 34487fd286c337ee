"""The rows that fail each condition of a tree's paths, as bitsets."""

import datetime
import functools
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from rulegen.engine.block import Block
from rulegen.induction.assemble import bare_rules
from rulegen.induction.bitsets import Bits, pack
from rulegen.language import expressions as ex
from rulegen.language.contract import to_days
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Bins, Codes, encode

_REMEMBERED = 512  # bitsets


class Failing(NamedTuple):
    """A bitset of rows for each condition, and then one of all rows. The other two have a bit for each of its words."""

    rows: Bits
    some: Bits  # the words with a row that fails
    every: Bits  # the words whose rows all fail


class Tester:
    """Nearly every threshold of a tree is new. Comparing small codes with it is many times quicker than the engine."""

    def __init__(self, dataset: Dataset) -> None:
        program = Program(bare_rules((column.input for column in dataset.features), dataset.target.input))
        self._block = Block(program, dataset.table, {})
        self._everything = pack(np.ones(dataset.n_rows, bool))
        self._coded = functools.cache(self._encode)
        self._passing = functools.lru_cache(_REMEMBERED)(self._run)

    def failing(self, conditions: Sequence[Expr]) -> Failing:
        rows = np.empty((len(conditions) + 1, len(self._everything)), np.int64)
        rows[-1] = self._everything
        for bits, condition in zip(rows, conditions, strict=False):
            np.bitwise_xor(self._passing(condition), self._everything, out=bits)
        return Failing(rows, pack(rows != 0), pack(rows == -1))

    def _run(self, condition: Expr) -> Bits:
        match condition:
            case ex.Or((known, missing)):
                return self._passing(known) | self._passing(missing)
            case ex.Compare(subject, "<=", bound):
                is_known, is_above = ex.IsMissing(subject, negated=True), ex.Compare(subject, ">", bound)
                return self._passing(is_known) ^ self._passing(is_above)
            case ex.Compare(ex.Name(name), ">", ex.Literal(value)):
                codes, bins = self._coded(name)
                number = to_days(value) if isinstance(value, datetime.date) else float(value)
                return pack(codes > int(bins.lows.searchsorted(number, "right")))
        return pack(self._block.is_(True, self._block.program.lower(condition)))

    def _encode(self, name: str) -> tuple[Codes, Bins]:
        encoding = encode([self._block.table.columns[name]], None)
        return encoding.codes[0], cast(Bins, encoding.scales[0])
