"""Rows that tell faithful code from nearly faithful code: where one test, or the order of two rules, decides."""

import contextlib
import dataclasses
import datetime
import functools
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.program import Program, input_type
from rulegen.language.ruleset import Input, Rule
from rulegen.logic.case import Row
from rulegen.logic.grid import Undecided
from rulegen.logic.space import Space
from rulegen.logic.witnesses import witness, witnesses

_MOST_ASKED_TESTS = 15_000  # summed over all questions to the reasoner
_MOST_PAIRS = 3_000
_QUESTION_SHARE = 0.01  # of the reasoner's budget
_MOST_VARIED = 50_000
_MOST_MIXED = 2_000
# Rows times inputs, and rows times rules. Within these, fewer rows are made for a wide or a long list.
_MOST_CELLS = 1_000_000
_MOST_RULES_TRIED = 20_000_000
_BESIDE_ZERO = 1e-30  # the doubles next to zero are too small for some engines to compute with


def probes(program: Program) -> list[Row]:
    """Each row has all of `program.used_inputs`."""
    conditions, pools = program.conditions, _telling_values(program, program.conditions)
    most = min(_MOST_VARIED, _MOST_CELLS // max(len(pools), 1), _MOST_RULES_TRIED // max(len(conditions), 1))
    starts = [(row, conditions[at : at + 1]) for at, row in enumerate(witnesses(program)) if row is not None]
    starts += [(row, (test,)) for row, test in itertools.islice(_pivotal_rows(program), most // 2)]
    bases = [row for row, _ in starts] or [dict.fromkeys(pools)]
    varied = itertools.islice(_varied(program, starts), most)
    mixed = itertools.islice(_mixed(bases, pools), min(_MOST_MIXED, most // 4))
    return list({tuple(map(row.get, pools)): row for row in itertools.chain(bases, varied, mixed)}.values())


def _varied(program: Program, starts: list[tuple[Row, tuple[Expr, ...]]]) -> Iterator[Row]:
    """Each row with one input of its tests changed. Every input gets its first value before any gets its second."""
    telling = functools.cache(functools.partial(_telling_values, program))
    choices = [(row, name, values) for row, tests in starts for name, values in telling(tests).items()]
    for rank in itertools.count():
        if not (choices := [choice for choice in choices if rank < len(choice[2])]):
            return
        yield from (row | {name: values[rank]} for row, name, values in choices)


def _mixed(bases: list[Row], pools: dict[str, list[Any]]) -> Iterator[Row]:
    """Rows with a random share of their inputs changed."""
    rng = random.Random(0)
    while True:
        share = rng.random()
        yield rng.choice(bases) | {name: rng.choice(values) for name, values in pools.items() if rng.random() < share}


def _pivotal_rows(program: Program) -> Iterator[tuple[Row, Expr]]:
    """For each test, rows on which it alone settles its rule. Then, for each two rules, a row that meets both."""
    rules, n_rules = program.rules, len(program.conditions)
    questions, size = [], 0
    for question in _questions(program):
        if (size := size + len(ex.conjuncts(question[2]))) > _MOST_ASKED_TESTS:
            break
        questions.append(question)
    # The questions join the rules, so that the space is cut at their tests too.
    extra = tuple(Rule("", question, rules.default.outcome) for _, _, question in questions)
    with contextlib.suppress(Undecided):
        space = Space(Program(dataclasses.replace(rules, rules=rules.rules + extra)))
        clauses = space.views[0].clause_list
        regions = clauses.regions
        asked = ((at, test, region) for (at, test, _), region in zip(questions, regions[n_rules:], strict=False))
        pairs = ((at, at + gap) for gap in range(1, n_rules) for at in range(n_rules - gap))
        overlaps = ((a, ex.Literal(True), space.grid.meet([regions[a], regions[b]])) for a, b in pairs)
        for at, test, region in itertools.chain(asked, itertools.islice(overlaps, _MOST_PAIRS)):
            space.grid.ration(_QUESTION_SHARE)
            with contextlib.suppress(Undecided):
                if (row := witness(space, [clauses.reaching(region, at)])) is not None:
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


def _telling_values(program: Program, facts: Sequence[Expr]) -> dict[str, list[Any]]:
    """For each input that the facts read: values at and beside their constants, missing ones and unseen ones."""
    needed = program.rules.needs(facts)
    constants = defaultdict(list)
    for expr in ex.distinct_tests((*facts, *(value for name, value in program.lets.items() if name in needed))):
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
        sides = itertools.product(constants, (-1, 1))
        beside = (math.nextafter(c, side * math.inf) if c else side * _BESIDE_ZERO for c, side in sides)
        return [*map(float, constants), None, *beside, 0.0, 1.0, -7.5, 1000.0, math.nan, math.inf, -math.inf]
    if kind == "date":
        days = (day.toordinal() + step for day in (*constants, datetime.date(2000, 2, 29)) for step in (0, -1, 1))
        return [*(datetime.date.fromordinal(day) for day in days if 0 < day <= datetime.date.max.toordinal()), None]
    if kind == "whole":
        return [*constants, min([0, *constants]) - 1, None]
    if kind == "text":
        spellings = (spelling for text in constants for spelling in (text, text.upper(), f" {text} ", f"{text}x"))
        return [*spellings, "an unseen value", "", " ", None]
    return [True, False, None]
