"""Candidate rules: the paths to tree nodes, after condition elimination."""

import math

import numpy as np

from rulegen.compiled import kernel, step
from rulegen.induction.bitsets import Bits, count_ones
from rulegen.induction.select.conditions import combine, copy_into, drop_condition, mark_rule, size_of_rule
from rulegen.induction.select.growing import Grower, Tree
from rulegen.induction.select.inputs import scrambled
from rulegen.induction.select.layout import (
    ABOVE_BIT,
    COLUMN_SHIFT,
    CUT_SHIFT,
    FIRST,
    LENGTH,
    LONGEST,
    MISSING_BIT,
    OUTCOME,
    RULE_WIDTH,
    TEST_BITS,
    Ints,
    Scratch,
    Space,
    scratch_for,
)
from rulegen.induction.select.lists import RuleList
from rulegen.induction.select.problem import Problem
from rulegen.threads import parallel_map
from rulegen.trees.grower.layout import MISSING, THRESHOLD, Nodes

_MOST_COVER_BITS = 2**29  # 64 MB for one bit per candidate and row
_MOST_REVISITED = 2  # outcomes
_MOST_EXCEPTIONS = 200  # from one tree


def propose(trees: list[Tree], problem: Problem, longest: int) -> Ints:
    """A rule of at most `longest` tests for each promising node, as far as there is room."""
    most_each = _MOST_COVER_BITS // len(problem.stakes) // len(trees)
    found = parallel_map(lambda tree: _rules_of(tree, problem, problem.space.everything, longest, most_each), trees)
    return _distinct(np.concatenate(found))


def propose_exceptions(grower: Grower, problem: Problem, longest: int, found: RuleList, number: int) -> Ints:
    """Rules from trees that are grown on the rows which the list gives one outcome, where it loses most.

    A small pattern that the first trees cut to pieces stands out once the large ones are out of the way.
    """
    outcomes = found.rules[found.verdicts.owner, OUTCOME]
    losses = np.bincount(outcomes, -found.verdicts.worth.astype(np.float64))
    rules = [np.empty((0, RULE_WIDTH), np.int64)]
    for outcome in np.argsort(-losses, kind="stable")[:_MOST_REVISITED]:
        rows = np.flatnonzero(outcomes[: len(grower.goal.targets)] == outcome)
        if losses[outcome] > 0 and len(rows):
            tree = grower.proposer(grower.on_rows(rows, number), unwanted=outcome)
            rules.append(_rules_of(tree, problem, found.verdicts.given[outcome], longest, _MOST_EXCEPTIONS))
    return _distinct(np.concatenate(rules))


def _rules_of(tree: Tree, problem: Problem, among: Bits, longest: int, most: int) -> Ints:
    nodes, space, suited = tree.promising[:most], problem.space, problem.suited
    rules = np.zeros((len(nodes), RULE_WIDTH), np.int64)
    rules[:, OUTCOME] = tree.outcomes[:most]
    parents, edges = tree.nodes.records["parent"].astype(np.int64), _edge_conditions(tree.nodes, space)
    _make_rules(space, parents, edges, nodes, among[: suited.shape[1]], suited, longest, scratch_for(space), rules)
    return rules[rules[:, LENGTH] > 0]


def _distinct(rules: Ints) -> Ints:
    """Without the rules that repeat an earlier one, in whatever order of conditions."""
    keys = scrambled(scrambled(rules[:, FIRST:].view(np.uint64)).sum(axis=1) + rules[:, OUTCOME].view(np.uint64))
    return rules[np.sort(np.unique(keys, return_index=True)[1])]


