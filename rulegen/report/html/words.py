"""Conditions in plain English, as HTML in which every name and value is escaped."""

from collections.abc import Sequence

from markupsafe import Markup

from rulegen.language import expressions as ex
from rulegen.language.expressions import Constant, Expr
from rulegen.language.printer import expr_text
from rulegen.language.program import Program
from rulegen.language.words import bare_text
from rulegen.layout import one_line

_NUMBERS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least", "=": "", "!=": "not"}
_DATES = _NUMBERS | {"<": "before", "<=": "on or before", ">": "after", ">=": "on or after"}


def label(value: Constant) -> str:
    return one_line(bare_text(value))


def in_words(program: Program, fact: Expr, is_nested: bool = False) -> Markup:
    match fact:
        case ex.Compare(ex.Literal() as left, relation, right) if not isinstance(right, ex.Literal):
            return in_words(program, ex.Compare(right, ex.MIRRORED[relation], left))
        case ex.Compare(left, relation, right):
            return Markup("{} is {}").format(_operand(program, left), _bound(program, relation, right))
        case ex.Between(low, low_relation, subject, high_relation, high):
            bounds = _bound(program, ex.MIRRORED[low_relation], low), _bound(program, high_relation, high)
            return Markup("{} is {} but {}").format(_operand(program, subject), *bounds)
        case ex.Member(subject, values, negated):
            choices = [_operand(program, ex.Literal(value)) for value in values]
            wording = "{} is {}" if not negated else "{} is neither {}" if values[1:] else "{} is not {}"
            return Markup(wording).format(_operand(program, subject), _series(choices, "nor" if negated else "or"))
        case ex.IsMissing(subject, negated):
            return Markup("{} is {}").format(_operand(program, subject), "known" if negated else "missing")
        case ex.Name() | ex.Not(ex.Name()):
            subject = fact.operand if isinstance(fact, ex.Not) else fact
            return in_words(program, ex.Compare(subject, "=", ex.Literal(subject is fact)))
        case ex.Not(operand):
            return Markup("it is false that ({})").format(in_words(program, operand))
        case ex.Or((test, ex.IsMissing(subject, False))) if _is_test_of(subject, test):
            return Markup("{}, or missing").format(in_words(program, test))
        case ex.And(parts) | ex.Or(parts):
            joiner = Markup(" <em>and</em> " if isinstance(fact, ex.And) else " <em>or</em> ")
            return Markup("({})" if is_nested else "{}").format(joiner.join(in_words(program, p, True) for p in parts))
    return Markup("always" if fact == ex.Literal(True) else "never")


def _is_test_of(subject: Expr, test: Expr) -> bool:
    match test:
        case ex.Compare(tested, _, ex.Literal()) | ex.Member(tested) | ex.Between(subject=tested):
            return tested == subject
    return False


def _bound(program: Program, relation: ex.Relation, limit: Expr) -> Markup:
    words = (_DATES if program.kind(limit) == "date" else _NUMBERS)[relation]
    return Markup("{} {}").format(words, _operand(program, limit)).strip()


def _operand(program: Program, expr: Expr) -> Markup:
    match expr:
        case ex.Name(name):
            return Markup("<var>{}</var>").format(one_line(name))
        case ex.Literal(value):
            return Markup("<b>“{}”</b>" if isinstance(value, str) else "<b>{}</b>").format(label(value))
        case ex.Arithmetic() | ex.Negate():
            return Markup("<var>{}</var>").format(one_line(expr_text(expr)))
    return Markup("({})").format(in_words(program, expr))


def _series(items: Sequence[Markup], last: str) -> Markup:
    return Markup("{} {} {}").format(Markup(", ").join(items[:-1]), last, items[-1]) if items[1:] else items[0]
