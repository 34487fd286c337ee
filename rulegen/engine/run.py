"""First-match evaluation of a rule list on whole columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.block import Block, Lookups
from rulegen.language.expressions import Expr, conjuncts
from rulegen.language.program import Program, value_type
from rulegen.language.ruleset import RuleSet
from rulegen.tables.columns import Table
from rulegen.threads import parallel_map

# Few enough rows for a block's masks to stay in the processor's cache, and enough to drown the cost of a numpy call.
_BLOCK_ROWS = 2**17


def decide(program: Program, table: Table) -> NDArray[np.int32]:
    """For each row, the position in `rules.deciders` of the rule or default that decides it."""
    positions = np.empty(table.n_rows, np.int32)
    lookups: Lookups = {}
    tests = [conjuncts(condition) for condition in program.conditions]

    def fill(start: int) -> None:
        rows = slice(start, start + _BLOCK_ROWS)
        positions[rows] = _first_match(tests, Block(program, table.take(rows), lookups))

    parallel_map(fill, range(0, table.n_rows, _BLOCK_ROWS))
    return positions


def holds(program: Program, lowered: Expr, table: Table) -> NDArray[np.bool_]:
    """Where a fact is true, and so neither false nor unknown."""
    return Block(program, table, {}).is_(True, lowered)


def values(program: Program, lowered: Expr, table: Table) -> NDArray[np.float64]:
    """A number, a date in days, or a fact as 1 and 0. Missing and unknown are NaN."""
    block = Block(program, table, {})
    if program.kind(lowered) == "boolean":
        return np.where(block.is_(True, lowered), 1.0, np.where(block.is_(False, lowered), 0.0, np.nan))
    return block.number(lowered)


def outcomes(rules: RuleSet) -> NDArray[Any]:
    """What each of `rules.deciders` concludes, in the type of the classes."""
    kind = float if rules.is_regression else value_type(Program(rules).target)
    return np.array([decider.outcome for decider in rules.deciders], object if kind is str else kind)


def _first_match(tests: list[tuple[Expr, ...]], block: Block) -> NDArray[np.unsignedinteger[Any]]:
    """Works on bitsets, eight rows to a byte, so that a test shared by many rules is computed once and stays small."""
    n_rows = block.table.n_rows
    undecided = np.packbits(np.ones(n_rows, bool))
    # Plane k holds bit k of each row's position, which avoids touching every row for every rule.
    planes = np.zeros((max(1, len(tests).bit_length()), len(undecided)), np.uint8)
    for position, parts in enumerate([*tests, ()]):
        fired = undecided.copy()
        for part in parts:
            fired &= block.bits(part)
        undecided ^= fired
        for bit, plane in enumerate(planes):
            if position >> bit & 1:
                plane |= fired
        if not undecided.any():
            break
    positions = np.zeros(n_rows, np.min_scalar_type(len(tests)))
    for plane in planes[::-1]:
        positions += positions
        positions |= np.unpackbits(plane, count=n_rows)
    return positions
