"""Learns a rule set by whichever method the options name."""

import dataclasses

import numpy as np

from rulegen.engine.counts import recount
from rulegen.engine.run import decide
from rulegen.errors import RulegenError
from rulegen.evaluation.costs import stated_costs
from rulegen.induction.assemble import assemble, bare_rules
from rulegen.induction.conclusions import conclusions
from rulegen.induction.learned import Learned
from rulegen.induction.options import LearnOptions, Method
from rulegen.induction.relearning import Start
from rulegen.induction.select.layout import LONGEST
from rulegen.induction.select.learner import select_conditions
from rulegen.induction.select.search import Limits
from rulegen.induction.stakes import Stakes, cost_lines, stakes_of
from rulegen.language.program import Program
from rulegen.language.ruleset import RuleSet
from rulegen.layout import counted
from rulegen.options import flag
from rulegen.tables.columns import Dataset
from rulegen.trees.options import TreeOptions

MOST_RULES = 10_000  # that `select` writes
_MOST_PRICED = 8  # with more classes, the `cost` lines of balancing would bury the rules
_SELECT_TAKES = ("method", "max_rules", "max_conditions", "max_depth", "balanced", "costs", "seed")


def learn_rules(
    dataset: Dataset,
    options: LearnOptions,
    growing: TreeOptions,
    start: Start | None = None,
    pruning: Dataset | None = None,
) -> Learned:
    method = _checked_method(options, growing, pruning is not None)
    target = dataset.target
    costs = stated_costs(options.costs, target.input, target.levels)
    if start and not (costs or options.balanced):
        costs = start.file.costs
    if dataset.is_regression and options.balanced:
        raise RulegenError(f"`--balanced` needs a target with classes, and `{target.name}` is a number")
    stakes = None if dataset.is_regression else stakes_of(dataset, costs, options.balanced)
    rows = start.left_over(dataset, options.max_conditions) if start else dataset
    if method == "select":
        limits = _limits(options, growing, len(start.kept.rules) if start else 0)
        learned = Learned(_selected(rows, stakes, limits, growing.seed))
    else:
        pruning = start.left_over(pruning, None) if start and pruning else pruning
        learned = _classic(rows, stakes if costs or options.balanced else None, method, options, growing, pruning)
    if stakes and options.balanced and len(target.levels) <= _MOST_PRICED:
        costs = cost_lines(stakes, target.levels)
    if start:
        learned = Learned(start.joined(learned.rules, dataset), learned.trace)
    return dataclasses.replace(learned, rules=dataclasses.replace(learned.rules, costs=costs))


def method_of(options: LearnOptions, growing: TreeOptions) -> Method:
    return options.method or ("postprune" if growing.algorithm or growing.prune else "select")


def _checked_method(options: LearnOptions, growing: TreeOptions, has_pruning_set: bool) -> Method:
    """The method in force. An option that it cannot honour is an error."""
    method = method_of(options, growing)
    if method == "select":
        given = [*growing.given(), *options.given(), *["pruning"] * has_pruning_set]
        foreign = [name for name in given if name not in _SELECT_TAKES]
        advice = "it belongs to the single-tree methods: add `--method postprune`"
    else:
        foreign = [name for name in options.given() if name in ("max_rules", "max_conditions")]
        advice = "use the default method, or limit the tree with `--max-depth`"
    if foreign:
        raise RulegenError(f"`{flag(foreign[0])}` does not apply to `--method {method}`", help=advice)
    return method


def _limits(options: LearnOptions, growing: TreeOptions, n_kept: int) -> Limits:
    """A path of `max_depth` tests makes a rule of as many conditions, so it is one more limit on those."""
    n_rules = MOST_RULES if options.max_rules is None else min(MOST_RULES, options.max_rules - n_kept)
    if n_rules < 0:
        raise RulegenError(
            f"the file keeps {counted(n_kept, 'rule')}, which is more than `--max-rules {options.max_rules}`"
        )
    n_tests = min(limit for limit in (options.max_conditions, growing.max_depth, LONGEST) if limit is not None)
    return Limits(n_rules if n_tests else 0, n_tests)


def _selected(dataset: Dataset, stakes: Stakes | None, limits: Limits, seed: int) -> RuleSet:
    conditions = select_conditions(dataset, stakes, limits, seed)
    draft = bare_rules((column.input for column in dataset.features), dataset.target.input, conditions)
    positions = decide(Program(draft), dataset.table)
    outcomes = conclusions(dataset, positions, len(conditions) + 1, stakes)
    # Exact thresholds can leave a rule or the default without rows, and last rules that agree with the default.
    needed = np.bincount(positions, minlength=len(conditions) + 1) > 0
    default = outcomes[np.flatnonzero(needed)[-1]]
    for position in reversed(range(len(conditions))):
        if needed[position] and outcomes[position] != default:
            break
        needed[position] = False
    if not needed[:-1].all():
        positions = (np.cumsum(needed) - needed).astype(np.int32)[positions]
    rules = ((conditions[position], outcomes[position]) for position in np.flatnonzero(needed[:-1]))
    return assemble(dataset, rules, default, positions)


def _classic(
    dataset: Dataset,
    stakes: Stakes | None,
    method: Method,
    options: LearnOptions,
    growing: TreeOptions,
    pruning: Dataset | None,
) -> Learned:
    """Costs and balancing reach a single tree as row weights. The counts are of the rows as they were given."""
    from rulegen.induction.classic.learner import classic_rules

    assert method != "select"
    rows = stakes.weigh(dataset) if stakes else dataset
    pruning = stakes.weigh(pruning) if stakes and pruning else pruning
    learned = classic_rules(rows, method, growing, level=options.level, pruning=pruning, trace=options.trace)
    if not stakes:
        return learned
    return dataclasses.replace(learned, rules=recount(learned.rules, dataset, learned.decide(dataset.table)))
