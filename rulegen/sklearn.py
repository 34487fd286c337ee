"""scikit-learn estimators, for pipelines, cross-validation and grid searches."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, column_or_1d, validate_data

import rulegen
from rulegen.language.contract import fold
from rulegen.language.expressions import Value
from rulegen.tables.options import ReadOptions


class _RuleEstimator(BaseEstimator):  # type: ignore[misc]
    """`model_` is the fitted `rulegen.Model`, which can be printed, saved and emitted."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _learn(self, table: pd.DataFrame, target: pd.Series, task: str, sample_weight: Any) -> None:
        check_consistent_length(table, target)
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, target, dtype=np.float64)
        if weights is not None and not weights.any():
            raise ValueError("Sample weights must contain at least one non-zero number.")
        name = "target" if target.name is None else str(target.name)
        while name in table.columns:
            name += "_"
        options = self.get_params(deep=False)
        state, further = options.pop("random_state"), options.pop("options") or {}
        seed = state if isinstance(state, int) else int(check_random_state(state).randint(2**31 - 1))
        table = table.assign(**{name: target.array})
        options |= further
        if target.dtype.kind == "O" and _would_change(target.unique().tolist()):
            # To scikit-learn, every spelling is a class of its own.
            options["types"] = (*ReadOptions(types=options.get("types", ())).types, f"{name}=exact")
        self.model_ = rulegen.learn(table, name, task=task, weights=weights, **{"seed": seed} | options)

    def _table(self, X: Any, *, reset: bool = False) -> pd.DataFrame:
        """A frame keeps its columns' own types. An array's columns are named x0, x1 and so on."""
        if not reset:
            check_is_fitted(self)
        is_frame = hasattr(X, "columns")
        table = X if is_frame else check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, table, reset=reset, skip_check_array=True)
        frame = pd.DataFrame(table) if isinstance(table, pd.DataFrame | np.ndarray) else table.to_pandas()
        names = getattr(self, "feature_names_in_", [f"x{position}" for position in range(frame.shape[1])])
        return frame.set_axis(list(names), axis=1)

    def _target(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        values: NDArray[Any] = column_or_1d(y, warn=True)
        assert_all_finite(values, input_name="y")
        return values


class RuleClassifier(ClassifierMixin, _RuleEstimator):  # type: ignore[misc]
    """A rule list for classes. The parameters are those of `rulegen.learn`, and `options` holds any further ones."""

    def __init__(
        self,
        *,
        method: str | None = None,
        algorithm: str | None = None,
        prune: str | None = None,
        max_depth: int | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        balanced: bool = False,
        costs: Any = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.algorithm = algorithm
        self.prune = prune
        self.max_depth = max_depth
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.balanced = balanced
        self.costs = costs
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, labels = self._table(X, reset=True), self._target(y)
        check_classification_targets(labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        if not all(str(label).strip() for label in self.classes_):
            raise rulegen.RulegenError("a class is blank, which means missing", help="name it, or drop those rows")
        target = pd.Series(np.array(self._labels(), object)[positions], name=getattr(y, "name", None)).infer_objects()
        self._learn(table, target, "classification", sample_weight)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        table = self._table(X)
        return self.classes_[self._positions(self.model_.predict(table))]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        table = self._table(X)
        probabilities = np.zeros((len(table), len(self.classes_)))
        probabilities[:, self._positions(self.model_.classes)] = self.model_.predict_proba(table)
        return probabilities

    def _labels(self) -> list[Value]:
        """The classes as a rule file can hold them: text, whole numbers or booleans."""
        labels = self.classes_.tolist()
        return [
            int(label) if isinstance(label, float) else label if isinstance(label, int) else str(label)
            for label in labels
        ]

    def _positions(self, answers: Any) -> NDArray[np.intp]:
        return pd.Index(self._labels()).get_indexer(pd.Index(answers))


class RuleRegressor(RegressorMixin, _RuleEstimator):  # type: ignore[misc]
    """A rule list for amounts. The parameters are those of `rulegen.learn`, and `options` holds any further ones."""

    def __init__(
        self,
        *,
        method: str | None = None,
        algorithm: str | None = None,
        prune: str | None = None,
        max_depth: int | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.algorithm = algorithm
        self.prune = prune
        self.max_depth = max_depth
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, amounts = self._table(X, reset=True), self._target(y).astype(np.float64)
        self._learn(table, pd.Series(amounts, name=getattr(y, "name", None)), "regression", sample_weight)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        table = self._table(X)
        return self.model_.predict(table)


def _would_change(labels: list[str]) -> bool:
    """Whether reading these classes in the usual way would trim or merge any."""
    return len(set(map(fold, labels))) < len(labels) or any(label != label.strip() for label in labels)
