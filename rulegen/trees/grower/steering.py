"""The loop that grows a tree: take a waiting node, choose its test, divide its rows."""

import numpy as np

from rulegen.compiled import kernel, step
from rulegen.trees.grower.filling import fill_gaps
from rulegen.trees.grower.layout import (
    FILL,
    MULTIWAY,
    PAIR,
    SIDE,
    TIE,
    VARIANCE,
    Classic,
    Data,
    Nodes,
    Settings,
    Visit,
    Work,
)
from rulegen.trees.grower.pairs import assign_pairs, choose_pair
from rulegen.trees.grower.partition import arrange, assign_branches
from rulegen.trees.grower.search import search_column
from rulegen.trees.grower.tally import summarise_classes, summarise_numbers

# Park and Miller's generator, which is ample for drawing columns.
MODULUS, _MULTIPLIER = 2**31 - 1, 48271


@kernel
def grow_nodes(data: Data, settings: Settings, work: Work, nodes: Nodes, classic: Classic | None) -> bool:
    """Grows depth first. Returns False when `nodes` or `work.rows` must be enlarged before it can go on."""
    progress = work.progress[0]
    while progress.n_waiting:
        index = work.waiting[progress.n_waiting - 1]
        node = nodes.records[index]
        if node.column < 0:  # otherwise the test was chosen before room ran out
            if settings.criterion == VARIANCE:
                visit = summarise_numbers(data, work.rows, work.tally, nodes, index)
            else:
                visit = summarise_classes(data, work.rows, work.tally, nodes, index, settings.criterion)
            if (
                node.impurity > 0
                and node.impurity >= settings.min_impurity - visit.tie
                and node.depth < settings.max_depth
                and node.weight >= max(settings.min_split, 2 * settings.min_leaf) - TIE
            ):
                if classic is not None and settings.categories == PAIR:
                    choose_pair(data, settings, work, nodes, visit, classic)
                else:
                    _choose_test(data, settings, work, nodes, visit, classic)
        if node.column < 0:
            progress.n_waiting -= 1
        elif not _divide(data, settings, work, nodes, index, classic):
            return False
    return True


@step
def _choose_test(
    data: Data, settings: Settings, work: Work, nodes: Nodes, visit: Visit, classic: Classic | None
) -> None:
    """Gives the node the best test of the columns tried, the earliest of equals, if that is good enough."""
    columns, splits, progress = work.search.columns, work.search.best, work.progress[0]
    n_tried = n_candidates = 0
    total_gain = 0.0
    while n_tried < len(columns) and (n_tried < settings.column_share * len(columns) or n_candidates == 0):
        if settings.column_share < 1:
            progress.random = progress.random * _MULTIPLIER % MODULUS
            drawn = n_tried + (progress.random * (len(columns) - n_tried) >> 31)
            columns[n_tried], columns[drawn] = columns[drawn], columns[n_tried]
        search_column(data, settings, work, visit, columns[n_tried], classic)
        if splits[columns[n_tried]].gain > -np.inf:
            n_candidates += 1
            total_gain += splits[columns[n_tried]].gain
        n_tried += 1
    least_gain = total_gain / n_candidates - visit.tie if settings.gain_filter else -np.inf
    chosen, to_beat = -1, settings.min_gain - visit.tie
    for position in range(n_tried):
        split = splits[columns[position]]
        if split.gain > least_gain and split.score > to_beat:
            chosen, to_beat = columns[position], split.score + visit.tie
    if chosen >= 0:
        node, split = nodes.records[visit.node], splits[chosen]
        node.column, node.kind, node.cut, node.above = chosen, split.kind, split.cut, split.above
        node.threshold, node.missing_left, node.has_gaps = split.threshold, split.missing_left, split.has_gaps
        node.n_children = data.n_codes[chosen] - 1 if split.kind == MULTIWAY else 2
        for word in range(nodes.members.shape[1]):
            nodes.members[visit.node, word] = work.search.members[chosen, word]


@step
def _divide(data: Data, settings: Settings, work: Work, nodes: Nodes, index: int, classic: Classic | None) -> bool:
    """Replaces the node on the stack by those of its children that have rows. Returns False if there is no room."""
    node, progress, branches = nodes.records[index], work.progress[0], work.branches
    if progress.n_nodes + node.n_children > len(nodes.records):
        return False
    if classic is not None and node.has_gaps and settings.missing >= FILL:
        by_class = settings.missing == FILL and node.kind == MULTIWAY and settings.criterion != VARIANCE
        fill_gaps(data, work, node, by_class, classic)
    n_gaps = 0
    if classic is not None and node.kind == PAIR:
        assign_pairs(data, work, nodes, index)
    else:
        n_gaps = assign_branches(data.codes[node.column], work.rows, branches, nodes, index, settings.missing != SIDE)
    progress.rows_needed = node.stop + n_gaps * (min(node.n_children, node.stop - node.start - n_gaps) - 1)
    if progress.rows_needed > len(work.rows.index):
        return False
    largest = arrange(work.rows, branches, node.start, node.stop, np.int64(node.n_children))
    node.child = progress.n_nodes
    progress.n_nodes += node.n_children
    progress.n_waiting -= 1
    for branch in range(node.n_children):
        child = nodes.records[node.child + branch]
        child.column, child.parent, child.depth = -1, index, node.depth + 1
        child.start, child.stop = branches.ends[branch] - branches.sizes[branch], branches.ends[branch]
        if branches.sizes[branch] and branch != largest:
            work.waiting[progress.n_waiting] = node.child + branch
            progress.n_waiting += 1
    work.waiting[progress.n_waiting] = node.child + largest
    progress.n_waiting += 1
    return True
