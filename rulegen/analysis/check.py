"""Finds faults in a rule file by reading it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, cast

from rulegen.analysis.findings import Finding, Findings, in_file_order
from rulegen.analysis.spelling import misspellings, suggestion
from rulegen.analysis.wording import rule_text
from rulegen.errors import Place
from rulegen.language.expressions import Value
from rulegen.language.fingerprints import counts_state
from rulegen.language.parser import parse
from rulegen.language.printer import expr_text, to_text
from rulegen.language.program import Program
from rulegen.language.ruleset import RuleSet
from rulegen.language.words import constant_text, name_text
from rulegen.layout import listed
from rulegen.logic.grid import TOO_HARD, Undecided
from rulegen.logic.review import Doubt, Review
from rulegen.tables.options import ReadOptions, Source


def check(rules: RuleSet, data: Source, weights: Any, options: ReadOptions) -> Findings:
    program = Program(located(rules))
    if data is None:
        return check_text(program)
    from rulegen.analysis.check_data import Observed
    from rulegen.analysis.rows import read

    observed = Observed(program)
    for (batch,) in read(data, [program], weights, options):
        observed.add(batch)
    return observed.findings()


def located(rules: RuleSet) -> RuleSet:
    """Rules that were never text get the lines of their printed form."""
    return rules if rules.source.text else parse(to_text(rules))


def check_text(program: Program) -> Findings:
    """What can be found without data."""
    rules = program.rules
    found = [*_outdated(rules), *misspellings(rules)]
    try:
        review = Review(program)
    except Undecided as undecided:
        whole = Finding("undecided", f"the logic was not checked: {undecided.message}", Place(rules.source.file))
        return Findings(in_file_order([*found, *_unconcluded(rules, ())]), (whole,), len(rules.rules))
    dead = {*review.contradictory, *review.shadowed}
    found += [*_dead(rules, review), *_superfluous(rules, review), *_unconcluded(rules, dead)]
    return Findings(in_file_order(found), tuple(_doubts(rules, review.doubts)), len(rules.rules))


def _outdated(rules: RuleSet) -> Iterator[Finding]:
    if rules.counted and counts_state(rules) == "outdated":
        message = "the counts are outdated: the rules were edited after they were counted"
        advice = "refresh them with `rulegen evaluate --update FILE.rules DATA`"
        yield Finding("outdated-counts", message, rules.place(rules.counted), advice)


def _unconcluded(rules: RuleSet, dead: Collection[int]) -> Iterator[Finding]:
    target = rules.target
    classes = (False, True) if target.kind == "boolean" else target.values
    concluded = {cast(Value, decider.outcome) for i, decider in enumerate(rules.deciders) if i not in dead}
    meant = {suggestion(label, classes) for label in concluded if label not in classes}  # reported as misspelt
    if absent := [constant_text(label) for label in classes if label not in concluded and label not in meant]:
        subject = f"the class {absent[0]} is" if len(absent) == 1 else f"the classes {listed(absent)} are"
        advice = "no rule that can fire gives that answer; write one or, for a rare class, learn with `--balanced`"
        yield Finding("class-never-concluded", f"{subject} never concluded", rules.place(target), advice)


def _dead(rules: RuleSet, review: Review) -> Iterator[Finding]:
    for position, parts in review.contradictory.items():
        rule, conditions = rules.rules[position], listed([f"`{expr_text(part)}`" for part in parts])
        message = f"{rule_text(rule.name)} can never fire: no row meets {'both ' * (len(parts) == 2)}{conditions}"
        yield Finding("never-fires", message, rules.place(parts[-1]), "correct the rule, or delete it", rule.name)
    for position, shadows in review.shadowed.items():
        if position == len(rules.rules):
            continue  # a default is required, so one that no row reaches is no fault
        rule = rules.rules[position]
        names = [name_text(rules.rules[i].name) for i in shadows]
        takers = f"rule {names[0]} takes" if len(names) == 1 else f"rules {listed(names)} together take"
        if rivals := [rules.rules[i].name for i in shadows if rules.rules[i].outcome != rule.outcome]:
            advice = f"the first matching rule decides: move it above {name_text(rivals[0])}, or delete it"
        else:
            advice = "delete it; those rows already get the same answer"
        message = f"{rule_text(rule.name)} is shadowed, and can never fire: {takers} all its rows first"
        yield Finding("shadowed", message, rules.place(rule), advice, rule.name)


def _superfluous(rules: RuleSet, review: Review) -> Iterator[Finding]:
    for rule in (rules.rules[position] for position in review.redundant):
        why = f"without it, its rows would still get {constant_text(rule.outcome)}"
        message = f"{rule_text(rule.name)} is redundant: {why}"
        yield Finding("redundant-rule", message, rules.place(rule), "delete it; no prediction changes", rule.name)
    for position, part, is_alternative, needs_earlier in review.idle:
        name = rules.rules[position].name
        if needs_earlier:
            why = f"earlier rules take all the rows that it {'adds' if is_alternative else 'keeps out'}"
        else:
            why = "it adds no row to the rule" if is_alternative else "the other conditions imply it"
        message = f"the condition `{expr_text(part)}` in {rule_text(name)} is redundant: {why}"
        yield Finding("redundant-condition", message, rules.place(part), "delete it; no prediction changes", name)


def _doubts(rules: RuleSet, doubts: dict[int, Doubt]) -> Iterator[Finding]:
    """One for each cause, since a single hard spot can leave every later rule open."""
    alike = defaultdict(list)
    for position, doubt in sorted(doubts.items()):
        alike[doubt].append(rules.deciders[position])
    for (question, reason), deciders in alike.items():
        first, names = deciders[0], [name_text(d.name) if d is not rules.default else "the default" for d in deciders]
        subject = rule_text(first.name) if len(names) == 1 else f"each of {listed(names)}"
        advice = None if reason == TOO_HARD else "arithmetic is tried on rows, not reasoned about; check this by hand"
        message = f"cannot tell whether {subject} {question}: {reason}"
        yield Finding("undecided", message, rules.place(first), advice, first.name)
