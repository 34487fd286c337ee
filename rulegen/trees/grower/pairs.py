"""Multivariate tests: the column of highest rough-set dependency, paired with the one that leaves least dispersion."""

import numpy as np

from rulegen.compiled import step
from rulegen.trees.grower.classic import log_candidate
from rulegen.trees.grower.criterion import purity
from rulegen.trees.grower.layout import GINI, PAIR, TIE, Data, Log, Record, Records, Settings, Visit, Work, int64
from rulegen.trees.grower.partition import arrange
from rulegen.trees.grower.tally import number_classes, tally_column


@step
def choose_pair(data: Data, settings: Settings, work: Work, node: Record, index: int, visit: Visit, log: Log) -> None:
    """Gives the node its test, and leaves its rows grouped by the first column."""
    branches, entry = work.branches, work.search.best[0]
    entry.node, entry.kind = index, PAIR
    first = second = -1
    dependency, dispersion, n_blocks, n_groups = -1.0, 0.0, 0, 1
    branches.sizes[0], branches.ends[0] = visit.stop - visit.start, visit.stop
    for is_second in range(2):
        for column in range(len(data.n_codes)):
            pure, scatter, count, smallest = _measure(data, work, visit, column, n_groups)
            if count < 2 or smallest < settings.min_leaf - TIE or (is_second and column == first):
                continue
            if len(log.tests):
                entry.column, entry.cut = (first, column) if is_second else (column, -1)
                entry.score, entry.gain = pure, node.impurity - scatter
                log_candidate(log, entry)
            if is_second:
                if scatter < dispersion - TIE or (scatter <= dispersion + TIE and count < n_blocks):
                    second, dispersion, n_blocks = column, scatter, count
            elif pure > dependency + TIE or (pure >= dependency - TIE and scatter < dispersion - TIE):
                first, dependency, dispersion, n_blocks = column, pure, scatter, count
        if first < 0:
            return
        if not is_second:
            n_groups = data.n_codes[first]
            for row in range(visit.stop - visit.start):
                branches.of_row[row] = data.codes[first, work.rows.position[visit.start + row]]
            arrange(work.rows, branches, visit.start, visit.stop, n_groups)
    if node.impurity - dispersion >= settings.min_gain - TIE:
        node.column, node.kind, node.cut, node.n_children = first, PAIR, second, n_blocks


@step
def _measure(data: Data, work: Work, visit: Visit, column: int, n_groups: int) -> tuple[float, float, int, float]:
    """Divides each group of rows by a column: the dependency, the dispersion, the blocks and the least one's weight."""
    histogram = work.histogram
    pure = parts = 0.0
    count, smallest = 0, np.inf
    for group in range(n_groups):
        for position in range(_tally_group(data, work, group, column, visit.width)):
            weight = histogram.weights[position]
            part = purity(histogram.sums[position], visit.width, weight, int64(GINI))
            pure += weight if part >= weight * (1 - 1e-14) else 0.0
            parts, count, smallest = parts + part, count + 1, min(smallest, weight)
    return pure / visit.weight, 1 - parts / visit.weight, count, smallest


@step
def _tally_group(data: Data, work: Work, group: int, column: int, width: int) -> int:
    stop, size, tally = work.branches.ends[group], work.branches.sizes[group], work.tally
    if not size:
        return 0
    number_classes(work.rows, tally, stop - size, stop)
    block = Visit(stop - size, stop, tally.total, width, 0.0, TIE)
    return tally_column(data, column, int64(0), work.rows, tally, block, work.histogram)


@step
def assign_pairs(data: Data, work: Work, node: Record, children: Records) -> None:
    """Notes each row's branch, and on each child the codes that lead to it."""
    branches, present = work.branches, work.histogram.codes
    second, width = int64(node.cut if node.cut >= 0 else node.column), len(work.tally.slot_of)
    branch = 0
    for code in range(data.n_codes[node.column]):
        for position in range(_tally_group(data, work, code, second, width)):
            children[branch].code, children[branch].second_code = code, present[position] * (node.cut >= 0)
            branches.of_code[present[position]] = branch
            branch += 1
        for row in range(branches.ends[code] - branches.sizes[code], branches.ends[code]):
            branches.of_row[row - node.start] = branches.of_code[data.codes[second, work.rows.position[row]]]
