"""A rule list through a template of the user's own. The manual describes the context and the filters."""

import datetime
import itertools
import json
import traceback
from collections.abc import Callable
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from rulegen.emitters.options import DEFAULT_TABLE, EmitOptions
from rulegen.emitters.python.layout import literal
from rulegen.emitters.rendering import LAYOUT, comments, heading, identifiers
from rulegen.emitters.two_valued import two_valued
from rulegen.errors import Place, RulegenError
from rulegen.files import FilePath, read_text
from rulegen.language import contract
from rulegen.language import expressions as ex
from rulegen.language.expressions import Constant, Expr
from rulegen.language.printer import expr_text
from rulegen.language.probabilities import probabilities
from rulegen.language.program import Program, input_type, marker_keys
from rulegen.language.ruleset import Input, Rule
from rulegen.layout import one_line
from rulegen.sql.dialects import DIALECTS, Dialect

Node = dict[str, Any]

_LARGEST_TEMPLATE = 2**20


def custom_text(program: Program, template: FilePath, target: str | None, options: EmitOptions) -> str:
    """`target` is the dialect that the SQL filters use when they name none."""
    environment = SandboxedEnvironment(**LAYOUT)
    environment.filters |= {
        "json": lambda value: json.dumps(value, default=datetime.date.isoformat),
        "python": literal,
        "sql": _sql_filter(Dialect.literal, target),
        "sql_name": _sql_filter(Dialect.identifier, target),
        "sql_table": _sql_filter(Dialect.table, target),
        "comment": _comment,
    }
    source, context = read_text(template, _LARGEST_TEMPLATE), _Context(program, options).build()
    try:
        return environment.from_string(source).render(context)
    except Exception as error:  # a template is a program, and may fail in any way
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        line = error.lineno if isinstance(error, jinja2.TemplateSyntaxError) else lines[-1] if lines else 0
        cause = getattr(error, "message", None) or str(error)
        raise RulegenError(f"the template failed: {cause}", Place(str(template), line or 0)) from None


class _Context:
    def __init__(self, program: Program, options: EmitOptions) -> None:
        self.program, self.rules, self.options = program, program.rules, options
        self.sources = options.sources(self.rules)
        used = [name for name in self.rules.declared if name in program.used]
        self.ids = identifiers(used)

    def build(self) -> dict[str, Any]:
        program, rules = self.program, self.rules
        shares = probabilities(rules) if self.options.has_probabilities(rules) else []
        *listed, default = (
            {"name": d.name, "outcome": d.outcome, "comments": comments(d), "probabilities": own}
            for d, own in itertools.zip_longest(rules.deciders, shares)
        )
        numbers = [let for let in rules.lets if let.name in program.used and program.kind(let.value) == "number"]
        return {
            "heading": heading(rules),
            "target": rules.target.name,
            "classes": list(rules.classes),
            "table": self.options.table or DEFAULT_TABLE,
            "outputs": self.options.outputs(rules),
            "inputs": list(map(self._input, program.used_inputs)),
            "lets": [
                {"name": let.name, "id": self.ids[let.name], "comments": comments(let)}
                | {"value": self._node(program.lets[let.name])}
                for let in numbers
            ],
            "rules": list(map(self._rule, listed, rules.rules, program.conditions)),
            "default": default,
            "contract": {
                "missing_words": list(contract.MISSING_WORDS),
                "true_words": list(contract.TRUE_WORDS),
                "false_words": list(contract.FALSE_WORDS),
                "number_pattern": contract.NUMBER_PATTERN,
                "date_pattern": contract.DATE_PATTERN,
            },
        }

    def _input(self, item: Input) -> Node:
        return {
            "name": item.name,
            "id": self.ids[item.name],
            "column": self.sources[item.name],
            "type": input_type(item),
            "exact": item.exact and input_type(item) == "text",
            "markers": list(map(_plain, marker_keys(item))),
            "comments": comments(item),
        }

    def _rule(self, decider: Node, rule: Rule, condition: Expr) -> Node:
        plain = two_valued(self.program, self._with_facts(condition), True, lambda name, _: ex.Name(name))
        return decider | {"text": expr_text(rule.condition), "condition": self._node(plain)}

    def _with_facts(self, expr: Expr) -> Expr:
        """With each `let` fact written out."""
        if isinstance(expr, ex.Name) and expr.name in self.program.lets and self.program.kind(expr) == "boolean":
            return self._with_facts(self.program.lets[expr.name])
        return ex.map_children(expr, self._with_facts)

    def _node(self, expr: Expr) -> Node:
        parts = list(map(self._node, ex.children(expr)))
        match expr:
            case ex.Name(name):
                return {"op": "name", "name": name, "id": self.ids[name]}
            case ex.Literal(value):
                return {"op": "constant", "value": _plain(value)}
            case ex.Arithmetic(_, operator, _) | ex.Compare(_, operator, _):
                return {"op": operator, "parts": parts}
            case ex.Member(_, values, negated):
                return {"op": "not in" if negated else "in", "parts": parts, "choices": list(map(_plain, values))}
            case ex.IsMissing(_, negated):
                return {"op": "is not missing" if negated else "is missing", "parts": parts}
        return {"op": type(expr).__name__.lower(), "parts": parts}


def _plain(value: Constant) -> Constant:
    """A date is a number of days, as the engine has it."""
    return float(contract.to_days(value)) if isinstance(value, datetime.date) else value


def _sql_filter(quote: Callable[[Dialect, Any], str], target: str | None) -> Callable[..., str]:
    def quoted(value: Any, dialect: str | None = target) -> str:
        if dialect not in DIALECTS:
            raise RulegenError(f"a SQL filter needs a dialect, from `--to` or as its argument: {', '.join(DIALECTS)}")
        return quote(DIALECTS[dialect], value)

    return quoted


def _comment(text: object) -> str:
    """Text that cannot leave a line comment or a block comment in the usual languages."""
    line = one_line(str(text)).replace("\\", "/")
    for risky in "*/", "/*", "${", "?>", "-->":
        line = line.replace(risky, f"{risky[:-1]} {risky[-1]}")
    return line
