"""Compares a list of at most five rules, and a balanced list, with scikit-learn's trees of the same size.

usage: python -m benchmarks.budgets FOLDER [TABLE ...]

The named tables of the folder are also learned with `balanced`.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

import rulegen
from benchmarks.learning import folds, print_table, read_tables


def scores(table, is_balanced):
    """Ours and the tree's, as means over the folds. The tree gets categories as indicator columns."""
    found = []
    numbers = pd.get_dummies(table.iloc[:, :-1], dtype=float)
    for train, test in folds(table):
        options = {"balanced": True} if is_balanced else {"max_rules": 5, "max_conditions": 3}
        model = rulegen.learn(train, task="classification", **options)
        shape = (
            {"max_leaf_nodes": max(2, model.n_rules), "class_weight": "balanced"}
            if is_balanced
            else {"max_leaf_nodes": 6}
        )
        tree = DecisionTreeClassifier(random_state=0, **shape).fit(numbers.loc[train.index], train.iloc[:, -1])
        ours, answers, actual = model.evaluate(test), tree.predict(numbers.loc[test.index]), test.iloc[:, -1]
        if is_balanced:
            found.append((ours.balanced_accuracy, balanced_accuracy_score(actual, answers), model.n_rules))
        else:
            found.append((ours.accuracy, np.mean(answers == actual), model.n_rules))
    ours, theirs, n_rules = np.mean(found, axis=0)
    return {"rules": n_rules, "score": 100 * ours, "tree score": 100 * theirs}


def main(folder, *imbalanced):
    tables = {path.name.partition(".")[0]: table for path, table in read_tables(folder).items()}
    limited = pd.DataFrame(scores(table, False) for table in tables.values())
    rows = [{"case": f"five rules of three conditions, mean of {len(tables)} tables", **limited.mean()}]
    print_table(
        pd.DataFrame(rows + [{"case": f"balanced, {name}", **scores(tables[name], True)} for name in imbalanced])
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
