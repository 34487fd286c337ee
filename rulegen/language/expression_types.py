"""Checks the names, types and size of expressions."""

import re
from collections.abc import Iterable
from typing import NamedTuple, cast

from rulegen.errors import closest
from rulegen.language import expressions as ex
from rulegen.language.expressions import Constant, Expr, Span, Value
from rulegen.language.limits import MOST_DEPTH, MOST_LET_TERMS, too_deep
from rulegen.language.program import as_member, kind_of_constant, value_type
from rulegen.language.ruleset import Input, Kind, Let, RuleSet
from rulegen.language.words import Mistake, constant_text, name_text

_HOLDS = {str: "text", int: "whole numbers", bool: "true or false"}
_NOUNS: dict[Kind, str] = {"number": "a number", "date": "a date", "category": "text", "boolean": "true or false"}
_SPELLINGS = {"date": "write a date as 2024-01-31, without quotes", "boolean": "write `true` or `false`"}


class _Shape(NamedTuple):
    kind: Kind
    depth: int = 1
    terms: int = 1


def check_choices(values: Iterable[Constant], holds: type, name: str, span: Span | None) -> None:
    """All values of one category have one type."""
    for value in values:
        text = constant_text(value)
        if type(value) not in _HOLDS:
            kinds = f'a category holds text, as in "{text}", or whole numbers, or booleans'
            raise Mistake(f"{text} cannot be a value of `{name}`", span, kinds)
        if type(value) is not holds:
            advice = f'write it in double quotes: "{text}"' if holds is str else None
            message = f"`{name}` holds {_HOLDS.get(holds, 'numbers')}, so {text} cannot be one of its values"
            raise Mistake(message, span, advice)


