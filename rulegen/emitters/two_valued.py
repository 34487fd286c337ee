"""Rewrites conditions for languages that know only true and false."""

from collections.abc import Callable

from rulegen.errors import RulegenError
from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.program import Program

# `is missing` on a condition needs that condition twice, so nesting it doubles the code at each level.
_MOST_DOUBLINGS = 8


def two_valued(program: Program, fact: Expr, truth: bool, named: Callable[[str, bool], Expr]) -> Expr:
    """A condition that holds exactly where a lowered fact has the value `truth`.

    In it, each `Compare` and `Member` is simply false on a missing value, `IsMissing` is never asked of a condition,
    a boolean input is a `Member` of {true} or {false}, and `Not` is plain negation. `named` does the same for a `let`.
    """

    def where(truth: bool, fact: Expr, doublings: int) -> Expr:
        match fact:
            case ex.Literal(value):
                return ex.Literal(value == truth)
            case ex.Name(name):
                return named(name, truth) if name in program.lets else ex.Member(fact, (truth,))
            case ex.Not(operand):
                return where(not truth, operand, doublings)
            case ex.Compare(left, relation, right):
                return fact if truth else ex.Compare(left, ex.OPPOSITE[relation], right)
            case ex.Member(subject, values, negated):
                return ex.Member(subject, values, negated == truth)
            case ex.IsMissing(subject, negated) if _is_value(program, subject):
                return ex.IsMissing(subject, negated == truth)
            case ex.IsMissing(subject, negated):
                if doublings == _MOST_DOUBLINGS:
                    raise RulegenError("`is missing` is nested too deeply to emit", program.rules.place(fact))
                known = ex.any_of(where(value, subject, doublings + 1) for value in (True, False))
                return known if negated == truth else ex.Not(known)
        join = ex.all_of if isinstance(fact, ex.And) == truth else ex.any_of
        return join(where(truth, part, doublings) for part in ex.children(fact))

    return where(truth, fact, 0)


def _is_value(program: Program, subject: Expr) -> bool:
    return program.kind(subject) != "boolean" or (isinstance(subject, ex.Name) and subject.name in program.inputs)
