"""The two fingerprints in a rule file. They are part of the stored format, so what goes into them never changes."""

import dataclasses
import hashlib
import re
from typing import Literal

from rulegen.language.printer import expr_text, to_text
from rulegen.language.ruleset import Fingerprint, RuleSet
from rulegen.language.words import constant_text

_LEARNED_LINE = re.compile(r'^learned "([0-9a-f]{8})"\n', re.MULTILINE)


def with_learned(rules: RuleSet) -> RuleSet:
    """Marks the text as exactly what `learn` wrote."""
    return dataclasses.replace(rules, learned=Fingerprint(_digest(to_text(dataclasses.replace(rules, learned=None)))))


def is_unedited(text: str) -> bool:
    """Whether the text is still what `learn` wrote, line endings aside."""
    found = _LEARNED_LINE.search(text := text.replace("\r\n", "\n"))
    return found is not None and found[1] == _digest(text[: found.start()] + text[found.end() :])


def with_counted(rules: RuleSet) -> RuleSet:
    """Marks the counts as belonging to the present logic."""
    comments = rules.counted.comments if rules.counted else ()
    return dataclasses.replace(rules, counted=Fingerprint(_logic_digest(rules), comments=comments))


def counts_state(rules: RuleSet) -> Literal["current", "outdated", "absent"]:
    """Counts that someone wrote without a `counted` line are taken at their word."""
    counts = [decider.counts for decider in rules.deciders]
    if any(counts) and rules.counted and rules.counted.digest != _logic_digest(rules):
        return "outdated"
    return "current" if all(counts) else "absent"


def _logic_digest(rules: RuleSet) -> str:
    """Covers all that decides a row, and so neither comments, rule names, costs nor the lists of values."""
    used = rules.needs(rule.condition for rule in rules.rules)
    columns = [*sorted((item for item in rules.inputs if item.name in used), key=lambda item: item.name), rules.target]
    lines = [" ".join([c.name, c.kind, str(c.exact), *map(constant_text, c.markers)]) for c in columns]
    lines += [f"{let.name} = {expr_text(let.value)}" for let in rules.lets if let.name in used]
    lines += [expr_text(rule.condition) for rule in rules.rules]
    lines += [constant_text(decider.outcome) for decider in rules.deciders]
    return _digest("\n".join(lines))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
