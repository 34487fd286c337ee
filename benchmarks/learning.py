"""Runs the default learner beside C5.0 (classification) or rpart (regression) on a folder of tables.

usage: python benchmarks/learning.py FOLDER [--task regression] [--seeds 5] [--rscript PATH] [--plot FILE.svg]

Each table is a CSV file, possibly compressed, with the target last and an empty cell for missing. Row i is in fold
i % 5. The peers come from R, with conda-forge's r-c50 and r-rpart.
"""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rulegen
from rulegen.language.expressions import Member, walk

FOLDS = 5
LARGE = 3000  # rows


def read_tables(folder):
    paths = sorted(path for path in Path(folder).iterdir() if ".csv" in path.suffixes)
    return {path: pd.read_csv(path, keep_default_na=False, na_values=[""]) for path in paths}


def folds(table):
    fold = np.arange(len(table)) % FOLDS
    return [(table[fold != k], table[fold == k]) for k in range(FOLDS)]


def run_peer(rscript, *arguments):
    """For each fit: the score, rules, conditions and seconds."""
    script = Path(__file__).with_name("peers.R")
    lines = subprocess.run([rscript, script, *arguments], check=True, capture_output=True, text=True).stdout
    return np.loadtxt(lines.splitlines(), ndmin=2)


def run_ours(train, test, **options):
    started = time.perf_counter()
    model = rulegen.learn(train, train.columns[-1], **options)
    seconds = time.perf_counter() - started
    sets = [len(node.values) for rule in model.rules.rules for node in walk(rule.condition) if isinstance(node, Member)]
    return (
        model.evaluate(test).score,
        model.n_rules,
        model.n_conditions,
        seconds,
        len(sets),
        sum(sets),
        max(sets, default=0),
    )


def measure(path, table, task, seeds, rscript):
    run_ours(*folds(table[:500])[0], task=task)  # loads the compiled code
    ours = np.array([run_ours(*fold, task=task, seed=seed) for seed in range(seeds) for fold in folds(table)])
    peer = run_peer(rscript, path, task)
    score, rules, conditions, _, sets, values, _ = ours.mean(axis=0)
    return {
        "table": path.name.partition(".")[0],
        "rows": len(table),
        "score": 100 * score,
        "peer score": 100 * peer[:, 0].mean(),
        "difference": 100 * (score - peer[:, 0].mean()),
        "rules": rules,
        "conditions": conditions,
        "peer conditions": peer[:, 2].mean(),
        "size ratio": (conditions + 1) / (peer[:, 2].mean() + 1),
        "sets": sets,
        "set values": values,
        "largest set": int(ours[:, -1].max()),
        "ms": 1000 * np.median(ours[:, 3]),
        "peer ms": 1000 * np.median(peer[:, 3]),
        "time ratio": np.median(ours[:, 3]) / np.median(peer[:, 3]),
        "by seed": 100 * ours[:, 0].reshape(seeds, FOLDS).mean(axis=1),
    }


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def print_table(frame):
    def cell(name, value):
        digits = 2 if "ratio" in name or "score" in name or name == "difference" else 0 if "ms" in name else 1
        return f"{value:,.{digits}f}" if isinstance(value, float) else str(value)

    print("| " + " | ".join(frame.columns) + " |\n|---" + "|--:" * (frame.shape[1] - 1) + "|")
    for row in frame.to_dict("records"):
        print("| " + " | ".join(cell(name, value) for name, value in row.items()) + " |")


def plot(results, path):
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rulegen", "font.size": 9})
    figure, axes = plt.subplots(1, 3, figsize=(9, 6.5), sharey=True, layout="constrained")
    results = results.sort_values("difference")
    panels = [
        ("difference", 0, "accuracy, points above the peer"),
        ("size ratio", 1, "conditions, as a share of the peer's"),
        ("time ratio", 1, "time, as a share of the peer's"),
    ]
    for axis, (name, level, title) in zip(axes, panels, strict=True):
        is_win = results[name] >= level if name == "difference" else results[name] <= level
        axis.barh(results["table"], results[name], color=np.where(is_win, "#2a6f97", "#c8553d"))
        axis.axvline(level, color="black", linewidth=0.8)
        axis.set_title(title)
        axis.margins(y=0.01)
        axis.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--task", default="classification")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--plot")
    given = parser.parse_args()
    tables = read_tables(given.folder)
    results = pd.DataFrame(
        measure(path, table, given.task, given.seeds, given.rscript) for path, table in tables.items()
    )
    by_seed = np.mean(results.pop("by seed").tolist(), axis=0)
    print_table(results)
    print(f"\nmean score {by_seed.mean():.2f} (by seed: {by_seed.round(2)}), peer {results['peer score'].mean():.2f}")
    print(f"size ratio {geometric_mean(results['size ratio']):.3f}, worst difference {results['difference'].min():.2f}")
    for name, part in results["time ratio"].groupby(np.where(results["rows"] >= LARGE, "large", "small")):
        print(f"time ratio on {name} tables {geometric_mean(part):.2f}, worst {part.max():.2f}")
    if given.plot:
        plot(results, given.plot)


if __name__ == "__main__":
    main()
