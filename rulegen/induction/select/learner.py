"""The default learner from end to end: trees, candidates, the search, and the wording of what it found."""

import numpy as np

from rulegen.induction.select.candidates import propose
from rulegen.induction.select.forest import grow_forest
from rulegen.induction.select.goals import MOST_AMOUNTS, Amounts, Classes
from rulegen.induction.select.inputs import encode_inputs
from rulegen.induction.select.layout import scratch_for
from rulegen.induction.select.lists import Pool
from rulegen.induction.select.problem import pose
from rulegen.induction.select.sampling import draw
from rulegen.induction.select.screening import screened
from rulegen.induction.select.search import Limits, search
from rulegen.induction.select.warming import search_compiled_meanwhile
from rulegen.induction.select.wording import Writer
from rulegen.induction.stakes import Stakes
from rulegen.language.expressions import Expr
from rulegen.tables.columns import Dataset


def select_conditions(dataset: Dataset, stakes: Stakes | None, limits: Limits, seed: int) -> list[Expr]:
    """The conditions of the rules, in order. `stakes` is None in regression."""
    if not (dataset.features and limits.rules and dataset.n_rows and np.ptp(dataset.target.data / 2)):
        return []
    # A made-up table often comes from the same seed, and a sample drawn from that very stream would follow its values.
    rng = np.random.default_rng([seed, *b"rulegen"])
    sample = draw(dataset, len(stakes.matrix) if stakes else MOST_AMOUNTS, rng)
    with search_compiled_meanwhile():
        inputs = encode_inputs(sample)
        if not inputs.columns:
            return []
        targets = sample.target.data[inputs.order]
        weights = None if sample.weights is None else sample.weights[inputs.order]
        goal = Classes(targets, weights, stakes) if stakes else Amounts(targets, weights)
        inputs, least_error = screened(inputs, goal, rng)
        forest = grow_forest(inputs.encoding, goal, least_error, rng)
        problem = pose(inputs, goal, forest)
        candidates = propose(forest.proposers, problem, limits.tests)
    found = search(problem, Pool(problem.space, candidates, scratch_for(problem.space)), forest.grower, limits)
    return Writer(problem, inputs, forest.blends, dataset.table.columns).conditions(found)
