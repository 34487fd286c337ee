"""Computes lowered expressions on a block of rows, with SQL's three truth values."""

import datetime
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.language import expressions as ex
from rulegen.language.contract import key, to_days
from rulegen.language.expressions import Constant, Expr, Value
from rulegen.language.program import Program
from rulegen.tables.columns import Column, Table

Mask = NDArray[np.bool_]
Lookups = dict[str, dict[Value, int]]  # for each category, the code of each key; shared by the blocks of one table

_RELATIONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "=": np.equal}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}

# Up to this many values, comparing with each is quicker than looking every row up.
_FEW_VALUES = 12
_MOST_CACHED_TESTS = 4096


class Block:
    def __init__(self, program: Program, table: Table, lookups: Lookups) -> None:
        self.program = program
        self.table = table
        self._lookups = lookups
        self._bits: dict[Expr, NDArray[np.uint8]] = {}
        self._numbers: dict[str, NDArray[np.float64]] = {}
        self._facts: dict[tuple[str, bool], Mask] = {}

    def bits(self, fact: Expr) -> NDArray[np.uint8]:
        """Where a fact is true, packed."""
        found = self._bits.get(fact)
        if found is None:
            if len(self._bits) == _MOST_CACHED_TESTS:
                self._bits.clear()
            found = self._bits[fact] = np.packbits(self.is_(True, fact))
        return found

    def is_(self, truth: bool, fact: Expr) -> Mask:
        """Where a fact is true, or where it is false. Where it is unknown, it is neither."""
        match fact:
            case ex.Compare(left, relation, right):
                return self._compare(left, relation if truth else ex.OPPOSITE[relation], right)
            case ex.Member(subject, values, negated):
                inside = self._member(subject, values)
                return inside if truth != negated else ~(inside | self._missing(subject))
            case ex.IsMissing(subject, negated):
                return self._missing(subject) if truth != negated else ~self._missing(subject)
            case ex.Not(operand):
                return self.is_(not truth, operand)
            case ex.And(parts) | ex.Or(parts):
                join = np.logical_and if isinstance(fact, ex.And) == truth else np.logical_or
                mask = self.is_(truth, parts[0])
                for part in parts[1:]:
                    mask = join(mask, self.is_(truth, part))
                return mask
            case ex.Name(name) if name in self.program.lets:
                if (name, truth) not in self._facts:
                    self._facts[name, truth] = self.is_(truth, self.program.lets[name])
                return self._facts[name, truth]
            case ex.Name():
                return self._member(fact, (truth,))
        return np.full(self.table.n_rows, cast(ex.Literal, fact).value == truth)

    def number(self, expr: Expr) -> NDArray[np.float64]:
        match expr:
            case ex.Name(name) if name in self.program.lets:
                if name not in self._numbers:
                    self._numbers[name] = self.number(self.program.lets[name])
                return self._numbers[name]
            case ex.Name(name):
                return self.table.columns[name].data
            case ex.Negate(operand):
                return -self.number(operand)
            case ex.Arithmetic(left, operator, right):
                with np.errstate(all="ignore"):
                    result: NDArray[np.float64] = _OPERATORS[operator](self.number(left), self.number(right))
                result[np.isinf(result)] = np.nan
                return result
        return np.broadcast_to(np.float64(_as_number(cast(ex.Literal, expr).value)), self.table.n_rows)

    def _compare(self, left: Expr, relation: ex.Relation, right: Expr) -> Mask:
        a, b = self.number(left), self.number(right)
        # NaN fails every comparison but `!=`.
        return cast(Mask, (a < b) | (a > b) if relation == "!=" else _RELATIONS[relation](a, b))

    def _member(self, subject: Expr, values: tuple[Constant, ...]) -> Mask:
        column = self._coded(subject)
        if column is None:
            return np.isin(self.number(subject), [_as_number(value) for value in values])
        if column.name not in self._lookups:
            exact = self.program.inputs[column.name].exact
            self._lookups[column.name] = {key(level, exact): code for code, level in enumerate(column.levels)}
        lookup = self._lookups[column.name]
        codes = [lookup[value] for value in cast(tuple[Value, ...], values) if value in lookup]
        if len(codes) > _FEW_VALUES:
            chosen = np.zeros(len(column.levels) + 1, bool)  # the last place answers for -1
            chosen[codes] = True
            return chosen.take(column.data)
        mask = np.zeros(self.table.n_rows, bool)
        for code in codes:
            mask |= column.data == code
        return mask

    def _missing(self, subject: Expr) -> Mask:
        if (column := self._coded(subject)) is not None:
            return column.missing()
        if self.program.kind(subject) == "boolean":
            return ~(self.is_(True, subject) | self.is_(False, subject))
        return np.isnan(self.number(subject))

    def _coded(self, subject: Expr) -> Column | None:
        """The column, if the subject is a category or boolean input."""
        if not isinstance(subject, ex.Name) or subject.name in self.program.lets:
            return None
        column = self.table.columns[subject.name]
        return None if column.is_ordered else column


def _as_number(value: Any) -> float:
    return float(to_days(value) if isinstance(value, datetime.date) else value)
