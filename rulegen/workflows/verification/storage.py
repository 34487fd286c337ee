"""Rows of native values as a database might store them: in typed columns, or all as text."""

import datetime
import functools
import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulegen.engine.run import values
from rulegen.language import expressions as ex
from rulegen.language.contract import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS
from rulegen.language.program import Program, input_type, marker_keys
from rulegen.language.ruleset import Input
from rulegen.logic.case import Row
from rulegen.sql.quoting import sqlite_number
from rulegen.tables.columns import Table

TYPES = {"number": pa.float64(), "whole": pa.int64(), "date": pa.date32(), "boolean": pa.bool_(), "text": pa.string()}

Cells = dict[str, pa.Array]


def typed(inputs: Sequence[Input], rows: Sequence[Row]) -> Cells:
    return {item.name: pa.array([row[item.name] for row in rows], TYPES[input_type(item)]) for item in inputs}


def as_text(inputs: Sequence[Input], rows: Sequence[Row], rng: random.Random) -> Cells:
    """The same values, each in one of the spellings that the input contract allows."""
    cells = {}
    for item in inputs:
        spellings = functools.cache(functools.partial(_spellings, item))
        choices = zip((spellings(row[item.name]) for row in rows), rng.randbytes(len(rows)), strict=True)
        cells[item.name] = pa.array([own[draw % len(own)] for own, draw in choices], pa.string())
    return cells


def out_of_range(program: Program, table: Table) -> NDArray[np.bool_]:
    """The rows on which some arithmetic overflows, or underflows to zero."""
    found = np.zeros(table.n_rows, bool)
    lets = (value for name, value in program.lets.items() if name in program.used)
    nodes = (node for expr in ex.distinct_tests((*lets, *program.conditions)) for node in ex.walk(expr))
    for node in {node for node in nodes if isinstance(node, ex.Arithmetic)}:
        left, right, result = (values(program, part, table) for part in (node.left, node.right, node))
        is_lost = np.isnan(result) | (result == 0) & (node.operator in "*/")
        found |= is_lost & (np.abs(left) > 0) & (np.abs(right) > 0)
    return found


def _spellings(item: Input, value: Any) -> list[str | None]:
    kind = input_type(item)
    if kind == "text":
        return [value]
    markers = [marker for marker in marker_keys(item) if isinstance(marker, str)]
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        words = [*markers, *(MISSING_WORDS if kind in ("number", "date") else ())]
        return [None, "", " ", *words, *(word.upper() for word in words if word.isascii())]
    if isinstance(value, bool):
        words = [word for word in (TRUE_WORDS if value else FALSE_WORDS) if word not in markers]
        plain = [*words, *map(str.upper, words)]
    elif isinstance(value, datetime.date):
        plain = [f"{value}{time}" for time in ("", " 00:00:00", "T23:59:59", "T23:30:00-05:00")]
    else:
        plain = [sqlite_number(value)] if kind == "number" else [str(value), f"{value}.0"]
    return [*plain, f" {plain[0]} "]
