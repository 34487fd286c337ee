"""The textbook trees beside scikit-learn, LightGBM and Weka. Each command prints a Markdown table.

    python benchmarks/trees.py j48 FOLDER              accuracy of C4.5 and of Weka's J48, over five folds
    python benchmarks/trees.py pruners TABLE...        time of each algorithm and pruner, in scikit-learn trees
    python benchmarks/trees.py large TRAINING FRESH    time and accuracy at depth 12, on one thread

Tables are CSV files with the target last. Row i is in fold i % 5.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import rulegen
from rulegen.textbook import grow_tree

WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
ALGORITHMS = ("id3", "c45", "cart", "multivariate")
VARIANTS = {
    "none": {"prune": "none"},
    "ccp, pruning set": {"prune": "ccp", "pruning_share": 1 / 3},
    "rep": {"prune": "rep"},
    "pep": {"prune": "pep"},
    "mep": {"prune": "mep"},
    "ebp": {"prune": "ebp"},
    "validate": {"prune": "none", "validate": True},
    "ccp, 10 folds": {"prune": "ccp"},
    "mep, 10 folds": {"prune": "mep", "prune_folds": 10},
}


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def show(header, rows):
    for line in (header, ["---"] * len(header)):
        print("|", " | ".join(line), "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def timed(job, repeats=3):
    """The shortest of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def accuracy(tree, table):
    return np.mean(tree.predict(table) == table.iloc[:, -1].to_numpy())


def j48_accuracy(table, is_test):
    """Weka gets plain names, and categories as numbered values."""
    header, cells = ["@relation table"], {}
    for at, (_, column) in enumerate(table.items()):
        is_number = column.dtype.kind in "if" and at < table.shape[1] - 1
        codes, levels = pd.factorize(column)
        cells[at] = column.to_numpy() if is_number else pd.Series(codes, dtype="Int64").mask(codes < 0)
        header.append(
            f"@attribute a{at} " + ("numeric" if is_number else f"{{{','.join(map(str, range(len(levels))))}}}")
        )
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "train.arff"), Path(folder, "test.arff")
        for file, rows in zip(files, (~is_test, is_test), strict=True):
            body = pd.DataFrame(cells)[rows].to_csv(header=False, index=False, na_rep="?")
            file.write_text("\n".join([*header, "@data", body]))
        command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-o", "-v", "-t", files[0], "-T", files[1]]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return int(re.search(r"Correctly Classified Instances\s+(\d+)", report)[1]) / is_test.sum()


def j48(folder):
    def rows():
        scores = []
        for path in sorted(Path(folder).glob("*.csv*")):
            table = read(path)
            folds = [np.arange(len(table)) % 5 == fold for fold in range(5)]
            ours = [
                accuracy(grow_tree(table[~test], task="classification", algorithm="c45"), table[test]) for test in folds
            ]
            scores.append([np.mean(ours), np.mean([j48_accuracy(table, test) for test in folds])])
            yield path.name.partition(".")[0], *(f"{score:.2%}" for score in scores[-1])
        yield "mean", *(f"{score:.2%}" for score in np.mean(scores, axis=0))

    show(["table", "rulegen c45", "J48"], rows())


def as_numbers(table, like):
    """The columns for scikit-learn, with categories as integer codes: its quickest encoding."""
    categories = {name: cells.dropna().unique() for name, cells in like.items() if cells.dtype.kind not in "if"}
    codes = {name: pd.Index(levels).get_indexer(table[name]) for name, levels in categories.items()}
    return table.assign(**codes).iloc[:, :-1]


def pruners(*paths):
    for path in paths:
        table = read(path)
        numbers = as_numbers(table, table)
        unit, _ = timed(lambda: DecisionTreeClassifier().fit(numbers, table.iloc[:, -1]))  # noqa: B023
        print(f"\n{Path(path).name}: scikit-learn's full tree takes {unit:.3f} s\n")
        show(["", *ALGORITHMS], pruner_rows(table, unit))


def pruner_rows(table, unit):
    def ratios(learn, repeats, **options):
        times = (timed(lambda name=name: learn(table, algorithm=name, **options), repeats)[0] for name in ALGORITHMS)
        return (f"{seconds / unit:.1f}" for seconds in times)

    for name, options in VARIANTS.items():
        yield name, *ratios(grow_tree, 1 if "folds" in name else 2, **options)
    yield "postprune", *ratios(rulegen.learn, 2, target=table.columns[-1], method="postprune")


def large(training, fresh):
    import lightgbm

    os.environ["RULEGEN_THREADS"] = "1"
    table, test = read(training), read(fresh)
    labels, actual = table.iloc[:, -1], test.iloc[:, -1].to_numpy()
    texts = {name: "category" for name, cells in table.iloc[:, :-1].items() if cells.dtype.kind not in "if"}

    def ours(**options):
        seconds, tree = timed(lambda: grow_tree(table, algorithm="cart", prune="none", max_depth=12, **options))
        return seconds, accuracy(tree, test)

    def scikit_learn():
        seconds, tree = timed(lambda: DecisionTreeClassifier(max_depth=12).fit(as_numbers(table, table), labels), 1)
        return seconds, np.mean(tree.predict(as_numbers(test, table)) == actual)

    def light():
        # One regression tree at a learning rate of 1 predicts its leaves' class shares.
        settings = {
            "objective": "l2",
            "learning_rate": 1,
            "max_depth": 12,
            "num_leaves": 2**12,
            "num_threads": 1,
            "verbose": -1,
        }
        seconds, model = timed(
            lambda: lightgbm.train(settings, lightgbm.Dataset(table.iloc[:, :-1].astype(texts), labels == labels[0]), 1)
        )
        return seconds, np.mean((model.predict(test.iloc[:, :-1].astype(texts)) > 0.5) == (actual == labels[0]))

    runs = {
        "scikit-learn": scikit_learn,
        "rulegen, exact": ours,
        "LightGBM, one tree (255 bins, 20 rows a leaf, subsets)": light,
        "rulegen, `max_bins=254`": lambda: ours(max_bins=254),
        "rulegen, `max_bins=1000`": lambda: ours(max_bins=1000),
        "rulegen, `max_bins=1000, min_leaf=20`": lambda: ours(max_bins=1000, min_leaf=20),
        "rulegen, the same with `subsets=True`": lambda: ours(max_bins=1000, min_leaf=20, subsets=True),
    }
    results = ((name, *run()) for name, run in runs.items())
    show(["", "seconds", "accuracy on fresh rows"], ((name, f"{s:.2f}", f"{score:.2%}") for name, s, score in results))


if __name__ == "__main__":
    commands = {command.__name__: command for command in (j48, pruners, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("paths", nargs="+")
    arguments = parser.parse_args()
    commands[arguments.command](*arguments.paths)
