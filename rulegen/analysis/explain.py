"""Says why a row gets its answer, and what would change it."""

import bisect
import dataclasses
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, cast

from rulegen.analysis.reasons import Counterfactual, Derived, Explanation, Reason, Result
from rulegen.analysis.wording import value_text
from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr, Value
from rulegen.language.fingerprints import counts_state
from rulegen.language.printer import expr_text
from rulegen.language.probabilities import probabilities
from rulegen.language.program import Program
from rulegen.language.ruleset import Counts, Let, Rule
from rulegen.language.words import name_text
from rulegen.layout import listed
from rulegen.logic.case import Case, Row
from rulegen.logic.grid import Region, Undecided
from rulegen.logic.nearest import Nearest
from rulegen.logic.space import Space

_SEARCH_SHARE = 0.25
_RESULTS: dict[bool | None, Result] = {True: "true", False: "false", None: "unknown"}


def explain(program: Program, row: Row, notes: tuple[str, ...] = ()) -> Explanation:
    explanation = dataclasses.replace(Reasoning(program, row).explanation(), notes=notes)
    try:
        change = _counterfactual(program, row)
    except Undecided as undecided:
        return dataclasses.replace(explanation, remark=f"No change that gives another answer was found: {undecided}.")
    remark = None if change else "No change of the inputs gives another answer."
    return dataclasses.replace(explanation, counterfactual=change, remark=remark)


class Reasoning:
    """The reasons for one row. A used input that the row lacks was not asked for, and is run as missing."""

    def __init__(self, program: Program, row: Row) -> None:
        self.program, self.rules, self.row = program, program.rules, row
        self._case = Case(program, row)
        self._read: set[str] = set()
        self._is_complete = all(column.name in row for column in program.used_inputs)

    def explanation(self) -> Explanation:
        rules, position = self.rules, self._case.decide()
        decider = rules.deciders[position]
        met = tuple(self.reasons(decider)) if isinstance(decider, Rule) else ()
        failed = tuple(reason for rule in rules.rules[:position] for reason in self._failures(rule))
        read = rules.needs(map(ex.Name, self._read))
        settled = (let for let in rules.lets if let.name in read and not self._is_open(ex.Name(let.name)))
        derived = tuple(map(self._derived, settled))
        probability = support = None
        if counts_state(rules) == "current" and all(reason.result != "not asked" for reason in met + failed):
            support = cast(Counts, decider.counts).rows
            if not rules.is_regression:
                probability = probabilities(rules)[position][rules.classes.index(cast(Value, decider.outcome))]
        comments = tuple(comment.text for comment in decider.comments)
        answer = rules.target.name, decider.outcome, decider.name
        return Explanation(*answer, self.row, met, failed, derived, comments, probability, support)

    def reasons(self, rule: Rule) -> Iterator[Reason]:
        return (self._reason(rule, part) for part in ex.conjuncts(rule.condition))

    def _failures(self, rule: Rule) -> list[Reason]:
        failed = [part for part in ex.conjuncts(rule.condition) if not self._truth(part)]
        return [self._reason(rule, part) for part in [part for part in failed if not self._is_open(part)] or failed]

    def _reason(self, rule: Rule, part: Expr) -> Reason:
        result: Result = "not asked" if self._is_open(part) else _RESULTS[self._truth(part)]
        return Reason(rule.name, expr_text(part), result, self._values_in(part))

    def _truth(self, fact: Expr) -> bool | None:
        return cast(bool | None, self._case.value(self.program.lower(fact)))

    def _is_open(self, expr: Expr) -> bool:
        """Whether the inputs that were not asked for have a say in an expression."""
        if self._is_complete:
            return False
        if isinstance(expr, ex.Name):
            formula = self.program.lets.get(expr.name)
            return self._is_open(formula) if formula else expr.name not in self.row
        known = [part for part in ex.children(expr) if not self._is_open(part)]
        values = [self._case.value(self.program.lower(part)) for part in known]
        if isinstance(expr, ex.And | ex.Or):
            return len(known) < len(expr.parts) and isinstance(expr, ex.Or) not in values
        return len(known) < len(ex.children(expr)) and (None not in values or isinstance(expr, ex.Between))

    def _values_in(self, expr: Expr) -> str:
        names = list(dict.fromkeys(node.name for node in ex.walk(expr) if isinstance(node, ex.Name)))
        self._read.update(names)
        return listed([f"{name_text(name)} {self._state(name)}" for name in names], most=len(names))

    def _derived(self, let: Let) -> Derived:
        values = self._values_in(let.value)
        because = self._state(let.name) + (f", as {values}" if values else "")
        return Derived(let.name, expr_text(let.value), self._case.value(ex.Name(let.name)), because)

    def _state(self, name: str) -> str:
        if self._is_open(ex.Name(name)):
            return "was not asked for" if name in self.program.inputs else "was not worked out"
        if name in self.row:
            return f"is {value_text(self.row[name])}"
        value = self._case.value(ex.Name(name))
        if value is None and self.program.kind(ex.Name(name)) == "boolean":
            return "is unknown"
        return f"is {value_text(self._short(value) if isinstance(value, float) else value)}"

    def _short(self, number: float) -> float:
        """Rounded, unless that would take it onto or over a number in the rules."""
        rounded = round(number, 2) if abs(number) >= 10_000 else float(f"{number:.6g}")
        low, high = sorted((number, rounded))
        return rounded if bisect.bisect_left(self._numbers, low) == bisect.bisect_right(self._numbers, high) else number

    @cached_property
    def _numbers(self) -> list[float]:
        tests = ex.distinct_tests((*self.program.lets.values(), *self.program.conditions))
        nodes = (node for test in tests for node in ex.walk(test))
        constants: Iterator[Collection[Any]] = (
            node.values if isinstance(node, ex.Member) else [node.value] if isinstance(node, ex.Literal) else ()
            for node in nodes
        )
        return sorted(value for values in constants for value in values if isinstance(value, float))


def _counterfactual(program: Program, row: Row) -> Counterfactual | None:
    """Inputs become missing or take unlisted values only where nothing else would do."""
    space = Space(program)
    grid, rules, search = space.grid, space.views[0].clause_list, Nearest(space, row)
    outcome = rules.clauses[Case(program, row).decide()].outcome
    for within in (space.ordinary | space.locate(row), grid.all):
        grid.ration(_SEARCH_SHARE)
        changed = search.row_in(rules.concluding_otherwise(Region(within), outcome))
        if changed is not None:
            decider = program.rules.deciders[Case(program, changed).decide()]
            steps = {name: (row[name], value) for name, value in changed.items() if value != row[name]}
            return Counterfactual(steps, decider.outcome, decider.name)
    if space.terms and any(clause.outcome != outcome for clause in rules.clauses):
        raise Undecided("the rules use arithmetic, which is searched one input at a time")
    return None