def _edge_conditions(nodes: Nodes, space: Space) -> Ints:
    """For each node, the condition that leads to it from its parent."""
    splits = nodes.records[nodes.records["parent"]]
    is_right = np.arange(len(splits)) > splits["child"]
    position = splits["column"].astype(np.int64)
    # The cut goes half way between the codes that the node saw, and `is missing` is written as cut 0.
    is_gap_split = splits["above"] == MISSING
    cut = np.where(is_gap_split, 0, (splits["cut"] + splits["above"] - 1) // 2).astype(np.int64)
    admits_missing = splits["has_gaps"] & (splits["missing_left"] != is_right)
    bounds = cut << CUT_SHIFT | (is_right != is_gap_split) * ABOVE_BIT
    members = nodes.members[nodes.records["parent"], 0].view(np.int64)
    known = (1 << np.minimum(space.columns["n_codes"][position], COLUMN_SHIFT)) - 2
    sets = np.where(is_right, ~members, members) & known
    tests = np.where(splits["kind"] == THRESHOLD, bounds, sets) | admits_missing * MISSING_BIT
    return np.asarray(position << COLUMN_SHIFT | tests)


@kernel
def _make_rules(
    space: Space,
    parents: Ints,
    edges: Ints,
    nodes: Ints,
    among: Bits,
    suited: Bits,
    longest: int,
    scratch: Scratch,
    rules: Ints,
) -> None:
    """Fills in the conditions of one rule for each of `nodes`. `suited` holds the rows that each outcome suits."""
    for position in range(len(nodes)):
        rule, node = rules[position], nodes[position]
        while parents[node] >= 0:
            _add_condition(space, rule, edges[node])
            node = parents[node]
        mark_rule(space, rule, among, scratch)
        _eliminate(space, rule, among, suited[rule[OUTCOME]], longest, scratch)


@step
def _add_condition(space: Space, rule: Ints, condition: int) -> None:
    """Merges it with an earlier one on the same side of the same column. Those nearer the leaf come first."""
    is_ordered = space.columns[condition >> COLUMN_SHIFT].ordered
    for at in range(FIRST, FIRST + rule[LENGTH]):
        if rule[at] >> COLUMN_SHIFT == condition >> COLUMN_SHIFT:
            if not is_ordered:
                rule[at] &= condition
                return
            if not (rule[at] ^ condition) & ABOVE_BIT and (rule[at] & TEST_BITS) >> CUT_SHIFT:
                return
    if rule[LENGTH] < LONGEST:
        rule[FIRST + rule[LENGTH]] = condition
        rule[LENGTH] += 1


@step
def _eliminate(space: Space, rule: Ints, among: Bits, right: Bits, longest: int, scratch: Scratch) -> None:
    """Drops conditions while the pessimistic error does not rise, and then as many as the limit demands."""
    while rule[LENGTH] > 1:
        # The rows that fail only one condition price every removal.
        n_rows, n_right = _count(scratch.covered, among, right, -1)
        present, best, weakest = _pessimistic_error(n_rows, n_right), np.inf, 0
        for position in range(rule[LENGTH]):
            more_rows, more_right = _count(scratch.near, scratch.passes[position], right, 0)
            error = _pessimistic_error(n_rows + more_rows, n_right + more_right)
            if error <= best:
                best, weakest = error, position
        if best > present and size_of_rule(space, rule)[0] <= longest:
            return
        drop_condition(rule, weakest)
        copy_into(scratch.passes[rule[LENGTH], : len(among)], scratch.passes[weakest])
        combine(rule[LENGTH], among, scratch)
    if size_of_rule(space, rule)[0] > longest:
        rule[FIRST] &= ~MISSING_BIT


@step
def _count(rows: Bits, passes: Bits, right: Bits, wanted: int) -> tuple[int, int]:
    """How many of the rows pass (`wanted` -1) or fail (0), and how many of those are right."""
    n_rows = n_right = 0
    for at in range(len(right)):
        word = rows[at] & ~(passes[at] ^ wanted)
        n_rows += count_ones(word)
        n_right += count_ones(word & right[at])
    return n_rows, n_right


@step
def _pessimistic_error(n_rows: int, n_right: int) -> float:
    """Laplace's estimate plus one standard error."""
    error = (n_rows - n_right + 1) / (n_rows + 2)
    return error + math.sqrt(error * (1 - error) / (n_rows + 2))
