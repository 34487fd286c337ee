"""Turns each construct of the grammar into a node of the model, as the parser recognises it."""

import dataclasses
from typing import Any, NamedTuple, cast

from lark import Token, Transformer, v_args

from rulegen.language import expressions as ex
from rulegen.language import ruleset as rs
from rulegen.language.expressions import Constant, Expr, Span, Value
from rulegen.language.limits import MOST_DEPTH, too_deep
from rulegen.language.program import kind_of_constant
from rulegen.language.words import Mistake, read_date, read_number, read_string


class Written(NamedTuple):
    """A statement, its keyword, and where in the text each of its printed lines starts."""

    keyword: str
    statement: rs.Statement
    line_starts: tuple[int, ...]


class Listed(NamedTuple):
    values: tuple[Constant, ...]
    span: Span


def span_of(first: Any, last: Any = None) -> Span:
    """From the start of one token or node to the end of another."""
    last = first if last is None else last
    start: Any = first.start_pos if isinstance(first, Token) else first.span.start
    end: Any = last.end_pos if isinstance(last, Token) else last.span.end
    return Span(start, end)


def _written(keyword: Token, statement: rs.Statement) -> Written:
    return Written(keyword.lower(), statement, (span_of(keyword).start,))


def _amount(literal: ex.Literal) -> float:
    if kind_of_constant(literal.value) != "number" or cast(float, literal.value) < 0:
        raise Mistake("this must be a number, zero or more", literal.span)
    return float(cast(float, literal.value))


