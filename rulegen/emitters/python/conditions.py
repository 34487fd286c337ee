"""Two-valued conditions as Python. A missing number is NaN there, and any other missing value is None."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import cast

from rulegen.emitters.python.layout import Code, Joined, listed, literal
from rulegen.language import expressions as ex
from rulegen.language.expressions import Constant, Expr
from rulegen.language.program import Program
from rulegen.language.words import plain_number

# How tightly each form binds.
_SUM, _PRODUCT, _FACTOR, _ATOM = range(4)


@dataclass(frozen=True)
class Conditions:
    """`names` has the variable for each name. `calls` collects the modules and helpers that the code needs."""

    program: Program
    names: Mapping[str, str]
    calls: set[str] = field(default_factory=set)

    def fact(self, expr: Expr) -> Code:
        match expr:
            case ex.And(parts) | ex.Or(parts):
                return _joined("and" if isinstance(expr, ex.And) else "or", map(self.fact, parts))
            case ex.Not(ex.Or(parts)):  # neither true nor false, which is the only negation left
                return Joined("or", tuple(map(self.fact, parts)), "not ")
            case ex.IsMissing(subject, negated):
                return self._missing(subject, negated)
            case ex.Compare(left, relation, right):
                test = f"{self.value(left)} {'==' if relation == '=' else relation} {self.value(right)}"
                is_safe = relation != "!=" and self.program.kind(left) == "number"
                return test if is_safe else self._guarded(test, left, right)
            case ex.Member(subject, (bool() as value,), False):
                return self.value(subject) if value else f"{self.value(subject)} is False"
            case ex.Member(subject, values, negated):
                return self._member(subject, values, negated)
        return self.value(expr)

    def value(self, expr: Expr) -> str:
        """An operand of a test, or the value of a `let`."""
        if isinstance(expr, ex.Literal):
            return literal(self._constant(expr.value))
        text = self._term(expr, _SUM)
        return self._call("_finite", text) if self.program.can_overflow(expr) else text

    def _member(self, subject: Expr, values: tuple[Constant, ...], negated: bool) -> Code:
        operand, constants = self.value(subject), list(map(self._constant, values))
        if negated and self.program.kind(subject) != "number":
            return listed(f"{operand} not in {{", [*constants, None], "}")
        test: Code = listed(f"{operand} {'not ' * negated}in {{", constants, "}")
        if len(values) == 1:
            test = f"{operand} {'!=' if negated else '=='} {literal(constants[0])}"
        return self._guarded(test, subject) if negated else test

    def _guarded(self, test: Code, *operands: Expr) -> Code:
        variables = (operand for operand in dict.fromkeys(operands) if not isinstance(operand, ex.Literal))
        return _joined("and", [*(self._missing(operand, negated=True) for operand in variables), test])

    def _missing(self, subject: Expr, negated: bool) -> str:
        if self.program.kind(subject) != "number":
            return f"{self.value(subject)} is {'not ' * negated}None"
        self.calls.add("math")
        return f"{'not ' * negated}math.isnan({self.value(subject)})"

    def _term(self, expr: Expr, context: int) -> str:
        level = _ATOM
        match expr:
            case ex.Name(name):
                text = self.names[name]
            case ex.Negate(operand):
                level, text = _FACTOR, f"-{self._term(operand, _ATOM)}"
            case ex.Arithmetic(left, _, right) if self.program.kind(left) == "date":
                text = self._call("_days", self.value(left), self.value(right))
            case ex.Arithmetic(left, "/", right) if not (isinstance(right, ex.Literal) and right.value):
                text = self._call("_divide", self._term(left, _SUM), self._term(right, _SUM))
            case ex.Arithmetic(left, operator, right):
                level = _SUM if operator in "+-" else _PRODUCT
                text = f"{self._term(left, level)} {operator} {self._term(right, level + 1)}"
            case _:
                level, text = _FACTOR, literal(cast(ex.Literal, expr).value)
        return f"({text})" if level < context else text

    def _constant(self, value: Constant) -> Constant:
        if isinstance(value, datetime.date):
            self.calls.add("datetime")
        return plain_number(value) if isinstance(value, float) else value

    def _call(self, helper: str, *arguments: str) -> str:
        self.calls.add(helper)
        return f"{helper}({', '.join(arguments)})"


def _joined(word: str, parts: Iterable[Code]) -> Code:
    """Flat, and with each guard stated once."""
    flat: dict[Code, None] = {}
    for part in parts:
        is_alike = isinstance(part, Joined) and part.word == word and not part.prefix
        flat |= dict.fromkeys(cast(Joined, part).parts if is_alike else [part])
    return Joined(word, tuple(flat)) if len(flat) > 1 else next(iter(flat))
