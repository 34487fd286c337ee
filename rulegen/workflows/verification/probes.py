"""Rows that tell faithful code from nearly faithful code: where one test, or the order of two rules, decides."""

import contextlib
import dataclasses
import datetime
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.language.ruleset import Input, Rule
from rulegen.logic.case import Row
from rulegen.logic.grid import Region, Undecided
from rulegen.logic.space import Space
from rulegen.logic.witnesses import witness, witnesses
from rulegen.sql.operands import input_type

_MOST_ASKED_TESTS = 15_000  # summed over all questions to the reasoner
_MOST_PAIRS = 3_000
_QUESTION_SHARE = 0.01  # of the reasoner's budget
_MOST_VARIED = 50_000
_RANDOM_ROWS = 2_000
_BESIDE_ZERO = 1e-30  # the doubles next to zero are too small for some engines to compute with


def probes(program: Program, seed: int = 0) -> list[Row]:
    """Each row has all of `program.used_inputs`."""
    rng, conditions = random.Random(seed), program.conditions
    found = witnesses(program)
    starts = [(row, conditions[at : at + 1]) for at, row in enumerate(found) if row is not None]
    starts += [(row, (test,)) for row, test in _pivotal_rows(program)]
    varied = (
        row | {name: value}
        for row, tests in starts
        for name, values in _telling_values(program, tests).items()
        for value in values
    )
    pools = _telling_values(program, conditions)
    bases = [row for row, _ in starts] or [dict.fromkeys(pools)]
    mixed = (
        rng.choice(bases) | {name: rng.choice(values) for name, values in pools.items() if rng.random() < share}
        for share in (rng.random() for _ in range(_RANDOM_ROWS))
    )
    rows = itertools.chain(bases, itertools.islice(varied, _MOST_VARIED), mixed)
    return list({tuple(map(row.get, pools)): row for row in rows}.values())


def _pivotal_rows(program: Program) -> Iterator[tuple[Row, Expr]]:
    """For each test, rows on which it alone settles its rule. Then, for each two rules, a row that meets both."""
    rules = program.rules
    questions, size = [], 0
    for question in _questions(program):
        if (size := size + len(ex.conjuncts(question[2]))) > _MOST_ASKED_TESTS:
            break
        questions.append(question)
    extra = tuple(Rule("", question, rules.default.outcome) for _, _, question in questions)
    with contextlib.suppress(Undecided):
        space = Space(Program(dataclasses.replace(rules, rules=rules.rules + extra)))
        regions = space.views[0].clause_list.regions
        asked = ((at, test, regions[len(rules.rules) + i]) for i, (at, test, _) in enumerate(questions))
        pairs = ((at, at + gap) for gap in range(1, len(rules.rules)) for at in range(len(rules.rules) - gap))
        overlaps = ((a, ex.Literal(True), space.grid.meet([regions[a], regions[b]])) for a, b in pairs)
        for at, test, region in itertools.chain(asked, itertools.islice(overlaps, _MOST_PAIRS)):
            space.grid.ration(_QUESTION_SHARE)
            with contextlib.suppress(Undecided):
                row = witness(space, [Region(region.box, (*region.holes, *regions[:at]))])
                if row is not None:
                    yield row, test


def _questions(program: Program) -> Iterator[tuple[int, Expr, Expr]]:
    """The position of a rule, one of its tests, and a condition that a row for that test must meet."""
    for at, condition in enumerate(program.conditions):
        for test, context in _tests(program, condition, ()):
            match test:
                case ex.Compare(left, _, right):
                    cases: list[Expr] = [ex.Compare(left, "=", right), ex.IsMissing(left), test, ex.Not(test)]
                case ex.Member(subject):
                    cases = [ex.IsMissing(subject), test, ex.Not(test)]
                case ex.Name():
                    cases = [ex.IsMissing(test), test, ex.Not(test)]
                case _:
                    cases = [test, ex.Not(test)]
            yield from ((at, test, ex.all_of([*context, case])) for case in cases)


def _tests(program: Program, fact: Expr, context: tuple[Expr, ...]) -> Iterator[tuple[Expr, tuple[Expr, ...]]]:
    """Each single test, with what must hold of the others for it to matter."""
    match fact:
        case ex.And(parts) | ex.Or(parts):
            neutral = parts if isinstance(fact, ex.And) else tuple(map(ex.Not, parts))
            for at, part in enumerate(parts):
                yield from _tests(program, part, context + neutral[:at] + neutral[at + 1 :])
        case ex.Not(operand):
            yield from _tests(program, operand, context)
        case ex.Name(name) if name in program.lets:
            yield from _tests(program, program.lets[name], context)
        case _:
            yield fact, context


def _telling_values(program: Program, facts: Iterable[Expr]) -> dict[str, list[Any]]:
    """For each input that the facts read: values at and beside their constants, missing ones and unseen ones."""
    facts = list(facts)
    needed = program.rules.needs(facts)
    constants = defaultdict(list)
    for expr in (*facts, *(value for name, value in program.lets.items() if name in needed)):
        for node in ex.walk(expr):
            match node:
                case ex.Compare(ex.Name(name), _, ex.Literal(value)):
                    constants[name].append(value)
                case ex.Member(ex.Name(name), values):
                    constants[name] += values
    return {name: _values(program.inputs[name], constants[name]) for name in sorted(needed & program.inputs.keys())}


def _values(column: Input, constants: list[Any]) -> list[Any]:
    kind = input_type(column)
    constants = [*dict.fromkeys(constants), *(m for m in column.markers if kind == "text" or not isinstance(m, str))]
    if kind == "number":
        beside = (
            math.nextafter(c, side * math.inf) if c else side * _BESIDE_ZERO for c in constants for side in (-1, 1)
        )
        return [*map(float, constants), *beside, 0.0, 1.0, -7.5, 1000.0, None, math.nan, math.inf, -math.inf]
    if kind == "date":
        days = (day.toordinal() + step for day in (*constants, datetime.date(2000, 2, 29)) for step in (-1, 0, 1))
        return [*(datetime.date.fromordinal(day) for day in days if 0 < day <= datetime.date.max.toordinal()), None]
    if kind == "whole":
        return [*constants, min([0, *constants]) - 1, None]
    if kind == "text":
        spellings = (spelling for text in constants for spelling in (text, text.upper(), f" {text} ", f"{text}x"))
        return [*spellings, "an unseen value", "", " ", None]
    return [True, False, None]
