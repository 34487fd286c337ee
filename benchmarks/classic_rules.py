"""Times the classic rule methods against scikit-learn's full tree, from a loaded table to finished rules.

Usage: python benchmarks/classic_rules.py TABLE...   (the target is the last column)
"""

import functools
import gc
import sys
import timeit
from pathlib import Path

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import rulegen

TREES = [("c45", "ebp"), ("c45", "none"), ("id3", "none"), ("cart", "none"), ("multivariate", "none")]


def seconds(job):
    return min(timeit.repeat(job, gc.enable, number=1, repeat=2))


def main(paths):
    print("| Table | Tree | Paths | `paths` | `postprune` | Rules left |\n|---|---|--:|--:|--:|--:|")
    for path in paths:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        # Categories as ordinal codes, on which scikit-learn is quicker than on one column for each value.
        coded = frame.apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else pd.factorize(c)[0]).to_numpy("float32")
        unit = seconds(functools.partial(DecisionTreeClassifier(random_state=0).fit, coded[:, :-1], coded[:, -1]))
        for algorithm, prune in TREES:
            learn = functools.partial(rulegen.learn, frame, task="classification", algorithm=algorithm, prune=prune)
            jobs = [functools.partial(learn, method=method) for method in ("paths", "postprune")]
            n_paths, left = (job().n_rules for job in jobs)
            ratios = " | ".join(f"{seconds(job) / unit:.1f}" for job in jobs)
            name = f"{Path(path).name.partition('.')[0]} ({unit:.2f} s)"
            print(f"| {name} | {algorithm}, {prune} | {n_paths:,} | {ratios} | {left:,} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
