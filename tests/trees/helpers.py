from pathlib import Path

import numba
import numpy as np
import pandas as pd

from rulegen.language.expressions import all_of
from rulegen.language.printer import expr_text
from rulegen.language.ruleset import Input
from rulegen.tables.columns import Column, Dataset, Table
from rulegen.tables.training import training_data
from rulegen.trees.fit import fit
from rulegen.trees.options import TreeOptions
from rulegen.trees.pruning import error_based
from rulegen.trees.pruning.error_based import Confidence

TEXTBOOK = Path(__file__).parent.parent / "textbook"


def frame(name):
    return pd.read_csv(TEXTBOOK / f"{name}.csv")


def textbook(name):
    return training_data(TEXTBOOK / f"{name}.csv", None)


def dataset(table, weights=None):
    """A frame as it stands, with none of the reader's guesses. The target is last."""
    *features, target = (column(name, cells) for name, cells in table.items())
    return Dataset(Table({feature.name: feature for feature in features}, len(table)), target, weights)


def column(name, cells):
    cells = pd.Series(cells)
    if cells.dtype.kind in "if":
        return Column(Input(name, "number"), cells.to_numpy(np.float64))
    codes, levels = pd.factorize(cells, sort=True)
    return Column(Input(name, "category"), codes, tuple(levels))


def fitted(data, pruning=None, folds=None, scores=False, **options):
    """ID3 without pruning, unless the options say otherwise."""
    options = TreeOptions(**{"algorithm": "id3", "prune": "none", **options})
    return fit(textbook(data) if isinstance(data, str) else data, options, pruning, folds=folds, scores=scores)


def grown(data, **options):
    return fitted(data, **options).tree


def shape(tree, at=0):
    """The tree as nested dicts by condition, with `class(rows/errors)` for a leaf."""
    branch = tree.outline[at]
    if not branch.n_leaves:
        below = ((place, child) for place, child in enumerate(tree.outline) if child.parent == at)
        return {plain(all_of(child.conditions)): shape(tree, place) for place, child in below}
    if tree.is_regression:
        return round(tree.outcomes[branch.node], 6)
    errors = round(tree.errors[branch.node], 6) if branch.weight else 0
    return f"{tree.outcomes[branch.node]}({round(branch.weight, 6):g}{f'/{errors:g}' if errors else ''})"


def plain(condition):
    return expr_text(condition).replace('"', "").replace(" ", "")


def working(result, stage=-1):
    return pd.DataFrame(result.working[stage].columns)


def upper_limit(errors, rows, confidence=0.25):
    """Only compiled code may call a step."""
    return _limit(float(errors), float(rows), Confidence.of(confidence))


_limit = numba.njit(lambda errors, rows, confidence: error_based.upper_limit(errors, rows, confidence))


def random_table(seed, n_rows, gaps=0.0, n_classes=3):
    """Few distinct values, so that ties abound. With no classes the target is a number."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": rng.integers(0, 6, n_rows).astype(float),
            "b": rng.choice(list("pqrst"), n_rows),
            "c": rng.normal(size=n_rows).round(1),
            "d": rng.choice(list("uv"), n_rows),
            "same": np.ones(n_rows),
        }
    )
    signal = table.a / 2 + table.b.isin(["p", "s"]) + table.c + rng.normal(size=n_rows)
    table = table.mask(rng.random(table.shape) < gaps)
    table["y"] = [f"k{int(abs(value)) % n_classes}" for value in signal] if n_classes else signal.round(1)
    return table
