"""Lowered expressions as SQL, whose three truth values are those of the rule language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from rulegen.errors import RulegenError
from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.sql.dialects import Dialect

# How tightly each form binds.
_JOINED, _NOT, _TEST, _SUM, _PRODUCT, _FACTOR, _ATOM = range(7)

_LONG_LIST = 5
_LONG_CHAIN = 200  # SQLite nests each AND inside the next, and stops at a depth of 1,000
# A guard names its operand twice, so guards within guards could outgrow any memory, here or in the engine.
_MOST_NESTED_DIVISORS = 4
_LONGEST = 10_000_000


@dataclass(frozen=True)
class Conditions:
    """`names` has the SQL for each input and `let`, which must bind as tightly as a name."""

    dialect: Dialect
    program: Program
    names: Mapping[str, str]

    def clauses(self, condition: Expr) -> list[str]:
        """A rule's condition, one line for each part."""
        first, *others = _parts(condition) if isinstance(condition, ex.And | ex.Or) else (condition,)
        word = "OR" if isinstance(condition, ex.Or) else "AND"
        return [self.text(first, _NOT), *(f"{word} {self.text(part, _NOT)}" for part in others)]

    def value(self, expr: Expr) -> str:
        """The value of a `let`."""
        if isinstance(expr, ex.Literal) and isinstance(expr.value, float):
            return self.dialect.double(expr.value)
        return self._finite(expr, _JOINED)

    def text(self, expr: Expr, context: int) -> str:
        level, text = self._form(expr)
        if len(text) > _LONGEST:
            raise self._too_long(expr)
        return f"({text})" if level < context else text

    def _form(self, expr: Expr) -> tuple[int, str]:
        match expr:
            case ex.Name(name):
                return _ATOM, self.names[name]
            case ex.Literal(value):
                return _FACTOR, self.dialect.literal(value)
            case ex.Negate(operand):
                return _FACTOR, f"-{self._double(operand, _ATOM)}"
            case ex.Arithmetic():
                return self._arithmetic(expr)
            case ex.Compare(left, relation, right):
                return _TEST, f"{self._finite(left)} {relation.replace('!=', '<>')} {self._finite(right)}"
            case ex.Member(subject, values, negated):
                tested = self._finite(subject)
                if isinstance(subject, ex.Name) and (item := self.program.inputs.get(subject.name)) and item.exact:
                    tested = self.dialect.exactly.format(tested)
                return _TEST, membership(self.dialect, tested, list(map(self.dialect.literal, values)), negated)
            case ex.IsMissing(subject, negated):
                return _TEST, f"{self._finite(subject)} IS {'NOT ' * negated}NULL"
            case ex.Not(operand):
                return _NOT, f"NOT {self.text(operand, _SUM)}"
        word = " AND " if isinstance(expr, ex.And) else " OR "
        return _JOINED, word.join(self.text(part, _NOT) for part in _parts(cast(ex.And | ex.Or, expr)))

    def _arithmetic(self, expr: ex.Arithmetic) -> tuple[int, str]:
        left, operator, right = expr.left, expr.operator, expr.right
        if self.program.kind(left) == "date":
            days = self.dialect.days.format(self.text(left, _FACTOR), self.text(right, _FACTOR))
            return _ATOM, self.dialect.to_double.format(days)
        level = _SUM if operator in "+-" else _PRODUCT
        first = self._double(left, level) if isinstance(right, ex.Literal) else self.text(left, level)
        if operator == "/" and not (isinstance(right, ex.Literal) and right.value):
            if _nested_divisors(expr) > _MOST_NESTED_DIVISORS:
                raise self._too_long(expr)
            # Only a division could turn an infinity back into a number.
            return level, f"{first} / NULLIF({self._finite(right)}, 0)"
        return level, f"{first} {operator} {self.text(right, level + 1)}"

    def _double(self, expr: Expr, context: int) -> str:
        """Arithmetic on literals alone would be done in integers or decimals."""
        if isinstance(expr, ex.Literal):
            return f"({self.dialect.double(cast(float, expr.value))})"
        return self.text(expr, context)

    def _finite(self, expr: Expr, context: int = _SUM) -> str:
        """An operand that is NULL where arithmetic has overflowed."""
        text = self.text(expr, context)
        if self.dialect.overflow_raises or not self.program.can_overflow(expr):
            return text
        return f"CASE WHEN {self.dialect.is_finite.format(text)} THEN {text} END"

    def _too_long(self, expr: Expr) -> RulegenError:
        advice = "name its parts with `let`, and use a form other than `expression`"
        return RulegenError("this is too long to write as SQL", self.program.rules.place(expr), advice)


def membership(dialect: Dialect, operand: str, literals: Sequence[str], negated: bool = False) -> str:
    if len(literals) == 1:
        return f"{operand} {'<>' if negated else '='} {literals[0]}"
    brackets = dialect.long_list if len(literals) >= _LONG_LIST and literals[0][0] in "'(" else "({0})"
    return f"{operand} {'NOT ' * negated}IN {brackets.format(', '.join(literals))}"


def _nested_divisors(expr: Expr) -> int:
    """Such as 2 for `a / (b / c)`, and 1 for `a / b / c`."""
    depths = list(map(_nested_divisors, ex.children(expr)))
    if isinstance(expr, ex.Arithmetic) and expr.operator == "/" and not isinstance(expr.right, ex.Literal):
        depths[1] += 1
    return max(depths, default=0)


def _parts(chain: ex.And | ex.Or) -> tuple[Expr, ...]:
    """The parts of a chain, in groups if there are very many."""
    if len(chain.parts) <= _LONG_CHAIN:
        return chain.parts
    return tuple(type(chain)(chain.parts[at : at + _LONG_CHAIN]) for at in range(0, len(chain.parts), _LONG_CHAIN))
