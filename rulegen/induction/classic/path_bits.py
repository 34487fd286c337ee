"""A tree's paths as bitsets of rows. Each distinct test is run once, however many paths share it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rulegen.compiled import kernel
from rulegen.engine.block import Block
from rulegen.induction.bitsets import count_ones, pack
from rulegen.induction.classic.judge import Ints
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.language.ruleset import Default, RuleSet
from rulegen.tables.columns import Dataset
from rulegen.trees.tree import Path

_BATCH_BITS = 2**29  # paths times rows; a tree has about two distinct tests for each path


class Batch(NamedTuple):
    """Path `first + i` has the tests `tests[starts[i] : starts[i + 1]]`, which are positions in `passing`."""

    first: int
    starts: Ints
    tests: Ints
    passing: Ints
    names: Ints  # a number for each of `passing` that is the same in every batch


def batches(dataset: Dataset, paths: Sequence[Path]) -> Iterator[Batch]:
    inputs = tuple(column.input for column in dataset.features)
    program = Program(RuleSet(inputs, dataset.target.input, (), Default(0)))
    block, size = Block(program, dataset.table, {}), max(1, _BATCH_BITS // dataset.n_rows)
    name_of: dict[Expr, int] = {}
    for first in range(0, len(paths), size):
        own = [path.conditions for path in paths[first : first + size]]
        # Paths share the objects of their common start, and hashing an expression is slow.
        tests = list(itertools.chain.from_iterable(own))
        _, places, objects = np.unique(list(map(id, tests)), return_index=True, return_inverse=True)
        named = [name_of.setdefault(tests[place], len(name_of)) for place in places.tolist()]
        names, examples, distinct = np.unique(named, return_index=True, return_inverse=True)
        passing = np.empty((len(names), -(-dataset.n_rows // 64)), np.int64)
        for bits, place in zip(passing, places[examples].tolist(), strict=True):
            bits[:] = pack(block.is_(True, program.lower(tests[place])))
        yield Batch(first, np.cumsum([0, *map(len, own)]), distinct[objects], passing, names)


def first_matches(dataset: Dataset, paths: Sequence[Path]) -> Ints:
    """For each row the first path whose tests it passes, or else the number of paths."""
    positions, undecided = np.full(dataset.n_rows, len(paths)), pack(np.ones(dataset.n_rows, bool))
    for batch in batches(dataset, paths):
        _match(batch, undecided, np.empty_like(undecided), positions)
    return positions


@kernel
def _match(batch: Batch, undecided: Ints, fired: Ints, positions: Ints) -> None:
    for path in range(len(batch.starts) - 1):
        for word in range(len(fired)):
            fired[word] = undecided[word]
        for test in batch.tests[batch.starts[path] : batch.starts[path + 1]]:
            passing = batch.passing[test]
            for word in range(len(fired)):
                fired[word] &= passing[word]
        for word in range(len(fired)):
            bits = fired[word]
            undecided[word] ^= bits
            while bits:
                positions[64 * word + count_ones(~bits & (bits - 1))] = batch.first + path
                bits &= bits - 1
