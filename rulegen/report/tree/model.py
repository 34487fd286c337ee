"""A fitted tree as the library hands it out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulegen import layout
from rulegen.errors import RulegenError
from rulegen.language.expressions import Value
from rulegen.options import only
from rulegen.report.tree import text
from rulegen.report.tree.svg import tree_svg
from rulegen.tables.columns import Table
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.scoring import bind_batches
from rulegen.trees.fit import Fitted

_MOST_PICTURED_LEAVES = 64  # in a notebook


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTree:
    """Made by `grow_tree`. To save, edit or embed a tree, learn its rules with `method="paths"`."""

    fitted: Fitted
    notes: tuple[str, ...]  # what was decided about the table
    has_scores: bool

    def __str__(self) -> str:
        return f"{text.heading(self.fitted)}\n\n{text.tree_text(self.fitted.tree)}"

    def __repr__(self) -> str:
        return f"<{text.heading(self.fitted)}>"

    def _repr_svg_(self) -> str | None:
        return self.svg() if self.n_leaves <= _MOST_PICTURED_LEAVES else None

    @property
    def n_leaves(self) -> int:
        return self.fitted.tree.n_leaves

    @property
    def depth(self) -> int:
        return self.fitted.tree.depth

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes, in the order of the columns of `predict_proba`."""
        return self.fitted.tree.target.levels

    def predict(self, table: Source, **reading: Any) -> NDArray[Any]:
        """The most probable class, or in regression the mean, for each row."""
        tree = self.fitted.tree
        answers = np.concatenate([tree.predict(batch) for batch in self._batches(table, reading)])
        if tree.is_regression:
            return answers
        return np.array(self.classes, object if isinstance(self.classes[0], str) else None).take(answers)

    def predict_proba(self, table: Source, **reading: Any) -> pd.DataFrame:
        """One column for each class: its share of the training rows in the row's leaf."""
        tree = self.fitted.tree
        if tree.is_regression:
            raise RulegenError("a regression tree has no class probabilities", help="use `predict`")
        shares = np.concatenate([tree.estimate(batch) for batch in self._batches(table, reading)])
        return pd.DataFrame(shares, table.index if isinstance(table, pd.DataFrame) else None, list(self.classes))

    def svg(self) -> str:
        return tree_svg(self.fitted.tree, text.heading(self.fitted))

    def scores(self) -> pd.DataFrame:
        """Every candidate test at every node of the unpruned tree."""
        if not self.has_scores:
            raise RulegenError("the scores were not kept", help="grow the tree with `scores=True`")
        return pd.DataFrame(self._score_rows())

    def steps(self) -> list[pd.DataFrame]:
        """The figures behind the pruning: a table for each stage, whose title is in `attrs["title"]`."""
        frames = [pd.DataFrame(text.working_columns(working)) for working in self.fitted.working]
        for frame, working in zip(frames, self.fitted.working, strict=True):
            frame.attrs["title"] = working.title
        return frames

    def text(self, steps: bool = False) -> str:
        """The tree, then the scores if they were kept, and with `steps` the figures behind the pruning."""
        scores = [text.scores_text(self.fitted)] if self.has_scores else []
        return "\n\n".join([str(self), *scores, *map(text.working_text, self.fitted.working if steps else ())])

    def to_frame(self) -> pd.DataFrame:
        """A row for each line of the printed tree, with a column `n(CLASS)` for the training rows of each class."""
        frame = pd.DataFrame(self._node_rows()).astype({"parent": "Int64"})
        if self.fitted.tree.is_regression:
            return frame
        counts = np.stack(frame.pop("counts").tolist())
        return frame.join(pd.DataFrame(counts, columns=[f"n({label})" for label in self.classes]))

    def to_dict(self, steps: bool = False) -> dict[str, Any]:
        options = self.fitted.options
        result = {
            "target": self.fitted.tree.target.name,
            "classes": self.classes,
            "algorithm": options.algorithm,
            "prune": options.prune,
            "n_leaves": self.n_leaves,
            "depth": self.depth,
            "nodes": self._node_rows(),
        }
        if self.has_scores:
            result["scores"] = self._score_rows()
        if steps:
            result["steps"] = [
                {"title": frame.attrs["title"], "rows": frame.to_dict("records")} for frame in self.steps()
            ]
        return dict(layout.strict_json(result))

    def _batches(self, table: Source, reading: dict[str, Any]) -> Iterable[Table]:
        return bind_batches(table, self.fitted.tree.inputs, only(ReadOptions, reading))

    def _node_rows(self) -> list[dict[str, Any]]:
        tree, rows = self.fitted.tree, []
        sds = np.sqrt(tree.nodes.records["impurity"]) if tree.is_regression else None
        for at, branch in enumerate(tree.outline):
            row = {
                "node": at,
                "parent": branch.parent if at else None,
                "depth": branch.depth,
                "condition": text.branch_text(branch.conditions),
                "leaf": branch.n_leaves > 0,
                "prediction": tree.outcomes[branch.node],
                "rows": branch.weight,
            }
            if sds is None:
                rows.append(row | {"counts": tree.nodes.values[branch.node] * (branch.weight > 0)})
            else:
                rows.append(row | {"sd": float(sds[branch.node])})
        return rows

    def _score_rows(self) -> list[dict[str, Any]]:
        names = text.node_names(self.fitted.unpruned)
        return [
            {"node": names[c.node], "test": c.test, **c.figures, "verdict": c.verdict} for c in self.fitted.candidates
        ]
