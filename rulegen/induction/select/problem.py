"""Turns the rows and the forest's votes into what the search maximises."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel
from rulegen.induction.bitsets import Bits, pack
from rulegen.induction.select.forest import Forest
from rulegen.induction.select.goals import Goal
from rulegen.induction.select.inputs import Inputs
from rulegen.induction.select.layout import COLUMN, Space
from rulegen.trees.encoding import Codes, Floats

_TRUST = 0.45  # in the votes on a real row, against its own target
_BLEND_TRUST = 0.7  # in the votes on a blend, against its parent's target
_BLEND_SHARE = 0.7  # of the total weight
_MOST_SURCHARGE = 2.5  # on a condition under uneven stakes, where a lucky one picks out the heaviest rows
_JUDGED_ROWS = 16_384  # are enough for condition elimination
_UNIT, _LARGEST = 2.0**16, 2.0**30  # of the integers that stand for one row's worth, and for the largest
_STANDARD_ERRORS = 0.75  # that a list must gain to be worth e times its length
_LEAST_GROWTH_GAIN = 0.0005  # of the baseline's loss, which bounds a list even where there is no noise


@dataclass(frozen=True, eq=False)
class Problem:
    """Prices are in the units of `space.worth`, whose last outcome is abstention."""

    space: Space
    plain_space: Space  # with the worth by the real rows' own targets alone
    stakes: Floats  # what a mistake on each row costs
    suited: Bits  # for each outcome, which of the first rows it is right for
    chance_gain: float  # what a condition can gain from noise
    growth_gain: float  # what the list must gain to be worth e times its length


def pose(inputs: Inputs, goal: Goal, forest: Forest) -> Problem:
    n_rows, parents = len(goal.targets), forest.blends.parents
    truth = np.vstack([goal.truth, goal.truth[parents]])
    share = _BLEND_SHARE if len(parents) else 0.0
    portions = np.append(np.full(n_rows, 1 - share), np.full(len(parents), share * n_rows / max(1, len(parents))))
    trust = np.append(np.full(n_rows, _TRUST), np.full(len(parents), _BLEND_TRUST))[:, None]
    beliefs = truth + trust * (forest.beliefs - truth)
    origins = np.append(np.arange(n_rows), parents)
    regret, plain = _regret(goal, beliefs, portions * goal.weights[origins]), _regret(goal, goal.truth, goal.weights)
    unit = min(_UNIT, _LARGEST / max(regret.max(), plain.max(), goal.stakes.max()))
    worth, plain_worth = np.zeros((2, goal.n_outcomes + 1, len(beliefs)), np.int32)
    worth[:-1], plain_worth[:-1, :n_rows] = regret * -unit, plain * -unit
    # Uneven stakes leave fewer rows' worth of evidence, each of which weighs more.
    heft = float(np.mean(goal.stakes**2))
    doubt = _STANDARD_ERRORS * goal.standard_error(forest.error, n_rows / heft) * heft
    space, baseline = _space(inputs, forest.codes, worth), float(plain.sum(axis=1).min())
    return Problem(
        space=space,
        plain_space=space._replace(worth=plain_worth),
        stakes=portions * goal.stakes[origins] * unit,
        suited=pack(goal.suited(beliefs[:_JUDGED_ROWS], forest.error)),
        chance_gain=goal.chance_gain(forest.error, n_rows / heft) * heft * min(heft, _MOST_SURCHARGE) * unit,
        growth_gain=(doubt + _LEAST_GROWTH_GAIN * baseline) * unit,
    )


def _regret(goal: Goal, beliefs: Floats, weights: Floats) -> Floats:
    """For each outcome and row, how much worse it is than the row's best."""
    losses = goal.losses(beliefs)
    losses -= losses.min(axis=0)
    losses *= weights
    return losses


def _space(inputs: Inputs, codes: Codes, worth: NDArray[np.int32]) -> Space:
    n_rows, n_codes = codes.shape[1], inputs.encoding.n_codes
    columns = np.zeros(len(n_codes), COLUMN)
    columns["n_codes"], columns["offset"] = n_codes, n_codes.cumsum() - n_codes
    columns["n_named"], columns["ordered"] = n_codes - 1 - inputs.has_rest, inputs.encoding.ordered
    everything = pack(np.ones(n_rows, bool))
    cells, prefixes = np.empty((n_rows, len(columns)), np.uint16), np.zeros((n_codes.sum(), len(everything)), np.int64)
    space = Space(columns, cells, prefixes, everything, worth)
    _index_rows(codes, space)
    return space


@kernel
def _index_rows(codes: Codes, space: Space) -> None:
    for position in range(len(space.columns)):
        column = space.columns[position]
        for row in range(codes.shape[1]):
            cell = space.cells[row, position] = np.uint16(column.offset + codes[position, row])
            space.prefixes[cell, row >> 6] |= 1 << (row & 63)
        for code in range(column.offset + 1, column.offset + column.n_codes):
            for at in range(space.prefixes.shape[1]):
                space.prefixes[code, at] |= space.prefixes[code - 1, at]
