"""The frozen model of a rule file. The learner and the parser make it; everything else reads it."""

from __future__ import annotations

import bisect
import itertools
import re
import typing
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from rulegen.errors import Place
from rulegen.language import expressions as ex
from rulegen.language.expressions import Constant, Expr, Located, Span, Value

FORMAT = 1
DEFAULT = "default"  # what the `rule` output says when no rule matches

Kind = typing.Literal["number", "category", "date", "boolean"]
Outcome = Value | float  # a class, or a number in regression


@dataclass(frozen=True)
class Comment:
    """The text after a `#`. It stands above, or beside, one printed line of its statement."""

    text: str
    line: int = 0
    beside: bool = False


@dataclass(frozen=True)
class Statement(Located):
    """Its span is that of its name or, where it has none, of its keyword."""

    comments: tuple[Comment, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class Format(Statement):
    """The first line, which names the version of the language."""


@dataclass(frozen=True)
class Fingerprint(Statement):
    digest: str


@dataclass(frozen=True)
class Input(Statement):
    """An input column, or the target."""

    name: str
    kind: Kind
    values: tuple[Value, ...] = ()  # the listed categories or classes, if any
    exact: bool = False
    markers: tuple[Constant, ...] = ()  # further values that mean missing


@dataclass(frozen=True)
class Cost(Statement):
    """The price of calling a row of class `actual` class `predicted`."""

    actual: Value
    predicted: Value
    amount: float


@dataclass(frozen=True)
class Let(Statement):
    name: str
    value: Expr


@dataclass(frozen=True)
class ClassCounts:
    """The weight of each class among the rows that a rule decided. A class that is not listed has none."""

    weights: tuple[tuple[Value, float], ...]

    @property
    def rows(self) -> float:
        return sum(weight for _, weight in self.weights)


@dataclass(frozen=True)
class Spread:
    """The weight of the rows that a regression rule decided, and the standard deviation of their targets."""

    rows: float
    sd: float


Counts = ClassCounts | Spread


@dataclass(frozen=True)
class Rule(Statement):
    name: str
    condition: Expr
    outcome: Outcome
    counts: Counts | None = None
    keep: bool = False
    outcome_span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Default(Statement):
    outcome: Outcome
    counts: Counts | None = None
    outcome_span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)
    name: typing.ClassVar[str] = DEFAULT


@dataclass(frozen=True)
class SourceText:
    """The text that a rule set was parsed from, kept for messages."""

    file: str = "<rules>"
    text: str = ""

    def place(self, span: Span | None) -> Place:
        if span is None or not self.text:
            return Place(self.file)
        number = bisect.bisect_right(self._line_starts, span.start)
        start, after = self._line_starts[number - 1 : number + 1]
        return Place(self.file, number, span.start - start + 1, span.end - span.start, self.text[start : after - 1])

    @cached_property
    def _line_starts(self) -> list[int]:
        lines = re.split(r"\n|\r(?!\n)", self.text)
        return list(itertools.accumulate((len(line) + 1 for line in lines), initial=0))


@dataclass(frozen=True)
class RuleSet:
    """An ordered rule list: the first rule whose condition is true decides, and otherwise the default."""

    inputs: tuple[Input, ...]
    target: Input
    rules: tuple[Rule, ...]
    default: Default
    lets: tuple[Let, ...] = ()
    costs: tuple[Cost, ...] = ()
    learned: Fingerprint | None = None
    counted: Fingerprint | None = None
    format: Format = field(default=Format())
    ending: tuple[Comment, ...] = ()  # the comments after the last statement
    source: SourceText = field(default=SourceText(), compare=False, repr=False)

    @property
    def is_regression(self) -> bool:
        return self.target.kind == "number"

    @cached_property
    def deciders(self) -> tuple[Rule | Default, ...]:
        """The rules and then the default. The engine answers with a position in this tuple."""
        return (*self.rules, self.default)

    @cached_property
    def classes(self) -> tuple[Value, ...]:
        """The listed classes, then any other that a conclusion, count or cost names. Empty in regression."""
        if self.is_regression:
            return ()
        found: list[Outcome] = [*self.target.values, *((False, True) if self.target.kind == "boolean" else ())]
        for decider in self.deciders:
            if isinstance(decider.counts, ClassCounts):
                found += [label for label, _ in decider.counts.weights]
        found += [decider.outcome for decider in self.deciders]
        found += [label for cost in self.costs for label in (cost.actual, cost.predicted)]
        return typing.cast(tuple[Value, ...], tuple(dict.fromkeys(found)))

    @cached_property
    def declared(self) -> dict[str, Input | Let]:
        """What each name in an expression stands for."""
        return {**{item.name: item for item in self.inputs}, **{item.name: item for item in self.lets}}

    def needs(self, exprs: Iterable[Expr]) -> set[str]:
        """The inputs and `let` names that the expressions depend on."""
        tests = ex.distinct_tests(exprs)
        names = {node.name for test in tests for node in ex.walk(test) if isinstance(node, ex.Name)}
        for let in reversed(self.lets):
            if let.name in names:
                names.update(node.name for node in ex.walk(let.value) if isinstance(node, ex.Name))
        return names

    @property
    def n_conditions(self) -> int:
        return sum(self.count_tests(rule.condition) for rule in self.rules)

    def count_tests(self, fact: Expr) -> int:
        """Each bound, equality, set membership and `is missing` is one test, with `let` facts expanded."""
        match fact:
            case ex.Name(name) if isinstance(let := self.declared[name], Let):
                return self.count_tests(let.value)
            case ex.And() | ex.Or() | ex.Not():
                return sum(map(self.count_tests, ex.children(fact)))
            case ex.Compare(subject, _, ex.Literal(bool())) | ex.Compare(ex.Literal(bool()), _, subject):
                return self.count_tests(subject)
            case ex.Literal():
                return 0
        return 2 if isinstance(fact, ex.Between) else 1

    def place(self, node: Located) -> Place:
        return self.source.place(node.span)
