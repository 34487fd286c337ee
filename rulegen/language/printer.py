"""Writes a rule set in its one standard layout. Parsing the result gives an equal rule set."""

from collections.abc import Iterable

from rulegen.language import expressions as ex
from rulegen.language import ruleset as rs
from rulegen.language.expressions import Constant, Expr
from rulegen.language.words import constant_text, name_text

_WIDTH = 100  # only lists of declared values are wrapped
_INDENT = "  "

# How tightly each form binds. `and` and `or` share a level so that a mix of them is always in parentheses.
_JOINED, _NOT, _TEST, _SUM, _PRODUCT, _FACTOR = range(6)


def to_text(rules: rs.RuleSet) -> str:
    marks = (("learned", rules.learned), ("counted", rules.counted))
    blocks = [
        [statement_text(rules.format), *(statement_text(mark, keyword) for keyword, mark in marks if mark)],
        [*map(statement_text, rules.inputs), statement_text(rules.target, "target")],
        list(map(statement_text, rules.costs)),
        list(map(statement_text, rules.lets)),
        *([statement_text(decider)] for decider in rules.deciders),
        [f"#{comment.text}" for comment in rules.ending],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def statement_text(statement: rs.Statement, keyword: str = "input") -> str:
    """One statement with its comments. `keyword` tells an input from the target, and the two fingerprints apart."""
    lines = _lines(statement, keyword)
    above: list[list[str]] = [[] for _ in lines]
    for comment in statement.comments:
        at = min(comment.line, len(lines) - 1)
        if comment.beside:
            lines[at] += f"  #{comment.text}"
        else:
            above[at].append(f"{_INDENT if at else ''}#{comment.text}")
    return "\n".join(text for comments, line in zip(above, lines, strict=True) for text in (*comments, line))


def counts_text(counts: rs.Counts) -> str:
    if isinstance(counts, rs.Spread):
        return f"[rows: {constant_text(counts.rows)}, sd: {constant_text(counts.sd)}]"
    return "[" + ", ".join(f"{constant_text(label)}: {constant_text(weight)}" for label, weight in counts.weights) + "]"


def expr_text(expr: Expr, context: int = _JOINED) -> str:
    # Learned rules share their tests, and each file is printed for two fingerprints, so a node remembers its text.
    if "_form" not in (remembered := vars(expr)):
        remembered["_form"] = _form(expr)
    level, text = remembered["_form"]
    return f"({text})" if level < context else str(text)


def _lines(statement: rs.Statement, keyword: str) -> list[str]:
    match statement:
        case rs.Fingerprint(digest):
            return [f"{keyword} {constant_text(digest)}"]
        case rs.Input(name, kind, values, exact, markers):
            line = _with_set(f"{keyword} {name_text(name)}: {'exact ' * exact}{kind}", values)
            return [_with_set(f"{line} missing", markers) if markers else line]
        case rs.Cost(actual, predicted, amount):
            return [f"cost {constant_text(actual)} as {constant_text(predicted)}: {constant_text(amount)}"]
        case rs.Let(name, value):
            return [f"let {name_text(name)} = {expr_text(value)}"]
        case rs.Rule(name, condition):
            first, *others = condition.parts if isinstance(condition, ex.And | ex.Or) else (condition,)
            joiner = "or" if isinstance(condition, ex.Or) else "and"
            return [
                f"{'keep ' * statement.keep}rule {name_text(name)}:",
                f"{_INDENT}if {expr_text(first, _NOT)}",
                *(f"{_INDENT}{joiner} {expr_text(part, _NOT)}" for part in others),
                f"{_INDENT}then {_conclusion(statement)}",
            ]
        case rs.Default():
            return [f"default {_conclusion(statement)}"]
    return [f"format {rs.FORMAT}"]


def _conclusion(decider: rs.Rule | rs.Default) -> str:
    return constant_text(decider.outcome) + (f"  {counts_text(decider.counts)}" if decider.counts else "")


def _with_set(head: str, values: Iterable[Constant]) -> str:
    items = list(map(constant_text, values))
    if not items:
        return head
    lines = [f"{head} {{{items[0]}"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines[-1] += ","
            lines.append(_INDENT + item)
        else:
            lines[-1] += f", {item}"
    return "\n".join(lines) + "}"


def _form(expr: Expr) -> tuple[int, str]:
    match expr:
        case ex.Name(name):
            return _FACTOR, name_text(name)
        case ex.Literal(value):
            return _FACTOR, constant_text(value)
        case ex.Negate(operand):
            return _FACTOR, f"-{expr_text(operand, _FACTOR)}"
        case ex.Arithmetic(left, operator, right):
            level = _SUM if operator in "+-" else _PRODUCT
            return level, f"{expr_text(left, level)} {operator} {expr_text(right, level + 1)}"
        case ex.Compare(left, relation, right):
            return _TEST, f"{expr_text(left, _SUM)} {relation} {expr_text(right, _SUM)}"
        case ex.Between(low, low_relation, subject, high_relation, high):
            texts = [expr_text(part, _SUM) for part in (low, subject, high)]
            return _TEST, f"{texts[0]} {low_relation} {texts[1]} {high_relation} {texts[2]}"
        case ex.Member(subject, values, negated):
            return _TEST, f"{expr_text(subject, _SUM)} {'not ' * negated}in {{{', '.join(map(constant_text, values))}}}"
        case ex.IsMissing(subject, negated):
            return _TEST, f"{expr_text(subject, _SUM)} is {'not ' * negated}missing"
        case ex.Not(operand):
            return _NOT, f"not {expr_text(operand, _SUM)}"
    return _JOINED, (" and " if isinstance(expr, ex.And) else " or ").join(expr_text(part, _NOT) for part in expr.parts)
