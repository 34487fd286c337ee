"""Grows the trees that propose candidate rules, and that vote on what each row's target really is.

Single labels are noisy, and a short list fitted to them alone follows that noise. So the search is also told what the
trees think of each row that they did not see, and of blended rows that fill the space between the real ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel
from rulegen.induction.select.goals import Goal
from rulegen.induction.select.layout import Ints
from rulegen.threads import parallel_map, thread_count
from rulegen.trees.encoding import Codes, Encoding, Floats
from rulegen.trees.grower.grow import grow, route
from rulegen.trees.grower.layout import GAIN, Nodes, Settings

_BAG = 0.7  # the share of the rows that a tree sees
_MOST_BAGGED = 12_000
_COLUMN_SHARE = 0.25
_FEWEST_COLUMNS = 3
_PILOTS = 2  # trees that are grown first, to gauge the noise
_PROPOSERS = 8
_TREES = 24
_TREES_SMALL = 40
_LEAF = 1.0

_BLENDS_PER_ROW = 4
_ROWS_WITH_BLENDS = 4000  # real and blended rows together
_NEAR = 5
_NEAR_SHARE = 0.5
_NEWS = 1
_SMALLEST = 6
_VOTE = 2.0**20  # votes are whole multiples of its inverse, so that their sum is the same in any order


class Tree(NamedTuple):
    """A tree that proposes rules: the nodes that deserve one, and their outcomes."""

    nodes: Nodes
    promising: Ints
    outcomes: Ints


class Blends(NamedTuple):
    """Made-up rows. Each takes every value from one of two real rows of the same class."""

    parents: Ints
    donors: Ints  # for each column and blend, the real row that gave the value


@dataclass(frozen=True, eq=False)
class Forest:
    proposers: list[Tree]
    blends: Blends
    codes: Codes  # of the real rows, and then of the blends
    beliefs: Floats  # likewise
    error: float  # the mean loss of the votes on rows that the voters did not see


def grow_forest(encoding: Encoding, goal: Goal, rng: np.random.Generator) -> Forest:
    n_columns, n_rows = encoding.codes.shape
    share = max(_COLUMN_SHARE, _FEWEST_COLUMNS / n_columns) if goal.n_classes else 0.5
    grower = _Grower(encoding, goal, Settings(criterion=GAIN, column_share=min(1, share)), int(rng.integers(2**30)))
    pilots = parallel_map(grower.grow, range(_PILOTS))
    leaves = [route(nodes, encoding.codes) for nodes, _ in pilots]
    noise = np.mean(
        [
            _error(goal, goal.beliefs(nodes.values)[at[out]], out)
            for (nodes, out), at in zip(pilots, leaves, strict=True)
        ]
    )
    # A leaf smaller than what noise alone can gain would only memorise, and the noisiest trees are the slowest.
    leaf = goal.chance_gain(float(noise), min(n_rows, _MOST_BAGGED)) if goal.n_classes else 3
    grower.settings = grower.settings._replace(
        min_leaf=min(round(_LEAF * leaf), n_rows // 100) * min(1, goal.stakes.min())
    )
    least = min(_SMALLEST * leaf, n_rows / 100)
    blends = _blend(goal.groups, pilots[0][0].records["start"][leaves[0]], n_columns, rng)
    codes = np.hstack([encoding.codes, np.take_along_axis(encoding.codes, blends.donors, axis=1)])
    n_trees = _TREES_SMALL if len(blends.parents) >= n_rows else _TREES

    def vote(numbers: range) -> tuple[Floats, Floats, dict[int, Tree]]:
        sums, voters, trees = np.zeros((codes.shape[1], goal.truth.shape[1])), np.zeros(codes.shape[1]), {}
        for number in numbers:
            nodes, unseen = pilots[number] if number < _PILOTS else grower.grow(number)
            rows = np.append(unseen, np.arange(n_rows, codes.shape[1]))
            _add_votes(np.rint(goal.beliefs(nodes.values) * _VOTE), route(nodes, codes, rows), rows, sums, voters)
            if number < _PROPOSERS:
                trees[number] = _proposer(nodes, goal, least)
        return sums, voters, trees

    n_jobs = min(thread_count(), n_trees)
    results = parallel_map(vote, [range(start, n_trees, n_jobs) for start in range(n_jobs)])
    sums, voters = (sum(result[part] for result in results) for part in (0, 1))
    judged = np.flatnonzero(voters)
    beliefs = np.vstack([goal.truth, goal.truth[blends.parents]])
    votes = sums[judged] / (_VOTE * voters[judged, None])
    beliefs[judged] = goal.pooled(votes)
    real = judged < n_rows
    trees = {number: tree for result in results for number, tree in result[2].items()}
    return Forest([trees[n] for n in sorted(trees)], blends, codes, beliefs, _error(goal, votes[real], judged[real]))


@dataclass
class _Grower:
    encoding: Encoding
    goal: Goal
    settings: Settings
    seed: int

    def grow(self, number: int) -> tuple[Nodes, Ints]:
        """A tree, and the rows that it did not see."""
        goal, n_rows = self.goal, len(self.goal.targets)
        draws = np.random.default_rng([self.seed, number]).random(n_rows)
        seen = draws <= max(draws.min(), min(_BAG, _MOST_BAGGED / n_rows))
        weights = goal.stakes if np.ptp(goal.stakes) else None
        rows, seed = np.flatnonzero(seen), self.seed + number
        nodes = grow(self.encoding, goal.targets, goal.n_classes, self.settings, weights=weights, rows=rows, seed=seed)
        return nodes, np.flatnonzero(~seen)


def _error(goal: Goal, beliefs: Floats, rows: Ints) -> float:
    return float(np.mean(goal.error(beliefs, rows) * goal.weights[rows])) if len(rows) else 0.0


def _proposer(nodes: Nodes, goal: Goal, least: float) -> Tree:
    """A node is promising if it is heavy enough to pay for a rule, and tells more than its parent."""
    records, outcomes = nodes.records, goal.outcomes(nodes.values)
    parents = records["parent"]
    is_news = (outcomes != outcomes[parents]) | (records["impurity"] < records["impurity"][parents]) | (not _NEWS)
    promising = np.flatnonzero(is_news & (records["weight"] >= least) & (parents >= 0))
    promising = promising[np.argsort(-records["weight"][promising], kind="stable")]
    return Tree(nodes._replace(values=nodes.values[:0].copy()), promising, outcomes[promising])


def _blend(groups: Ints, places: Ints, n_columns: int, rng: np.random.Generator) -> Blends:
    """A row's mate is from anywhere in its class, or is a neighbour by `places` among the leaves of a tree."""
    n_rows = len(groups)
    count = int(np.clip(_ROWS_WITH_BLENDS - n_rows, 0, _BLENDS_PER_ROW * n_rows))
    count *= count >= n_rows
    order = np.lexsort((places, groups)) if count else np.empty(0, np.int64)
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
