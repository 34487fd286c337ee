"""The options of a single tree."""

from dataclasses import dataclass
from typing import Literal

from rulegen.options import Group, option

Algorithm = Literal["id3", "c45", "cart", "multivariate"]
Criterion = Literal["gain", "gain_ratio", "gini"]
Pruner = Literal["none", "ccp", "rep", "pep", "mep", "ebp"]


@dataclass(frozen=True)
class TreeOptions(Group):
    """Trees.

    An option left at None takes the default of the chosen algorithm or pruner.
    """

    algorithm: Algorithm | None = option(None, "How the tree is grown. Default: c45, or cart for regression.")
    prune: Pruner | None = option(None, "Post-pruning. Default: ebp for c45, ccp for cart, otherwise none.")
    max_depth: int | None = option(None, "The most tests on a path through a tree.", low=0)
    seed: int = option(0, "Fixes every random choice.", low=0)

    criterion: Criterion | None = option(None, "Replaces the algorithm's split score.")
    gain_filter: bool | None = option(None, "Only tests of at least average gain compete by gain ratio. Default: on.")
    subsets: bool = option(False, "CART: test a category against a set of values, not a single value.")
    numeric: Literal["midpoints", "equal-width"] = option("midpoints", "Where numeric thresholds may lie.")
    breakpoints: int | None = option(None, "Equal-width thresholds per column and node. Default: 9.", low=1, high=10**6)
    max_bins: int | None = option(
        None,
        "Cut each number into at most this many equal-frequency intervals first. Default: exact; 4 for multivariate.",
        low=2,
        high=2**16 - 2,
    )
    on_missing: Literal["fractional", "side", "drop", "fill", "similar", "impute"] | None = option(
        None, "How growth treats missing values. Default: side for cart, otherwise fractional."
    )

    min_split: float = option(0.0, "A node with fewer rows is a leaf.", low=0)
    min_leaf: float = option(0.0, "Rules out tests with a branch of fewer rows.", low=0)
    min_impurity: float = option(0.0, "A node with lower entropy, Gini or variance is a leaf.", low=0)
    min_gain: float = option(0.0, "A node whose best test scores lower is a leaf.", low=0)
    validate: bool = option(False, "Split a node only if that lowers the errors on the pruning set.")

    pruning_share: float | None = option(
        None, "Share of the rows to split off as a pruning set. Default: 1/3 where one is needed.", low=0, high=1
    )
    prune_folds: int | None = option(None, "CCP, MEP: choose by cross-validation with these folds. CCP: 10.", low=2)
    alpha: float | None = option(None, "CCP: prune at this cost per leaf instead of choosing one.", low=0)
    ccp_cost: Literal["error", "impurity"] = option("error", "CCP: a leaf costs its errors, or its Gini.")
    ccp_score: Literal["error", "gini"] = option("error", "CCP: how held-out rows score a classification tree.")
    ccp_rule: Literal["1se", "min"] = option("1se", "CCP: the smallest tree within one standard error, or the best.")
    strict: bool = option(False, "REP: prune only when the errors fall.")
    m: float | None = option(None, "MEP: weight of the priors. Default: the number of classes.", low=0, high=10**12)
    priors: Literal["uniform", "shares"] = option("uniform", "MEP: equal priors, or the training class shares.")
    confidence: float = option(0.25, "EBP: confidence level; lower prunes more.", low=1e-6, high=1)
    graft: bool = option(True, "EBP: let a node's largest branch take its place.")
