"""A rule list as a small table for a notebook."""

from typing import Any

from rulegen.language import expressions as ex
from rulegen.language.fingerprints import counts_state
from rulegen.language.printer import expr_text
from rulegen.language.ruleset import ClassCounts, Default, Rule, RuleSet, Spread
from rulegen.report.html.rendering import render

_MOST_RULES = 100


def notebook_table(rules: RuleSet) -> str:
    state = counts_state(rules)
    return render(
        "notebook.html.jinja",
        rules=rules,
        rows=[*map(_row, rules.rules[:_MOST_RULES]), _row(rules.default)],
        n_hidden=max(0, len(rules.rules) - _MOST_RULES),
        lets=[(let.name, expr_text(let.value)) for let in rules.lets],
        state=state,
    )


def _row(decider: Rule | Default) -> dict[str, Any]:
    parts = ex.conjuncts(decider.condition) if isinstance(decider, Rule) else ()
    conditions = [f"({expr_text(p)})" if parts[1:] and isinstance(p, ex.Or) else expr_text(p) for p in parts]
    counts, quality = decider.counts, None
    if isinstance(counts, Spread):
        quality = counts.sd
    elif isinstance(counts, ClassCounts) and counts.rows:
        quality = sum(weight for label, weight in counts.weights if label == decider.outcome) / counts.rows
    return {"decider": decider, "conditions": conditions, "quality": quality}
