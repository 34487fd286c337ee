"""The values that a query computes before it decides: each input cleaned, and then each `let`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from rulegen.emitters.rendering import comments, identifiers
from rulegen.language import expressions as ex
from rulegen.language.program import Program, input_type
from rulegen.language.ruleset import Input, Statement
from rulegen.sql.conditions import Conditions
from rulegen.sql.dialects import Dialect
from rulegen.sql.operands import Lines, operand, trimmed_text
from rulegen.sql.quoting import comment

# Cleaning an input at each test is quicker than cleaning it for every row, up to about this many tests for a row.
_FEW_TESTS = 2


@dataclass(frozen=True)
class Column:
    """A computed column. `holds` is an `input_type`."""

    name: str
    lines: Lines
    holds: str = "text"
    comments: Lines = field(default_factory=list)


@dataclass(frozen=True)
class Step:
    """Columns that need only those of earlier steps. Unless `once`, the engine may compute them at each use."""

    name: str
    purpose: str
    columns: list[Column]
    once: bool = True


def preparation(program: Program, dialect: Dialect, sources: Mapping[str, str]) -> tuple[list[Step], Conditions]:
    """The steps, and the writer of conditions that refers to their columns."""
    used = [name for name in program.rules.declared if name in program.used]
    taken = ["rule", *(column[1:].lower() for column in sources.values() if column.startswith("_"))]
    columns = {name: dialect.own_name(stem) for name, stem in identifiers(used, taken).items()}
    names, tests = dict(columns), _tests_per_row(program)
    ahead, on_demand = list[Column](), list[Column]()
    for item in program.used_inputs:
        cell, is_seldom = dialect.cell(sources[item.name]), tests[item.name] <= _FEW_TESTS
        lines = operand(dialect, item, cell)
        if is_seldom and dialect.defers == "lowering" and _is_plain_text(item):
            lines, names[item.name] = trimmed_text(dialect, item, cell), f"lower({columns[item.name]})"
        column = Column(columns[item.name], lines, input_type(item), comments_of(item))
        (on_demand if is_seldom and dialect.defers == "reading" else ahead).append(column)
    conditions = Conditions(dialect, program, names)
    steps = [
        Step("_inputs", "The inputs, however they are stored. A missing value is NULL.", ahead),
        Step("_seldom", "The inputs that few tests need, read only by those tests.", on_demand, once=False),
        *_let_steps(program, conditions),
    ]
    return [step for step in steps if step.columns], conditions


def comments_of(statement: Statement) -> Lines:
    return list(map(comment, comments(statement)))


def _let_steps(program: Program, conditions: Conditions) -> list[Step]:
    levels = dict.fromkeys(program.inputs, 0)
    columns = defaultdict(list)
    for let in program.rules.lets:
        if let.name in program.used:
            value = program.lets[let.name]
            needs = (levels[node.name] for node in ex.walk(value) if isinstance(node, ex.Name))
            level = levels[let.name] = 1 + max(needs, default=0)
            lines = [conditions.value(value)]
            columns[level].append(Column(conditions.names[let.name], lines, program.kind(value), comments_of(let)))
    return [Step(f"_let{level}", "The `let` values.", columns[level]) for level in sorted(columns)]


def _tests_per_row(program: Program) -> defaultdict[str, float]:
    """How often a row may meet each name, if the rules take equal shares of the rows and each test passes half."""
    tests = defaultdict[str, float](float)
    for at, condition in enumerate(program.conditions):
        reach = 1 - at / len(program.rules.deciders)
        for depth, part in enumerate(ex.conjuncts(condition)):
            for node in ex.walk(part):
                if isinstance(node, ex.Name):
                    tests[node.name] += reach * 0.5**depth
    return tests


def _is_plain_text(item: Input) -> bool:
    return input_type(item) == "text" and not (item.exact or item.markers)
