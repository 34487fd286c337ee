"""A fitted tree as the library hands it out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulegen import layout
from rulegen.errors import RulegenError
from rulegen.language.expressions import Value
from rulegen.options import only
from rulegen.report.tree import text as tree_text
from rulegen.report.tree.svg import tree_svg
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
        return f"{tree_text.heading(self.fitted)}\n\n{tree_text.tree_text(self.fitted.tree)}"

    def __repr__(self) -> str:
        return f"<{tree_text.heading(self.fitted)}>"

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
        answers = np.concatenate(
            [tree.predict(batch) for batch in bind_batches(table, tree.inputs, only(ReadOptions, reading))]
        )
        if tree.is_regression:
            return answers
        return np.array(self.classes, object if isinstance(self.classes[0], str) else None).take(answers)

    def predict_proba(self, table: Source, **reading: Any) -> pd.DataFrame:
        """One column for each class: its share of the training rows in the row's leaf."""
        tree = self.fitted.tree
        if tree.is_regression:
            raise RulegenError("a regression tree has no class probabilities", help="use `predict`")
        shares = np.concatenate(
            [tree.estimate(batch) for batch in bind_batches(table, tree.inputs, only(ReadOptions, reading))]
        )
        return pd.DataFrame(shares, table.index if isinstance(table, pd.DataFrame) else None, list(self.classes))

    def svg(self) -> str:
        return tree_svg(self.fitted.tree, tree_text.heading(self.fitted))

    def scores(self) -> pd.DataFrame:
        """Every candidate test at every node of the unpruned tree."""
        if not self.has_scores:
            raise RulegenError("the scores were not kept", help="grow the tree with `scores=True`")
        return pd.DataFrame(self._score_rows())

    def steps(self) -> list[pd.DataFrame]:
        """The figures behind the pruning: a table for each stage, whose title is in `attrs["title"]`."""
        frames = [pd.DataFrame(tree_text.working_columns(working)) for working in self.fitted.working]
        for frame, working in zip(frames, self.fitted.working, strict=True):
            frame.attrs["title"] = working.title
        return frames

    def text(self, steps: bool = False) -> str:
        """The tree, then the scores if they were kept, and with `steps` the figures behind the pruning."""
        scores = [tree_text.scores_text(self.fitted)] if self.has_scores else []
        return "\n\n".join([str(self), *scores, *map(tree_text.working_text, self.fitted.working if steps else ())])

    def to_frame(self) -> pd.DataFrame:
        """A row for each node in reading order, with a column `n(CLASS)` for the training rows of each class."""
        nodes = self._node_rows()
        counts = [
            {f"n({label})": count for label, count in zip(self.classes, node.pop("counts", ()), strict=True)}
            for node in nodes
        ]
        return pd.DataFrame([node | extra for node, extra in zip(nodes, counts, strict=True)]).astype(
            {"parent": "Int64"}
        )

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

    def _node_rows(self) -> list[dict[str, Any]]:
        tree, rows = self.fitted.tree, []
        numbers: dict[int, int] = {}
        for node, conditions in tree.descend():
            numbers[node], record = len(numbers), tree.nodes.records[node]
            row = {
                "node": numbers[node],
                "parent": numbers.get(tree.parents[node]),
                "depth": int(record["depth"]),
                "condition": tree_text.branch_text(conditions),
                "leaf": not tree.children[node],
                "prediction": tree.outcome(node),
                "rows": float(record["weight"]),
            }
            spread = {"sd": float(record["impurity"]) ** 0.5}
            rows.append(row | (spread if tree.is_regression else {"counts": tree.nodes.values[node].tolist()}))
        return rows

    def _score_rows(self) -> list[dict[str, Any]]:
        names = tree_text.node_names(self.fitted.unpruned)
        return [
            {"node": names[c.node], "test": c.test, **c.figures, "verdict": c.verdict} for c in self.fitted.candidates
        ]
