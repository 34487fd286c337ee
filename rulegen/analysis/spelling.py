"""Finds categories and classes that a rule file misspells."""

import re
from collections.abc import Collection, Iterator
from typing import cast

from rulegen.analysis.findings import Finding
from rulegen.errors import Place, closest
from rulegen.language import expressions as ex
from rulegen.language.contract import key
from rulegen.language.expressions import Span, Value
from rulegen.language.program import as_member
from rulegen.language.ruleset import Input, RuleSet
from rulegen.language.words import constant_text, name_text
from rulegen.layout import listed
from rulegen.logic.case import comparable

_MOST_CHOICES = 300
_DIGITS = re.compile(r"\d")


def misspellings(rules: RuleSet) -> list[Finding]:
    """The values that the file's own lists show to be wrong."""
    return [*_unknown_categories(rules), *_unknown_classes(rules)]


def named_values(rules: RuleSet) -> Iterator[tuple[Input, Value, Span | None, str | None]]:
    """Each category value that a test names, with its input, the test's span and its rule."""
    owners = [(let.value, None) for let in rules.lets] + [(rule.condition, rule.name) for rule in rules.rules]
    categories = {column.name: column for column in rules.inputs if column.kind == "category"}
    for expr, rule in owners if categories else ():
        for test in filter(None, map(as_member, ex.walk(expr))):
            if isinstance(test.subject, ex.Name) and (column := categories.get(test.subject.name)):
                for value in test.values:
                    yield column, cast(Value, value), test.span, rule


def suggestion(value: Value, choices: Collection[Value]) -> Value | None:
    """The text that a value is probably a misspelling of. Among very many, some text is always close by chance."""
    if len(choices) > _MOST_CHOICES or not isinstance(value, str):
        return None
    digits = _DIGITS.findall(value)  # codes such as "A12" and "A13" are close, and yet different
    return closest(value, [text for text in choices if isinstance(text, str) and _DIGITS.findall(text) == digits])


def place_of(rules: RuleSet, value: ex.Constant, within: Span | None) -> Place:
    """Narrows a place to one value, if that is spelt there in the standard way."""
    text = constant_text(value)
    at = rules.source.text.rfind(text, *within) if within else -1
    return rules.source.place(Span(at, at + len(text)) if at >= 0 else within)


def _unknown_categories(rules: RuleSet) -> Iterator[Finding]:
    listed_keys = {column.name: {key(value, column.exact) for value in column.values} for column in rules.inputs}
    for column, value, span, rule in named_values(rules):
        own = key(value, column.exact)
        if key(value, False) == "" or own in [comparable(marker, column.exact) for marker in column.markers]:
            fault, advice = "means missing, so no row equals it", f"write `{name_text(column.name)} is missing`"
        elif column.values and own not in listed_keys[column.name]:
            fault, advice = f"is not a listed value of {name_text(column.name)}", _fix(value, column)
        else:
            continue
        yield Finding("unknown-category", f"{constant_text(value)} {fault}", place_of(rules, value, span), advice, rule)


def _unknown_classes(rules: RuleSet) -> Iterator[Finding]:
    target = rules.target
    uses = [(cast(Value, d.outcome), d.outcome_span, d.name) for d in rules.deciders]
    costs = [(label, cost.span, None) for cost in rules.costs for label in dict.fromkeys((cost.actual, cost.predicted))]
    for label, span, rule in (*uses, *costs) if target.values else ():
        if label not in target.values:
            message = f"{constant_text(label)} is not a listed class of {name_text(target.name)}"
            yield Finding("unknown-class", message, place_of(rules, label, span), _fix(label, target), rule)


def _fix(value: Value, column: Input) -> str:
    if (match := suggestion(value, column.values)) is not None:
        return f"did you mean {constant_text(match)}?"
    choices = listed([constant_text(choice) for choice in column.values], "or") if len(column.values) < 7 else None
    return f"write {choices or 'a listed value'}, or add this one to the list of {name_text(column.name)}"
