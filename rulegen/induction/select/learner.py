"""The default learner from end to end: trees, candidates, the search, and the wording of what it found."""

import numpy as np

from rulegen.induction.select.candidates import candidates_of, distinct
from rulegen.induction.select.forest import grow_forest
from rulegen.induction.select.goals import MOST_AMOUNTS, Amounts, Classes
from rulegen.induction.select.inputs import encode_inputs
from rulegen.induction.select.layout import scratch_for
from rulegen.induction.select.lists import Pool
from rulegen.induction.select.problem import pose
from rulegen.induction.select.sampling import draw
from rulegen.induction.select.search import Limits, search
from rulegen.induction.select.wording import Writer
from rulegen.induction.stakes import Stakes
from rulegen.language.expressions import Expr
from rulegen.tables.columns import Dataset
from rulegen.threads import parallel_map

_MOST_COVER_BITS = 2**30  # 128 MB for one bit per candidate and row


def select_conditions(dataset: Dataset, stakes: Stakes | None, limits: Limits, seed: int) -> list[Expr]:
    """The conditions of the rules, in order. `stakes` is None in regression."""
    if not (dataset.features and limits.rules and dataset.n_rows and np.ptp(dataset.target.data / 2)):
        return []
    rng = np.random.default_rng(seed)
    sample = draw(dataset, len(stakes.matrix) if stakes else MOST_AMOUNTS, rng)
    inputs = encode_inputs(sample)
    if not inputs.columns:
        return []
    targets, weights = (
        sample.target.data[inputs.order],
        None if sample.weights is None else sample.weights[inputs.order],
    )
    goal = Classes(targets, weights, stakes) if stakes else Amounts(targets, weights)
    forest = grow_forest(inputs.encoding, goal, rng)
    problem = pose(inputs, goal, forest)
    position_of = np.full(len(inputs.columns), -1)
    position_of[problem.columns] = np.arange(len(problem.columns))
    most_each = _MOST_COVER_BITS // len(problem.stakes) // len(forest.proposers)
    proposed = parallel_map(
        lambda tree: candidates_of(tree, problem.space, position_of, problem.suited, limits.tests)[:most_each],
        forest.proposers,
    )
    pool = Pool(problem.space, distinct(np.concatenate(proposed)), scratch_for(problem.space))
    found = search(problem, pool, limits, seed)
    return Writer(problem, inputs, forest.blends, dataset.table.columns).conditions(found)
