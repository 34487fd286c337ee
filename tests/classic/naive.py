"""Rule post-pruning as the manual states it, on sets of rows, and a source of awkward tables."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd

from rulegen.engine.run import holds
from rulegen.language.program import Program
from rulegen.language.ruleset import Default, RuleSet


def random_table(seed, n_rows=150, gaps=0.1, regression=False):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.integers(0, 12, n_rows) / 2,
            "z": rng.normal(size=n_rows).round(1),
            "colour": rng.choice(["red", "green", "blue", "grey", "pink"], n_rows),
            "flag": rng.random(n_rows) < 0.5,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9, n_rows), "D"),
        }
    )
    signal = frame.x / 3 + frame.z * frame.flag + (frame.colour == "red") + rng.normal(0, 0.5, n_rows)
    frame = frame.astype({"flag": "boolean"}).mask(rng.random(frame.shape) < gaps)
    return frame.assign(y=signal if regression else np.array(["a", "b", "c"])[np.digitize(signal, [0.7, 1.6])])


def fisher(a, b, u, v):
    tables = (math.comb(a + u, x) * math.comb(b + v, a + b - x) for x in range(a, min(a + b, a + u) + 1))
    return sum(tables) / math.comb(a + b + u + v, a + b)


def postprune(dataset, paths, level):
    """The rules left, each as the rows that it matches and its class, and the default."""
    program = Program(RuleSet(tuple(c.input for c in dataset.features), dataset.target.input, (), Default(0)))
    y = [dataset.target.value(row) for row in range(dataset.n_rows)]
    tests = {test for path in paths for test in path.conditions}
    passing = {test: set(np.flatnonzero(holds(program, program.lower(test), dataset.table))) for test in tests}

    def meeting(conditions):
        return set(range(len(y))).intersection(*(passing[test] for test in conditions))

    def p_value(conditions, at, label):
        others = meeting(conditions[:at] + conditions[at + 1 :])
        sides = others & passing[conditions[at]], others - passing[conditions[at]]
        return fisher(*(sum((y[row] == label) == right for row in side) for side in sides for right in (True, False)))

    rules = {}
    for path in (path for path in paths if path.weight and path.conditions):
        conditions = list(path.conditions)
        while len(conditions) > 1:
            p = [p_value(conditions, at, path.outcome) for at in range(len(conditions))]
            if max(p) <= level + 1e-9:
                break
            del conditions[next(at for at in range(len(p)) if p[at] >= max(p) - 1e-9)]
        rules.setdefault((frozenset(conditions), path.outcome), (meeting(conditions), path.outcome))

    def standing(rule):
        rows, label = rule
        return -Fraction(sum(y[row] == label for row in rows) + 1, len(rows) + 2), -len(rows)

    def errors(rules):
        return sum(next((c for rows, c in rules if row in rows), default) != y[row] for row in range(len(y)))

    ranked, default = sorted(rules.values(), key=standing), max(y, key=y.count)
    while ranked:
        least, last = min((errors(ranked[:at] + ranked[at + 1 :]), -at) for at in range(len(ranked)))
        if least > errors(ranked):
            break
        del ranked[-last]
    return ranked, default
