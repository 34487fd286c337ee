"""A rule list as SQL. A query cleans the inputs, computes the `let` values, and then decides in one flat CASE."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rulegen.emitters.options import DEFAULT_TABLE, EmitOptions
from rulegen.emitters.rendering import heading, render
from rulegen.emitters.sql.steps import Column, Step, comments_of, preparation
from rulegen.errors import RulegenError
from rulegen.language.probabilities import probabilities
from rulegen.language.program import Program
from rulegen.language.ruleset import Outcome
from rulegen.language.words import bare_text
from rulegen.sql.conditions import Conditions, membership
from rulegen.sql.dialects import Dialect, name_parts
from rulegen.sql.operands import Lines, inline, operand
from rulegen.sql.quoting import comment

_RULES_PER_LINE = 12


def sql_text(program: Program, dialect: Dialect, options: EmitOptions) -> str:
    table = options.table or DEFAULT_TABLE
    top = "".join(f"{comment(line)}\n" for line in heading(program.rules))
    writer = Writer(program, dialect, options)
    if options.form == "expression":
        return top + writer.expression()
    if options.form == "dbt":
        return _dbt_model(top + writer.select("\0"), name_parts(table))
    query = writer.select(dialect.table(table))
    if options.form == "select":
        return top + query
    *schema, last = name_parts(table)
    view = dialect.table(options.view) if options.view else dialect.identifier(*schema, f"{last}_predictions")
    return f"{top}{dialect.create_view} {view} AS\n{query.rstrip()};\n"


class Writer:
    def __init__(self, program: Program, dialect: Dialect, options: EmitOptions) -> None:
        self.program, self.rules, self.dialect, self.options = program, program.rules, dialect, options
        self.sources = options.sources(self.rules)
        self.names = [dialect.literal(decider.name) for decider in self.rules.deciders]
        self._refuse_collisions()

    def select(self, source: str) -> str:
        """Every column of `source`, which is SQL for a table, and then the outputs."""
        dialect = self.dialect
        steps, conditions = preparation(self.program, dialect, self.sources)
        case = self._first_match(map(conditions.clauses, self.program.conditions), self._decisions())
        rule = dialect.own_name("rule")
        purpose = f"The rules: the {'position' if dialect.element else 'name'} of the first that holds."
        steps.append(Step("_decided", purpose, [Column(rule, case)]))
        names = map(dialect.identifier, self.options.outputs(self.rules))
        values = (self._lookup(dialect.decision.format(rule), own) for own in self._output_values())
        outputs = list(map(Column, names, values))
        self._refuse_excess(steps, outputs)
        hides = any(self.sources[item.name].lower() in dialect.hidden_columns for item in self.program.used_inputs)
        return render(f"{dialect.name}.sql.jinja", source=source, hides=hides, steps=steps, outputs=outputs)

    def expression(self) -> str:
        """The prediction alone. There is nowhere to keep an input or a `let`, so each test has its own copy."""
        if self.options.probabilities or self.options.prediction_name or self.options.rule_name:
            raise RulegenError("an expression has one unnamed value, the prediction", help="use `--form select`")
        table = name_parts(self.options.table)[-1:] if self.options.table else []
        cells = ((item, self.dialect.identifier(*table, self.sources[item.name])) for item in self.program.used_inputs)
        names = {item.name: f"({inline(operand(self.dialect, item, cell))})" for item, cell in cells}
        conditions = Conditions(self.dialect, self.program, names)
        answers = [(self._outcome(decider.outcome), decider.name) for decider in self.rules.deciders]
        tests = (conditions.clauses(self.program.expand(condition)) for condition in self.program.conditions)
        return "\n".join(self._first_match(tests, answers)) + "\n"

    def _decisions(self) -> list[tuple[str, str]]:
        """What the CASE gives for each rule, and a remark. A position is quicker to look up than a name."""
        remarks = [(d.name, f"predicts {bare_text(d.outcome)}") for d in self.rules.deciders]
        if self.dialect.element:
            return [(str(at), f"{name} {remark}") for at, (name, remark) in enumerate(remarks, start=1)]
        return [(self.dialect.literal(name), remark) for name, remark in remarks]

    def _output_values(self) -> Iterator[list[str]]:
        """For each output, its value under each rule."""
        yield [self._outcome(decider.outcome) for decider in self.rules.deciders]
        yield self.names
        if self.options.probabilities:
            for shares in zip(*probabilities(self.rules), strict=True):
                yield list(map(self.dialect.double, shares))

    def _first_match(self, tests: Iterable[Lines], answers: list[tuple[str, str]]) -> Lines:
        """`answers` has, for each rule and the default, the SQL that it gives and a remark to put beside that."""
        if not self.rules.rules:
            return [*comments_of(self.rules.default), answers[-1][0]]
        lines = []
        for rule, (first, *others), (answer, remark) in zip(self.rules.rules, tests, answers, strict=False):
            lines += [*comments_of(rule), f"WHEN {first}", *(f"  {clause}" for clause in others)]
            lines.append(f"  THEN {answer}  {comment(remark)}")
        lines += [*comments_of(self.rules.default), f"ELSE {answers[-1][0]}  {comment(answers[-1][1])}"]
        return ["CASE", *(f"  {line}" for line in lines), "END"]

    def _lookup(self, rule: str, values: list[str]) -> Lines:
        """The value that goes with the deciding rule."""
        if self.dialect.element:
            rows = (", ".join(values[at : at + _RULES_PER_LINE]) for at in range(0, len(values), _RULES_PER_LINE))
            return self.dialect.element.format(",\n  ".join(rows), rule).split("\n")
        if values == self.names:
            return [rule]
        by_value = defaultdict(list)
        for name, value in zip(self.names, values, strict=True):
            if value != values[-1]:
                by_value[value].append(name)
        if any(decider.name.endswith(" ") for decider in self.rules.deciders):
            rule = self.dialect.exactly.format(rule)
        lines = [
            f"  WHEN {membership(self.dialect, rule, names[start : start + _RULES_PER_LINE])} THEN {value}"
            for value, names in by_value.items()
            for start in range(0, len(names), _RULES_PER_LINE)
        ]
        return ["CASE", *lines, f"  ELSE {values[-1]}", "END"] if lines else values[-1:]

    def _outcome(self, outcome: Outcome) -> str:
        return self.dialect.double(outcome) if isinstance(outcome, float) else self.dialect.literal(outcome)

    def _refuse_excess(self, steps: list[Step], outputs: list[Column]) -> None:
        dialect, advice = self.dialect, "`--form expression` has no such limit"
        width = max(len(self.program.used), len(self.program.used_inputs) + len(outputs))
        if width > dialect.most_columns:
            needs = f"the inputs, `let` values and outputs take {width:,} columns"
            raise RulegenError(f"{needs}, and {dialect.title} allows {dialect.most_columns:,}", help=advice)
        if len(steps) > dialect.most_steps:
            raise RulegenError(f"too many `let` values build on one another for {dialect.title}", help=advice)

    def _refuse_collisions(self) -> None:
        outputs = self.options.outputs(self.rules)
        needed = {*outputs, *(self.sources[item.name] for item in self.program.used_inputs)}
        seen: dict[object, str] = {}
        for name in [*self.sources.values(), *outputs]:
            other = seen.setdefault(self.dialect.name_key(name), name)
            if other != name and needed & {name, other}:
                message = f"`{other}` and `{name}` are the same column in {self.dialect.title}"
                raise RulegenError(message, help="read one of them from another column with `--columns INPUT=COLUMN`")


def _dbt_model(query: str, table: list[str]) -> str:
    """dbt runs a model through Jinja, so each brace that would open a tag is written as a tag that prints it."""
    call = f"source({table[-2]!a}, {table[-1]!a})" if len(table) > 1 else f"ref({table[0]!a})"
    return re.sub("[{](?=[{%#])", "{{ '{' }}", query).replace("\0", f"{{{{ {call} }}}}")
