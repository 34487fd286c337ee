"""Times `Model.evaluate` beside scikit-learn's metrics, and `simplify`, on a table and on its first tenth.

Usage: python benchmarks/evaluation.py TABLE.csv   (the target is the last column, and has classes)
"""

import sys
from functools import partial

import pandas as pd
from reading import fastest, header, show
from sklearn import metrics

import rulegen


def with_scikit_learn(actual, predicted):
    """Only some of our figures, and from predictions that are already made."""
    metrics.confusion_matrix(actual, predicted)
    metrics.precision_recall_fscore_support(actual, predicted, zero_division=0)


def main(path):
    whole = pd.read_csv(path)
    model = rulegen.learn(whole[:20_000], task="classification")
    header("Rows", "Rules", "`evaluate`, s", "scikit-learn, s", "`simplify`, s")
    for frame in (whole[: len(whole) // 10], whole):
        # scikit-learn is far quicker on class numbers than on text.
        codes = [pd.Index(model.classes).get_indexer(labels) for labels in (frame.iloc[:, -1], model.predict(frame))]
        jobs = partial(model.evaluate, frame), partial(with_scikit_learn, *codes), partial(model.simplify, frame)
        show(f"{len(frame):,}", f"{model.n_rules}", *(f"{seconds:.3f}" for seconds in fastest(*jobs, rounds=3)))


if __name__ == "__main__":
    main(sys.argv[1])
