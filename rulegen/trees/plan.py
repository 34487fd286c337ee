"""Settles a tree's options: fills in each algorithm's defaults, and refuses what cannot apply."""

import dataclasses

from rulegen.errors import RulegenError
from rulegen.options import flag
from rulegen.trees.options import Criterion, Pruner, TreeOptions

_DEFAULT_PRUNER: dict[str, Pruner] = {"id3": "none", "c45": "ebp", "cart": "ccp", "multivariate": "none"}
_CRITERION: dict[str, Criterion] = {"id3": "gain", "c45": "gain_ratio", "cart": "gini", "multivariate": "gini"}
_PRUNER_OPTIONS = {
    **dict.fromkeys(("alpha", "ccp_cost", "ccp_score", "ccp_rule"), ("ccp",)),
    **dict.fromkeys(("m", "priors"), ("mep",)),
    **dict.fromkeys(("confidence", "graft"), ("ebp",)),
    "strict": ("rep",),
    "prune_folds": ("ccp", "mep"),
}
_HOLD_OUT_SHARE = 1 / 3


def settle(options: TreeOptions, is_regression: bool, has_pruning_set: bool = False) -> TreeOptions:
    """The options in force. `pruning_share` is then set exactly if a pruning set is to be split off."""
    algorithm = options.algorithm or ("cart" if is_regression or options.subsets else "c45")
    prune = options.prune or _DEFAULT_PRUNER[algorithm]
    named = dataclasses.replace(options, algorithm=algorithm, prune=prune)
    _check_growth(named, is_regression)
    _check_pruning(named, is_regression, has_pruning_set)
    criterion = None if is_regression else options.criterion or _CRITERION[algorithm]
    needs_set = (options.validate or prune == "rep") and not has_pruning_set
    return dataclasses.replace(
        named,
        criterion=criterion,
        gain_filter=criterion == "gain_ratio" and options.gain_filter in (None, True),
        numeric="equal-width" if options.breakpoints else options.numeric,
        breakpoints=options.breakpoints or (9 if options.numeric == "equal-width" else None),
        max_bins=options.max_bins or (4 if algorithm == "multivariate" else None),
        on_missing=options.on_missing or ("side" if algorithm == "cart" else "fractional"),
        pruning_share=options.pruning_share or (_HOLD_OUT_SHARE if needs_set else None),
    )


def _check_growth(options: TreeOptions, is_regression: bool) -> None:
    algorithm, given = options.algorithm, options.given()
    if is_regression and algorithm != "cart":
        raise _classes_only(f"`--algorithm {algorithm}`", "use `--algorithm cart`")
    if is_regression and options.criterion:
        raise _classes_only("`--criterion`", "leave it out: regression trees split by squared error")
    if algorithm == "multivariate":
        for name in ("criterion", "gain_filter", "numeric", "breakpoints"):
            if name in given:
                raise RulegenError(f"`{flag(name)}` does not apply to multivariate trees")
        if options.on_missing not in (None, "drop", "impute"):
            raise RulegenError(
                f"`--on-missing {options.on_missing}` does not apply to multivariate trees",
                help="leave it out, which makes missing one more value, or choose `drop` or `impute`",
            )
    if algorithm != "cart" and (options.subsets or options.on_missing == "side"):
        what = "--subsets" if options.subsets else "--on-missing side"
        message = f"`{what}` needs binary tests, which {algorithm} does not make"
        raise RulegenError(message, help="use `--algorithm cart`")
    if options.gain_filter and (options.criterion or _CRITERION[str(algorithm)]) != "gain_ratio":
        raise RulegenError("`--gain-filter` applies only to the gain ratio", help="use `--algorithm c45`")
    if options.max_bins and (options.breakpoints or options.numeric == "equal-width"):
        raise RulegenError("`--max-bins` and equal-width breakpoints both choose the thresholds", help="give only one")


def _check_pruning(options: TreeOptions, is_regression: bool, has_pruning_set: bool) -> None:
    prune, given = options.prune, options.given()
    if is_regression and prune in ("pep", "mep", "ebp"):
        raise _classes_only(f"`--prune {prune}`", "prune with `ccp` or `rep`")
    if is_regression and options.ccp_score == "gini":
        raise _classes_only("`--ccp-score gini`", "leave it out: regression trees are scored by squared error")
    for name, pruners in _PRUNER_OPTIONS.items():
        if name in given and prune not in pruners:
            raise RulegenError(
                f"`{flag(name)}` does not apply to `--prune {prune}`", help=f"use `--prune {pruners[0]}`"
            )
    if options.pruning_share in (0, 1):
        raise RulegenError("`--pruning-share` must leave rows on both sides", help="give a share between 0 and 1")
    sets = ["a pruning set"] * has_pruning_set + ["`--pruning-share`"] * ("pruning_share" in given)
    if sets and not options.validate and prune not in ("ccp", "rep", "mep"):
        raise RulegenError(
            f"{sets[0]} is of no use to `--prune {prune}`", help="prune with `rep`, `ccp` or `mep`, or add `--validate`"
        )
    choosers = [f"`{flag(name)}`" for name in ("alpha", "m", "prune_folds") if name in given]
    for rivals in (sets, choosers if options.validate else choosers + sets):
        if len(rivals) > 1:
            raise RulegenError(f"{rivals[0]} and {rivals[1]} exclude each other", help="give only one")


def _classes_only(what: str, remedy: str) -> RulegenError:
    return RulegenError(
        f"{what} needs classes, and the target is a number", help=f"{remedy}, or `--task classification`"
    )