class ExpressionTypes:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self.shapes = {column.name: _Shape(column.kind) for column in rules.inputs}
        self.holds = {column.name: value_type(column) for column in rules.inputs if column.values}
        self.let_terms = 0

    def value_type(self, column: Input) -> type[Value]:
        """A category without a list of values takes its type from its first test."""
        return self.holds.get(column.name, str)

    def define(self, let: Let) -> None:
        depth, terms = self._measure(let.value)
        kind = self._kind(let.value)
        if kind not in ("number", "boolean"):
            raise Mistake("a `let` names a number or a fact", let.value.span, "use this value directly")
        self.shapes[let.name] = _Shape(kind, depth + 1, terms)

    def check_condition(self, condition: Expr) -> None:
        self._measure(condition)
        self._fact(condition)

    def _measure(self, expr: Expr) -> tuple[int, int]:
        """Depth and terms. It uses no recursion, since it is what makes recursion safe for everything after it."""
        deepest = terms = 0
        stack = [(expr, 0)]
        while stack:
            node, above = stack.pop()
            shape = self.shapes.get(node.name) if isinstance(node, ex.Name) else None
            depth, size = (shape.depth, shape.terms) if shape else (1, 1)
            deepest, terms = max(deepest, above + depth), terms + size
            self.let_terms += size - 1
            if deepest > MOST_DEPTH:
                raise too_deep(expr.span)
            if self.let_terms > MOST_LET_TERMS:
                raise Mistake(f"written out, the `let` values pass the limit of {MOST_LET_TERMS:,} terms", expr.span)
            stack += [(child, above + 1) for child in ex.children(node)]
        return deepest, terms

    def _kind(self, expr: Expr) -> Kind:
        match expr:
            case ex.Name():
                return self._lookup(expr)
            case ex.Literal(value):
                return kind_of_constant(value)
            case ex.Negate() | ex.Arithmetic():
                self._arithmetic(expr)
                return "number"
            case ex.Compare(left, relation, right):
                self._comparison(expr, left, relation, right)
            case ex.Between(low, low_relation, subject, high_relation, high):
                self._comparison(expr, low, low_relation, subject)
                self._comparison(expr, subject, high_relation, high)
            case ex.Member():
                self._membership(expr, self._kind(expr.subject))
            case ex.IsMissing(subject):
                self._kind(subject)
                self._not_constant(subject)
            case _:
                for part in ex.children(expr):
                    self._fact(part)
        return "boolean"

    def _lookup(self, name: ex.Name, beside: Kind | None = None) -> Kind:
        if name.name in self.shapes:
            return self.shapes[name.name].kind
        if name.name == self.rules.target.name:
            raise Mistake(f"`{name.name}` is the target, so it cannot be tested", name.span)
        if name.name in self.rules.declared:
            raise Mistake(f"`{name.name}` is used before its `let`", name.span, "a `let` may use only earlier ones")
        if name.name.lower() in ("null", "none", "nan"):
            advice = "test for a missing value with `is missing`"
        elif beside == "category":
            advice = f"if it is a value, write it in double quotes: {constant_text(name.name)}"
        elif match := closest(name.name, self.shapes):
            advice = f"did you mean `{match}`?"
        else:
            advice = f"declare it first, as in: input {name_text(name.name)}: number"
        raise Mistake(f"unknown name `{name.name}`", name.span, advice)

    def _fact(self, expr: Expr) -> None:
        if self._kind(expr) != "boolean":
            advice = 'compare it with something; for several values, write `colour in {"red", "blue"}`'
            raise Mistake(f"{self._said(expr)}, not a condition", expr.span, advice)

    def _arithmetic(self, expr: ex.Negate | ex.Arithmetic) -> None:
        operands = ex.children(expr)
        kinds = [self._kind(operand) for operand in operands]
        if isinstance(expr, ex.Arithmetic) and expr.operator == "-" and kinds == ["date", "date"]:
            return
        for operand, kind in zip(operands, kinds, strict=True):
            if kind != "number":
                advice = "a date minus a date gives days, as in `paid - billed > 30`" if kind == "date" else None
                raise Mistake(f"arithmetic needs numbers, and {self._said(operand)}", operand.span, advice)

    def _comparison(self, test: Expr, left: Expr, relation: ex.Relation, right: Expr) -> None:
        kind = self._kind(left)
        other = self._lookup(right, beside=kind) if isinstance(right, ex.Name) else self._kind(right)
        if kind == other and kind in ("number", "date"):
            return
        subject, subject_kind = (right, other) if isinstance(left, ex.Literal) else (left, kind)
        if member := as_member(test):
            self._membership(member, kind if member.subject is left else other)
        elif subject_kind in ("number", "date"):
            raise self._mismatch(subject, subject_kind, left if subject is right else right, test.span)
        elif relation in ("=", "!="):
            raise Mistake(f"{self._said(subject)}, which can be compared only with a written value", test.span)
        else:
            advice = "test it with `=`, `!=`, `in` or `not in`"
            raise Mistake(f"{self._said(subject)}, which has no order for `{relation}`", test.span, advice)

    def _membership(self, test: ex.Member, kind: Kind) -> None:
        if kind == "category":
            self._not_constant(test.subject)
            name = cast(ex.Name, test.subject).name
            holds = self.holds.setdefault(name, cast(type[Value], type(test.values[0])))
            check_choices(test.values, holds, name, test.span)
            return
        for value in test.values:
            if kind_of_constant(value) != kind:
                raise self._mismatch(test.subject, kind, ex.Literal(value), test.span)

    def _not_constant(self, subject: Expr) -> None:
        if isinstance(subject, ex.Literal):
            raise Mistake("a test needs a name", subject.span, "names with spaces go in backticks, not in quotes")

    def _mismatch(self, subject: Expr, kind: Kind, other: Expr, span: Span | None) -> Mistake:
        quoted = isinstance(other, ex.Literal) and isinstance(other.value, str) and re.search(r"\d", other.value)
        advice = _SPELLINGS.get(kind, "drop the quotes" if quoted else None)
        return Mistake(f"{self._said(subject)}, and {self._said(other)}", span, advice)

    def _said(self, expr: Expr) -> str:
        kind = self._kind(expr)
        if isinstance(expr, ex.Name):
            return f"`{expr.name}` is {'a category' if kind == 'category' else _NOUNS[kind]}"
        return f"{constant_text(expr.value) if isinstance(expr, ex.Literal) else 'this'} is {_NOUNS[kind]}"
