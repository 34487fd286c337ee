"""A rule list as one Python file that needs only the standard library."""

import builtins
import keyword
import re
from collections.abc import Iterable
from typing import cast

from rulegen.emitters.options import EmitOptions
from rulegen.emitters.python.conditions import Conditions
from rulegen.emitters.python.layout import Listed, comment, lines, listed, literal
from rulegen.emitters.rendering import comments, heading, identifiers, render
from rulegen.emitters.two_valued import two_valued
from rulegen.errors import RulegenError
from rulegen.language import contract
from rulegen.language import expressions as ex
from rulegen.language.probabilities import SMOOTHING_ROWS, prior
from rulegen.language.program import Program, input_type, marker_keys
from rulegen.language.ruleset import ClassCounts, Default, Input, Rule, Statement
from rulegen.language.words import bare_text, plain_number

_RESERVED = (*keyword.kwlist, *dir(builtins), "row", "math", "datetime", "csv", "re", "sys", "l")
_NEEDS = {
    "_number": {"_text", "_MISSING_WORDS", "_NUMBER", "re"},
    "_date": {"_text", "_MISSING_WORDS", "_ISO_DATE", "re", "datetime"},
    "_boolean": {"_text", "_TRUE_WORDS", "_FALSE_WORDS"},
    "_whole": {"_text", "_NUMBER", "re"},
    "_days": {"datetime"},
}
_CONSTANTS = {
    "_MISSING_WORDS": listed("{", contract.MISSING_WORDS, "}"),
    "_TRUE_WORDS": listed("{", contract.TRUE_WORDS, "}"),
    "_FALSE_WORDS": listed("{", contract.FALSE_WORDS, "}"),
    "_NUMBER": listed("re.compile(", [contract.NUMBER_PATTERN], ")"),
    "_ISO_DATE": listed("re.compile(", [contract.DATE_PATTERN], ")"),
}
_BODY = 4  # the margin of the statements in `decide`
_FORMULA = re.compile(contract.FORMULA_PATTERN)
_HARMLESS = re.compile(f"{contract.SIGNS_PATTERN}| *{contract.NUMBER_PATTERN}%? *")


def python_text(program: Program, options: EmitOptions) -> str:
    if options.form != "select":
        raise RulegenError(f"`--form {options.form}` applies to SQL, not to Python")
    return _Writer(program, options).text()


class _Writer:
    def __init__(self, program: Program, options: EmitOptions) -> None:
        self.program, self.rules, self.options = program, program.rules, options
        self.sources = options.sources(self.rules)
        self.names = identifiers([name for name in self.rules.declared if name in program.used], _RESERVED)
        self.conditions = Conditions(program, self.names)
        self.facts: dict[tuple[str, bool], str] = {}  # a `let` fact has a variable for each truth that is asked about

    def text(self) -> str:
        rules, program = self.rules, self.program
        tests = list(map(self._rule, rules.rules, program.conditions))
        lets = self._lets()
        inputs = [line for item in program.used_inputs for line in self._input(item)]
        blocks = [inputs, lets, *tests, [*_comments(rules.default), *_answer(rules.default, _BODY)]]

        calls = self.conditions.calls
        calls |= {need for call in calls for need in _NEEDS.get(call, ())}
        if any(call.startswith("_") for call in calls):
            calls.add("math")
        outcome_type = type(rules.default.outcome).__name__
        has_counts, cells = self.options.has_probabilities(rules), self._csv_cells()
        tables = {
            "_COLUMNS: list[str]": listed("[", (self.sources[item.name] for item in program.used_inputs), "]"),
            "_HEADER": listed("[", map(_cell, self.options.outputs(rules)), "]"),
            **({"_CELLS": cells} if cells else {}),
            **(self._counts(outcome_type) if has_counts else {}),
            **{name: code for name, code in _CONSTANTS.items() if name in calls},
        }
        return render(
            "python.py.jinja",
            heading=map(comment, heading(rules)),
            outcome_type=outcome_type,
            blocks=[block for block in blocks if block],
            constants=[line for name, code in tables.items() for line in lines(f"{name} = ", code)],
            calls=calls,
            has_markers=any(item.markers for item in program.used_inputs),
            has_cells=bool(cells),
            has_counts=has_counts,
            smoothing_rows=SMOOTHING_ROWS,
            writes_probabilities=self.options.probabilities,
        )

    def _input(self, item: Input) -> list[str]:
        reader = "_exact" if item.exact and input_type(item) == "text" else f"_{input_type(item)}"
        self.conditions.calls.add(reader)
        call = Listed(f"{reader}(", ("row", *map(literal, [self.sources[item.name], *marker_keys(item)])), ")")
        return [*_comments(item), *lines(f"{self.names[item.name]} = ", call, margin=_BODY)]

    def _lets(self) -> list[str]:
        """From last to first, since a later statement decides which truths of an earlier fact are needed."""
        found: list[str] = []
        for let in reversed(self.rules.lets):
            if let.name not in self.program.used:
                continue
            value, own = self.program.lets[let.name], _comments(let)
            if self.program.kind(value) == "number":
                number = literal(value.value) if isinstance(value, ex.Literal) else self.conditions.value(value)
                own.append(f"{self.names[let.name]} = {number}")
            for truth in True, False:
                if key := self.facts.get((let.name, truth)):
                    code = self.conditions.fact(two_valued(self.program, value, truth, self._named))
                    own += lines(f"{self.names[key]} = ", code, margin=_BODY)
            found[:0] = own
        return found

    def _named(self, name: str, truth: bool) -> ex.Expr:
        if (name, truth) not in self.facts:
            key = self.facts[name, truth] = name if truth else f"{name}\0is false"
            if not truth:
                self.names |= identifiers([key], [*_RESERVED, *self.names.values()])
        return ex.Name(self.facts[name, truth])

    def _rule(self, rule: Rule, condition: ex.Expr) -> list[str]:
        test = self.conditions.fact(two_valued(self.program, condition, True, self._named))
        answer = (f"    {line}" for line in _answer(rule, 2 * _BODY))
        return [*_comments(rule), *lines("if ", test, ":", _BODY), *answer]

    def _csv_cells(self) -> Listed | None:
        """What the filter writes for each rule, unless that is simply the decision."""
        cells = {d.name: [_cell(bare_text(d.outcome)), _cell(d.name)] for d in self.rules.deciders}
        if all(cells[d.name] == [str(d.outcome), d.name] for d in self.rules.deciders):
            return None
        return Listed("{", tuple(listed(f"{literal(name)}: [", own, "]") for name, own in cells.items()), "}")

    def _counts(self, outcome_type: str) -> dict[str, Listed]:
        """The counts as in the rule file. A table of probabilities would grow with rules times classes."""
        added = _weights("", prior(self.rules).items())
        counts = (_weights(f"{literal(d.name)}: ", cast(ClassCounts, d.counts).weights) for d in self.rules.deciders)
        return {"_PRIOR": added, f"_COUNTS: dict[str, dict[{outcome_type}, float]]": Listed("{", tuple(counts), "}")}


def _weights(before: str, weights: Iterable[tuple[ex.Value, float]]) -> Listed:
    entries = (f"{literal(label)}: {literal(plain_number(float(weight)))}" for label, weight in weights)
    return Listed(before + "{", tuple(entries), "}")


def _answer(decider: Rule | Default, margin: int) -> list[str]:
    flat = lines("return ", listed("", [decider.outcome, decider.name], ""), margin=margin)
    return flat if len(flat) == 1 else ["return (", *flat[1:-1], ")"]


def _comments(statement: Statement) -> list[str]:
    return list(map(comment, comments(statement)))


def _cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
