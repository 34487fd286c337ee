"""Class probabilities from the counts in a rule file."""

from typing import cast

from rulegen.errors import Place, RulegenError
from rulegen.language.expressions import Value
from rulegen.language.fingerprints import counts_state
from rulegen.language.ruleset import ClassCounts, RuleSet

# Each rule's counts are smoothed by this many rows at the file's overall class shares.
SMOOTHING_ROWS = 2


def probabilities(rules: RuleSet) -> list[list[float]]:
    """For each rule and then the default, the probability of each of `rules.classes`."""
    added = prior(rules).items()
    table = []
    for decider in rules.deciders:
        counts = cast(ClassCounts, decider.counts)
        weights, size = dict(counts.weights), counts.rows + SMOOTHING_ROWS
        table.append([(weights.get(label, 0.0) + more) / size for label, more in added])
    return table


def prior(rules: RuleSet) -> dict[Value, float]:
    """The weight that smoothing adds to every rule's count of each of `rules.classes`."""
    place = Place(rules.source.file) if rules.source.text else None
    if rules.is_regression:
        raise RulegenError(f"`{rules.target.name}` is a number, so there are no class probabilities", place)
    if (state := counts_state(rules)) != "current":
        cause = "the rules were edited after they were counted" if state == "outdated" else "some rules have none"
        advice = "refresh them with `rulegen evaluate --update FILE.rules DATA`"
        raise RulegenError(f"probabilities need current counts, and {cause}", place, advice)
    totals = dict.fromkeys(rules.classes, 0.0)
    for decider in rules.deciders:
        for label, weight in cast(ClassCounts, decider.counts).weights:
            totals[label] += weight
    everything = sum(totals.values())
    shares = {label: total / everything if everything else 1 / len(totals) for label, total in totals.items()}
    return {label: SMOOTHING_ROWS * share for label, share in shares.items()}
