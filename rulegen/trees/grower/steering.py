"""The loop that grows a tree: take a waiting node, choose its test, divide its rows.

numba optimises a function again inside each of its callers, so the calls here are kept shallow.
"""

import numpy as np

from rulegen.compiled import kernel, step
from rulegen.trees.encoding import Codes
from rulegen.trees.grower.chains import chain_rows, chains_pay
from rulegen.trees.grower.classic import assign_values
from rulegen.trees.grower.filling import fill_gaps
from rulegen.trees.grower.layout import (
    FILL,
    MULTIWAY,
    PAIR,
    SIDE,
    TIE,
    VARIANCE,
    Branches,
    Classic,
    Data,
    Ints,
    Nodes,
    Record,
    Records,
    Search,
    Settings,
    Work,
    int64,
)
from rulegen.trees.grower.pairs import assign_pairs, choose_pair
from rulegen.trees.grower.partition import arrange, assign_branches
from rulegen.trees.grower.search import Test, search_column
from rulegen.trees.grower.tally import summarise_classes, summarise_numbers, tally_column
from rulegen.trees.grower.windows import slide

# Park and Miller's generator, which is ample for drawing columns.
MODULUS, _MULTIPLIER = 2**31 - 1, 48271


@kernel
def grow_nodes(data: Data, settings: Settings, work: Work, nodes: Nodes, classic: Classic | None) -> bool:
    """Grows depth first. Returns False when `nodes` or `work.rows` must be enlarged before it can go on."""
    rows, tally, histogram, scan, search, branches, windows, waiting, _ = work
    progress = work.progress[0]
    while progress.n_waiting:
        index = waiting[progress.n_waiting - 1]
        node, members = nodes.records[index], nodes.members[index]
        if node.column < 0:  # otherwise the test was chosen before room ran out
            if settings.criterion == VARIANCE:
                visit = summarise_numbers(rows, tally, node, nodes.values[index], data.numbers)
            else:
                visit = summarise_classes(rows, tally, node, nodes.values[index], settings.criterion)
            may_split = _may_split(node, settings, visit.tie)
            if classic is not None and may_split and settings.categories == PAIR:
                choose_pair(data, settings, work, node, index, visit, classic.log)
            elif may_split:
                slide(windows, data, rows, node, tally.cells, visit.width)
                n_tried = n_candidates = int64(0)
                while n_tried < (settings.column_share if n_candidates else 1) * len(search.columns):
                    column = _draw(search.columns, n_tried, progress) if settings.column_share < 1 else n_tried
                    best = search.best[column]
                    best.node, best.column, best.gain = index, column, -np.inf
                    is_chained = classic is not None and chains_pay(data, column, visit)
                    if classic is not None and is_chained:
                        n_present = chain_rows(data, column, work, visit)
                    else:
                        n_present = tally_column(data, column, windows.start_of[column], rows, tally, visit, histogram)
                    search_column(
                        histogram,
                        n_present,
                        data.ordered[column],
                        is_chained,
                        scan,
                        visit,
                        settings,
                        Test(best, search.members[column]),
                        classic,
                    )
                    n_tried, n_candidates = n_tried + 1, n_candidates + (best.gain > -np.inf)
                _adopt_best(search, n_tried, settings, visit.tie, data.n_codes, node, members)
        if node.column < 0:
            progress.n_waiting -= 1
            continue
        if progress.n_nodes + node.n_children > len(nodes.records):
            return False
        if classic is not None and node.has_gaps and settings.missing >= FILL:
            by_class = settings.missing == FILL and node.kind == MULTIWAY and settings.criterion != VARIANCE
            fill_gaps(data, rows, branches, node, by_class, classic)
        n_gaps = 0
        if classic is not None and node.kind == PAIR:
            assign_pairs(data, work, node, nodes.records[progress.n_nodes :])
        elif classic is not None and node.kind == MULTIWAY:
            n_gaps = assign_values(data, work, node, nodes.records[progress.n_nodes :])
        else:
            n_gaps = assign_branches(
                data.codes[node.column], rows.position, node, members, settings.missing != SIDE, branches.of_row
            )
        progress.rows_needed = node.stop + n_gaps * (node.n_children - 1)
        if progress.rows_needed > len(rows.position):
            return False
        largest = arrange(rows, branches, node.start, node.stop, int64(node.n_children))
        _add_children(nodes.records, index, branches, largest, waiting, progress)
    return True


@step
def _may_split(node: Record, settings: Settings, tie: float) -> bool:
    is_mixed = (node.impurity > 0) & (node.impurity >= settings.min_impurity - tie)
    is_large = (node.weight >= settings.min_split - TIE) & (node.weight >= 2 * settings.min_leaf - TIE)
    return bool(is_mixed & is_large & (node.depth < settings.max_depth))


@step
def _draw(columns: Ints, n_drawn: int, progress: Record) -> int:
    """One step of a shuffle."""
    progress.random = progress.random * _MULTIPLIER % MODULUS
    drawn = n_drawn + (progress.random * (len(columns) - n_drawn) >> 31)
    columns[n_drawn], columns[drawn] = columns[drawn], columns[n_drawn]
    return int(columns[n_drawn])


@step
def _adopt_best(
    search: Search, n_tried: int, settings: Settings, tie: float, n_codes: Ints, node: Record, members: Codes
) -> None:
    """Gives the node the best test of the columns tried, the earliest of equals, if that is good enough."""
    total_gain, n_candidates = 0.0, 0
    for position in range(n_tried * settings.gain_filter):
        gain = search.best[search.columns[position]].gain
        if gain > -np.inf:
            total_gain, n_candidates = total_gain + gain, n_candidates + 1
    least_gain = total_gain / n_candidates - tie if n_candidates else -np.inf
    chosen, to_beat = -1, settings.min_gain - tie
    for position in range(n_tried):
        split = search.best[search.columns[position]]
        if split.gain > least_gain and split.score > to_beat:
            chosen, to_beat = search.columns[position], split.score + tie
    if chosen >= 0:
        split = search.best[chosen]
        node.column, node.kind, node.cut, node.above = chosen, split.kind, split.cut, split.above
        node.threshold, node.missing_left, node.has_gaps = split.threshold, split.missing_left, split.has_gaps
        node.n_children = n_codes[chosen] - 1 if split.kind == MULTIWAY else 2  # at most; see `assign_values`
        for word in range(4):
            members[word] = search.members[chosen, word]


@step
def _add_children(
    records: Records, index: int, branches: Branches, largest: int, waiting: Ints, progress: Record
) -> None:
    """Replaces the node on the stack by its children, with the largest on top."""
    node = records[index]
    node.child = progress.n_nodes
    progress.n_nodes += node.n_children
    top = progress.n_waiting - 1
    for branch in range(node.n_children):
        child = records[node.child + branch]
        child.column, child.parent, child.depth = -1, index, node.depth + 1
        child.start, child.stop = branches.ends[branch] - branches.sizes[branch], branches.ends[branch]
        waiting[top] = node.child + branch
        top += branch != largest
    waiting[top] = node.child + largest
    progress.n_waiting = top + 1
