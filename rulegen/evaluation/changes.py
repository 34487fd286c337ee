"""How one evaluation differs from an earlier one, as text."""

from collections.abc import Callable

from rulegen.evaluation.metrics import ClassEvaluation, Evaluation, RuleFit, RuleScore
from rulegen.evaluation.summary import score_text
from rulegen.layout import counted, figure, percent, table

_MOST_RULES = 20

_Figure = tuple[float, Callable[[float], str]]


def changed_figures(before: Evaluation, after: Evaluation) -> str:
    old, new = _figures(before), _figures(after)
    rows = []
    for name, (value, text) in new.items():
        if name in old:
            change = value - old[name][0]
            amount = f"{100 * abs(change):.2f} points" if text is percent else figure(abs(change))
            remark = f"{'+' if change > 0 else '-'}{amount}" if abs(change) > 1e-12 * abs(value) else "same"
            rows.append((name, text(old[name][0]), "->", text(value), remark))
    return table((), rows, "<>>><")


def changed_rules(before: Evaluation, after: Evaluation) -> str:
    """The rules, matched by name, that decide other rows or do so differently."""
    old, new = ({rule.rule: _standing(rule) for rule in result.rules} for result in (before, after))
    rows = [
        (name, old.get(name, "new"), "->", new.get(name, "gone"))
        for name in new | old
        if old.get(name) != new.get(name)
    ]
    more = f"\nand {len(rows) - _MOST_RULES:,} more rules" * (len(rows) > _MOST_RULES)
    return table((), rows[:_MOST_RULES], "<") + more


def _figures(result: Evaluation) -> dict[str, _Figure]:
    rules = result.tally.rules
    figures: dict[str, _Figure] = {"rules": (len(rules.rules), figure), "conditions": (rules.n_conditions, figure)}
    if not isinstance(result, ClassEvaluation):
        return figures | {"RMSE": (result.rmse, figure), "R²": (result.r2, score_text)}
    if result.cost is not None:
        figures["cost per row"] = result.cost, figure
    return figures | {"balanced accuracy": (result.balanced_accuracy, percent), "accuracy": (result.accuracy, percent)}


def _standing(rule: RuleScore | RuleFit) -> str:
    if not rule.rows:
        return "no rows"
    quality = f"{percent(rule.precision)} right" if isinstance(rule, RuleScore) else f"RMSE {figure(rule.rmse)}"
    return f"{counted(rule.rows, 'row')}, {quality}"
