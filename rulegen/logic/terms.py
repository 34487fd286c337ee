"""A piece of arithmetic, which the reasoner treats as one more input."""

import sys
from dataclasses import dataclass
from functools import cached_property

from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.printer import expr_text
from rulegen.language.program import Program
from rulegen.logic.case import Case, Row, names_read


@dataclass(frozen=True)
class Term:
    """A computed number or, for a comparison of two values, how far the first is above the second."""

    program: Program
    sides: tuple[Expr, ...]

    @cached_property
    def inputs(self) -> list[str]:
        return [name for name in self._names if name in self.program.inputs]

    @cached_property
    def size(self) -> int:
        """The operations that computing it takes."""
        lets = (self.program.lets[name] for name in self._names if name in self.program.lets)
        return sum(1 for expr in (*self.sides, *lets) for _ in ex.walk(expr))

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for side in self.sides for name in names_read(self.program, side)))

    def value(self, row: Row) -> float | None:
        first, *second = values = list(map(Case(self.program, row).value, self.sides))
        return None if None in values else float(min(max(first - sum(second), -sys.float_info.max), sys.float_info.max))

    def __str__(self) -> str:
        return " against ".join(f"`{expr_text(side)}`" for side in self.sides)
