"""Random rule files over a domain so small that a table can hold a row for every case that a test tells apart."""

import datetime
import itertools

import numpy as np
import pandas as pd
import pyarrow as pa

import rulegen

DOMAINS = {
    "x": [None, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5],
    "y": [None, 0.5, 1.0, 1.5, 2.0, 2.5],
    "c": [None, "a", "A", "b", "B", "other"],
    "flag": [None, False, True],
    "day": [None, *(datetime.date(2024, 1, day) for day in (1, 2, 3, 4))],
}
ALL_ROWS = pd.DataFrame(itertools.product(*DOMAINS.values()), columns=list(DOMAINS))
TABLE = pa.Table.from_pandas(ALL_ROWS)  # the same rows, quicker to read
_RELATIONS = ["<", "<=", ">", ">=", "=", "!="]


def header(rng, plain=False):
    x_markers, exact, c_markers = (not plain and rng.random() < 0.15 for _ in range(3))
    return f"""format 1
        input x: number {"missing {2}" * x_markers}
        input y: number
        input c: {"exact" * exact} category {{"a", "b"}} {'missing {"b"}' * c_markers}
        input flag: boolean
        input day: date
        """


def condition(rng, depth=2, facts=("flag", "known"), numbers=()):
    roll = rng.random()
    if depth and roll < 0.55:
        parts = [condition(rng, depth - 1, facts, numbers) for _ in range(rng.randint(2, 3))]
        return f"({rng.choice([' and ', ' and ', ' or ']).join(parts)})"
    if depth and roll < 0.62:
        return f"not {condition(rng, depth - 1, facts, numbers)}"
    relation, no = rng.choice(_RELATIONS), rng.choice(["", "not "])
    return rng.choice(
        [
            *[f"x {relation} {rng.randint(1, 3)}"] * 3,
            f"{rng.randint(1, 2)} {relation} y",
            f"{rng.randint(1, 2)} <= x < {rng.randint(2, 3)}",
            f"x {no}in {{1, 3}}",
            f"day {relation} 2024-01-0{rng.randint(2, 3)}",
            f'c {no}in {{"{rng.choice("ab")}", "{rng.choice("ab")}"}}',
            f"{no}{rng.choice(facts)}",
            f"{rng.choice(['x', 'c', *facts])} is {no}missing",
            *(f"{number} {relation} {rng.choice([1, 2, 3, 'y'])}" for number in numbers),
        ]
    )


def statements(rng, arithmetic=False):
    """The target and the `let` values, the rules, and the default."""
    is_regression = rng.random() < 0.25
    outcomes = ["1", "2.5", "3"] if is_regression else ['"p"', '"q"', '"r"']
    top = f"target t: {'number' if is_regression else 'category'}\nlet known = {condition(rng, 1, ['flag'])}\n"
    numbers = ["x", "ratio", "x * y", "x - y"] if arithmetic else []
    rules = [
        f"rule r{i}: if {condition(rng, numbers=numbers)} then {rng.choice(outcomes[: rng.randint(1, 3)])}\n"
        for i in range(rng.randint(1, 7))
    ]
    return top + "let ratio = x / y\n", rules, f"default {outcomes[0]}"


def model(rng, arithmetic=False, plain=False):
    top, rules, default = statements(rng, arithmetic)
    return rulegen.parse(header(rng, plain) + top + "".join(rules) + default)


def answers(rules):
    """The prediction and the deciding rule for every row."""
    decided = rulegen.Model(rules).decide(TABLE)
    return np.asarray(decided["prediction"], object), np.asarray(decided["rule"], object)


def predict_one(model, row):
    return tuple(model.decide([dict.fromkeys(model.program.inputs) | row]).iloc[0])
