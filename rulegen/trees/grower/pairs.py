"""Multivariate tests: the column of highest rough-set dependency, paired with the one that leaves least dispersion."""

import numpy as np

from rulegen.compiled import step
from rulegen.trees.grower.classic import log_candidate
from rulegen.trees.grower.criterion import purity, weight_of
from rulegen.trees.grower.layout import GINI, PAIR, TIE, Classic, Data, Nodes, Record, Settings, Visit, Work
from rulegen.trees.grower.partition import arrange
from rulegen.trees.grower.tally import cells_of, release, tally_column


@step
def choose_pair(data: Data, settings: Settings, work: Work, nodes: Nodes, visit: Visit, classic: Classic) -> None:
    """Gives the node its test, and leaves its rows grouped by the first column."""
    node, branches = nodes.records[visit.node], work.branches
    first, dependency, dispersion, n_blocks = -1, -1.0, 0.0, 0
    branches.sizes[0], branches.ends[0] = visit.stop - visit.start, visit.stop
    for column in range(len(data.n_codes)):
        pure, scatter, count = _measure(data, settings, work, visit, column, np.int64(1))
        if count > 1:
            _log(classic, work, node, visit, column, np.int64(-1), pure, scatter)
            if pure > dependency + TIE or (pure >= dependency - TIE and scatter < dispersion - TIE):
                first, dependency, dispersion, n_blocks = column, pure, scatter, count
    if first < 0:
        return
    for row in range(visit.stop - visit.start):
        branches.of_row[row] = data.codes[first, work.rows.index[visit.start + row]]
    arrange(work.rows, branches, visit.start, visit.stop, data.n_codes[first])
    second = -1
    for column in range(len(data.n_codes)):
        pure, scatter, count = _measure(data, settings, work, visit, column, data.n_codes[first])
        if column != first and count:
            _log(classic, work, node, visit, first, column, pure, scatter)
            if scatter < dispersion - TIE or (scatter <= dispersion + TIE and count < n_blocks):
                second, dispersion, n_blocks = column, scatter, count
    if node.impurity - dispersion >= settings.min_gain - TIE:
        node.column, node.kind, node.cut, node.n_children = first, PAIR, second, n_blocks


@step
def assign_pairs(data: Data, work: Work, nodes: Nodes, index: int) -> None:
    """Notes each row's branch, and on each future child the codes that lead to it."""
    node, tally, branches = nodes.records[index], work.tally, work.branches
    second = np.int64(node.cut if node.cut >= 0 else node.column)
    branch = 0
    for code in range(data.n_codes[node.column]):
        if not branches.sizes[code]:
            continue
        block = _block(work, code)
        histogram = tally_column(data, work.rows, tally, block, second, np.int64(GINI))
        for position in range(histogram.n_present):
            child = nodes.records[work.progress[0].n_nodes + branch]
            child.code, child.second_code = code, tally.present[position] * (node.cut >= 0)
            branches.of_code[tally.present[position]] = branch
            branch += 1
        release(tally, histogram, block.width)
        for row in range(block.start, block.stop):
            branches.of_row[row - node.start] = branches.of_code[data.codes[second, work.rows.index[row]]]


@step
def _block(work: Work, group: int) -> Visit:
    stop = work.branches.ends[group]
    return Visit(-1, stop - work.branches.sizes[group], stop, len(work.tally.slot_of), 0.0, TIE)


@step
def _measure(
    data: Data, settings: Settings, work: Work, visit: Visit, column: int, n_groups: int
) -> tuple[float, float, int]:
    """Divides each group of rows by a column. Returns the dependency, the dispersion and the number of blocks.

    The number is 0 if a block is under the minimum size.
    """
    gini = np.int64(GINI)
    pure = parts = 0.0
    count, smallest = 0, np.inf
    for group in range(n_groups):
        if not work.branches.sizes[group]:
            continue
        block = _block(work, group) if n_groups > 1 else visit
        histogram = tally_column(data, work.rows, work.tally, block, column, gini)
        for position in range(histogram.n_present):
            sums = work.tally.sums[cells_of(work.tally, histogram, block.width, position)]
            weight, part = weight_of(sums, gini), purity(sums, gini, data.entropies)
            pure += weight if part >= weight * (1 - 1e-14) else 0.0
            parts += part
            smallest = min(smallest, weight)
        count += histogram.n_present
        release(work.tally, histogram, block.width)
    return pure / visit.weight, 1 - parts / visit.weight, count * (smallest >= settings.min_leaf - TIE)


@step
def _log(
    classic: Classic, work: Work, node: Record, visit: Visit, first: int, second: int, pure: float, scatter: float
) -> None:
    if len(classic.log.tests):
        entry = classic.log.tests[log_candidate(classic.log, work, work.search.best[first])]
        entry.node, entry.column, entry.kind, entry.cut = visit.node, first, PAIR, second
        entry.score, entry.gain = pure, node.impurity - scatter
