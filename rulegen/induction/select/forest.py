"""Grows the trees that propose candidate rules, and that vote on what each row's target really is.

Single labels are noisy, and a short list fitted to them alone follows that noise. So the search is also told what the
trees think of each row that they did not see, and of blended rows that fill the space between the real ones.
"""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel
from rulegen.induction.select.discriminant import with_second_opinion
from rulegen.induction.select.goals import Classes, Goal
from rulegen.induction.select.growing import MOST_BAGGED, Grower, Tree
from rulegen.induction.select.layout import Ints
from rulegen.threads import parallel_map, thread_count
from rulegen.trees.encoding import Codes, Encoding, Floats
from rulegen.trees.grower.grow import route
from rulegen.trees.grower.layout import Nodes

_MOST_JUDGED = 40_000  # with more rows than this, their own targets know more than trees of a small sample
_PILOTS = 2  # trees that are grown first, to gauge the noise
_PROPOSERS = 6
_TREES = 28
_TREES_IF_SMALL = 40  # a small table has the time, and its blends have nothing but the votes
_LEAF = 1.5  # times what a condition gains by chance
_REGRESSION_LEAF = 4  # rows

_BLENDS_PER_ROW = 4
_ROWS_WITH_BLENDS = 4000  # real and blended rows together
_NEAR = 5  # places along the leaves of a tree
_NEAR_SHARE = 0.35  # of the blends
_VOTE = 2.0**20  # votes are whole multiples of its inverse, so that their sum is the same in any order


class Blends(NamedTuple):
    """Made-up rows. Each takes every value from one of two real rows of the same class."""

    parents: Ints
    donors: Ints  # for each column and blend, the real row that gave the value


@dataclass(frozen=True, eq=False)
class Forest:
    grower: Grower
    proposers: list[Tree]
    blends: Blends
    codes: Codes  # of the real rows, and then of the blends
    beliefs: Floats  # likewise
    error: float  # the mean loss of the votes on rows that the voters did not see


def grow_forest(encoding: Encoding, goal: Goal, least_error: float, rng: np.random.Generator) -> Forest:
    n_rows, grower = len(goal.targets), Grower(encoding, goal, int(rng.integers(2**30)))
    pilots = parallel_map(grower.on_a_bag, range(_PILOTS))
    noise = single_tree_error(grower, pilots)
    # Noisy tables grow the largest trees, and are those that small leaves serve least.
    leaf = _LEAF * goal.chance_gain(noise, min(n_rows, MOST_BAGGED)) if goal.n_classes else _REGRESSION_LEAF
    grower = dataclasses.replace(grower, leaf=leaf)
    blends = _blend(goal.groups, pilots[0][0], encoding.codes, rng)
    codes = np.hstack([encoding.codes, np.take_along_axis(encoding.codes, blends.donors, axis=1)])
    is_small = len(blends.parents) > 0
    proposers, judged, votes = _poll(grower, pilots, _TREES_IF_SMALL if is_small else _TREES, codes)
    if is_small and isinstance(goal, Classes):
        votes = with_second_opinion(votes, judged, codes, encoding, goal)
    beliefs = np.vstack([goal.truth, goal.truth[blends.parents]])
    beliefs[judged] = goal.pooled(votes)
    real = judged < n_rows
    return Forest(grower, proposers, blends, codes, beliefs, max(least_error, _error(goal, votes[real], judged[real])))


def single_tree_error(grower: Grower, trees: list[tuple[Nodes, Ints]]) -> float:
    """The mean loss of each tree on rows that it did not see."""
    goal, errors = grower.goal, []
    for nodes, unseen in trees:
        rows = unseen[:MOST_BAGGED]
        errors.append(_error(goal, goal.beliefs(nodes.values)[route(nodes, grower.encoding.codes, rows)], rows))
    return float(np.mean(errors))


def _poll(
    grower: Grower, pilots: list[tuple[Nodes, Ints]], n_trees: int, codes: Codes
) -> tuple[list[Tree], Ints, Floats]:
    """The trees that propose rules, the rows that some tree did not see, and the mean of those trees' beliefs."""
    goal, proposers = grower.goal, {}
    blended = np.arange(len(goal.targets), codes.shape[1])

    def vote(numbers: range) -> tuple[Floats, Floats]:
        sums, voters = np.zeros((codes.shape[1], goal.truth.shape[1])), np.zeros(codes.shape[1])
        for number in numbers:
            nodes, unseen = pilots[number] if number < len(pilots) else grower.on_a_bag(number)
            rows = np.append(unseen[unseen < _MOST_JUDGED], blended)
            _add_votes(np.rint(goal.beliefs(nodes.values) * _VOTE), route(nodes, codes, rows), rows, sums, voters)
            if number < _PROPOSERS:
                proposers[number] = grower.proposer(nodes)
        return sums, voters

    n_jobs = min(thread_count(), n_trees)
    parts = parallel_map(vote, [range(start, n_trees, n_jobs) for start in range(n_jobs)])
    sums, voters = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
    judged = np.flatnonzero(voters)
    return [proposers[number] for number in range(_PROPOSERS)], judged, sums[judged] / (_VOTE * voters[judged, None])


def _error(goal: Goal, beliefs: Floats, rows: Ints) -> float:
    return float(np.mean(goal.error(beliefs, rows) * goal.weights[rows])) if len(rows) else 0.0


def _blend(groups: Ints, tree: Nodes, codes: Codes, rng: np.random.Generator) -> Blends:
    """A row's mate is from anywhere in its class, or is one of its neighbours along the leaves of the tree."""
    n_columns, n_rows = codes.shape
    count = int(np.clip(_ROWS_WITH_BLENDS - n_rows, 0, _BLENDS_PER_ROW * n_rows))
    count = count if count >= n_rows else 0  # fewer would favour the rows that happened to get one
    order = np.lexsort((tree.records["start"][route(tree, codes)], groups)) if count else np.empty(0, np.int64)
    at = np.arange(count) % n_rows
    sizes = np.bincount(groups)
    size, stop = sizes[groups[order[at]]], sizes.cumsum()[groups[order[at]]]
    near = np.clip(at + rng.integers(-_NEAR, _NEAR + 1, count), stop - size, stop - 1)
    mates = np.where(rng.random(count) < _NEAR_SHARE, near, stop - 1 - rng.integers(size))
    return Blends(order[at], np.where(rng.integers(2, size=(n_columns, count), dtype=bool), order[at], order[mates]))


@kernel
def _add_votes(beliefs: Floats, leaves: NDArray[np.int32], rows: Ints, sums: Floats, voters: Floats) -> None:
    for at in range(len(rows)):
        voters[rows[at]] += 1
        for entry in range(sums.shape[1]):
            sums[rows[at], entry] += beliefs[leaves[at], entry]