@v_args(inline=True)
class Builder(Transformer[Token, tuple[Written, ...]]):
    """Each method gets every token of its construct, and None for an optional part that is absent."""

    def start(self, *statements: Written) -> tuple[Written, ...]:
        return statements

    def format(self, keyword: Token, version: Token) -> Written:
        if version != str(rs.FORMAT):
            advice = f"this release reads format {rs.FORMAT}; a later format needs a later release"
            raise Mistake(f"unknown format {version}", span_of(version), advice)
        return _written(keyword, rs.Format(span=span_of(keyword)))

    def fingerprint(self, keyword: Token, digest: Token) -> Written:
        return _written(keyword, rs.Fingerprint(read_string(digest, span_of(digest)), span=span_of(keyword)))

    def column(self, keyword: Token, name: ex.Name, _: Token, typed: rs.Input, markers: Listed | None) -> Written:
        found = markers.values if markers else ()
        return _written(keyword, dataclasses.replace(typed, name=name.name, markers=found, span=name.span))

    def type(self, kind: Token) -> rs.Input:
        return rs.Input("", cast(rs.Kind, kind.type.lower()))

    def category(self, exact: Token | None, _: Token, listed: Listed | None) -> rs.Input:
        return rs.Input("", "category", cast(tuple[Value, ...], listed.values) if listed else (), bool(exact))

    def markers(self, _: Token, listed: Listed) -> Listed:
        return listed

    def cost(self, keyword: Token, *parts: Any) -> Written:
        actual, _, predicted, _, amount = parts
        span = span_of(keyword, predicted)
        return _written(keyword, rs.Cost(actual.value, predicted.value, _amount(amount), span=span))

    def let(self, keyword: Token, name: ex.Name, _: Token, value: Expr) -> Written:
        return _written(keyword, rs.Let(name.name, value, span=name.span))

    def rule(self, keep: Token | None, keyword: Token, *parts: Any) -> Written:
        name, _, _, condition, then, outcome, counts = parts
        spans = {"span": name.span, "outcome_span": outcome.span}
        rule = rs.Rule(name.name, condition, outcome.value, counts, bool(keep), **spans)
        tests = condition.parts if isinstance(condition, ex.And | ex.Or) else (condition,)
        return Written("rule", rule, tuple(span_of(part).start for part in (keep or keyword, *tests, then)))

    def default(self, keyword: Token, outcome: Any, counts: rs.Counts | None) -> Written:
        return _written(keyword, rs.Default(outcome.value, counts, span=span_of(keyword), outcome_span=outcome.span))

    def counts(self, *parts: Any) -> rs.Counts:
        entries = [part for part in parts if not isinstance(part, Token)]
        if all(isinstance(label, ex.Literal) for label, _ in entries):
            return rs.ClassCounts(tuple((label.value, amount) for label, amount in entries))
        if [label.name.lower() for label, _ in entries if isinstance(label, ex.Name)] != ["rows", "sd"] or entries[2:]:
            advice = 'write counts as ["no": 131, "yes": 412] or, in regression, as [rows: 120, sd: 14.2]'
            raise Mistake("these counts cannot be read", span_of(parts[0], parts[-1]), advice)
        return rs.Spread(entries[0][1], entries[1][1])

    def count(self, label: Expr, _: Token, amount: ex.Literal) -> tuple[Expr, float]:
        return label, _amount(amount)

    def expr(self, *parts: Any) -> Expr:
        return ex.Or(parts[::2], span=span_of(parts[0], parts[-1]))

    def conjunction(self, *parts: Any) -> Expr:
        return ex.And(parts[::2], span=span_of(parts[0], parts[-1]))

    def not_(self, keyword: Token, operand: Expr) -> Expr:
        return ex.Not(operand, span=span_of(keyword, operand))

    def compare(self, *parts: Any) -> Expr:
        span = span_of(parts[0], parts[-1])
        plain = [str(part) if isinstance(part, Token) else part for part in parts]
        if len(parts) == 3:
            return ex.Compare(*cast(tuple[Expr, ex.Relation, Expr], plain), span=span)
        if len(parts) > 5 or not set(plain[1::2]) <= {"<", "<="}:
            raise Mistake("a chain has three parts and rises", span, "write it as `18 <= age < 65`, or use `and`")
        return ex.Between(*cast(tuple[Expr, ex.Relation, Expr, ex.Relation, Expr], plain), span=span)

    def member(self, subject: Expr, negated: Token | None, _: Token, listed: Listed) -> Expr:
        return ex.Member(subject, listed.values, bool(negated), span=span_of(subject, listed))

    def is_missing(self, subject: Expr, _: Token, negated: Token | None, last: Token) -> Expr:
        return ex.IsMissing(subject, bool(negated), span=span_of(subject, last))

    def arithmetic(self, left: Expr, operator: Token, right: Expr) -> Expr:
        first = left
        for _ in range(MOST_DEPTH):  # an endless sum is refused here, before it is read to its end
            if not isinstance(first, ex.Arithmetic):
                return ex.Arithmetic(left, cast(ex.Operator, str(operator)), right, span=span_of(left, right))
            first = first.left
        raise too_deep(span_of(left, right))

    def negate(self, minus: Token, operand: Expr) -> Expr:
        if isinstance(operand, ex.Literal) and kind_of_constant(operand.value) == "number":
            return ex.Literal(-cast(float, operand.value), span=span_of(minus, operand))
        return ex.Negate(operand, span=span_of(minus, operand))

    def group(self, opening: Token, inner: Expr, closing: Token) -> Expr:
        return dataclasses.replace(inner, span=span_of(opening, closing))

    def set(self, *parts: Any) -> Listed:
        return Listed(tuple(literal.value for literal in parts[1::2]), span_of(parts[0], parts[-1]))

    def number(self, token: Token) -> Expr:
        return ex.Literal(read_number(token, span := span_of(token)), span=span)

    def string(self, token: Token) -> Expr:
        return ex.Literal(read_string(token, span := span_of(token)), span=span)

    def date(self, token: Token) -> Expr:
        return ex.Literal(read_date(token, span := span_of(token)), span=span)

    def boolean(self, token: Token) -> Expr:
        return ex.Literal(token.type == "TRUE", span=span_of(token))

    def name(self, token: Token) -> Expr:
        return ex.Name(str(token) if token.type == "NAME" else token[1:-1].replace("``", "`"), span=span_of(token))
