"""Times every command, or library call, on tables of several shapes, and again on ten times the rows.

usage: python benchmarks/scaling.py FOLDER [--shapes NAME,...] [--jobs NAME,...] [--library] [--patience SECONDS]

FOLDER keeps the generated tables. Commands are timed as whole processes, and library calls on a DataFrame in a warm
one. The rule files are learned from the smaller table and serve for both.
"""

import argparse
import multiprocessing
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rulegen

PROGRAM = Path(sys.executable).with_name("rulegen")

SHAPES = {
    "small": {"rows": 300},
    "long": {"rows": 100_000},
    "wide": {"rows": 500, "columns": 2_000},
    "classes": {"rows": 5_000, "classes": 300},
    "values": {"rows": 10_000, "values": 3_000},
    "gaps": {"rows": 10_000, "gaps": 0.2},
    "regression": {"rows": 10_000, "classes": None},
}

# Each job as a command, and as a call on a frame, a model and an edited model.
JOBS = {
    "learn": ("learn {data}", lambda t, m, e: rulegen.learn(t)),
    "paths": ("learn {data} --method paths", lambda t, m, e: rulegen.learn(t, method="paths")),
    "postprune": ("learn {data} --method postprune", lambda t, m, e: rulegen.learn(t, method="postprune")),
    "tree": ("tree {data}", lambda t, m, e: str(rulegen.grow_tree(t, "y"))),
    "compare": ("compare {data}", lambda t, m, e: rulegen.compare(t, "y")),
    "predict": ("predict {rules} {data}", lambda t, m, e: m.predict(t)),
    "evaluate": ("evaluate {rules} {data}", lambda t, m, e: m.evaluate(t)),
    "check": ("check {rules} {data}", lambda t, m, e: m.check(t)),
    "diff": ("diff {rules} {edited} {data}", lambda t, m, e: m.diff(e, t)),
    "explain": ("explain {rules} {data} --row 200", lambda t, m, e: m.explain(t, 200)),
    "simplify": ("simplify {rules} {data}", lambda t, m, e: m.simplify(t)),
    "report": ("report {rules} {data} -o {page}", lambda t, m, e: str(m.report(t))),
    "verify": ("verify {rules} {data} --to sqlite", lambda t, m, e: m.verify(t, "sqlite")),
}


def table(rows, columns=12, classes=3, values=8, gaps=0.0):
    """Numbers and categories, of which five bear on the target `y`, with noise."""
    random = np.random.default_rng(7)
    cells = {f"x{i}": random.normal(size=rows).round(3) for i in range(columns - 2)}
    shop, tier = random.integers(values, size=rows), random.integers(4, size=rows)
    score = cells["x0"] + (cells["x1"] > 0.5) * cells["x2"] + np.sin(shop * 2.4) + (tier == 1)
    score += random.normal(scale=1 / 3, size=rows)
    frame = pd.DataFrame(cells | {"shop": np.char.add("shop ", shop.astype(str)), "tier": np.array(list("abcd"))[tier]})
    frame = frame.mask(random.random(frame.shape) < gaps)
    if classes is None:
        return frame.assign(y=score.round(2))
    if classes <= 10:
        labels = pd.qcut(score, classes, labels=False)
    else:  # so many slices of one score could not be told apart, so these are the cells of a grid
        across, down = pd.qcut(cells["x0"], classes // 20, labels=False), pd.qcut(cells["x1"], 5, labels=False)
        labels = np.where(random.random(rows) < 0.9, 20 * across + 4 * down + tier, random.integers(classes, size=rows))
    return frame.assign(y=np.char.add("c", labels.astype(str)))


def files(folder, shape):
    """Two tables and two rule files, written on first use."""
    small, large, rules, edited = (folder / f"{shape}{end}" for end in (".csv", "-x10.csv", ".rules", "-edited.rules"))
    if not edited.exists():
        rows = SHAPES[shape]["rows"]
        frame = table(**SHAPES[shape] | {"rows": 10 * rows})
        frame.to_csv(large, index=False)
        frame.head(rows).to_csv(small, index=False)
        model = rulegen.learn(small)
        model.save(rules)
        edited.write_text("\n\n".join(part for part in str(model).split("\n\n") if not part.startswith("rule r1:")))
    return (small, large), {"rules": rules, "edited": edited, "page": folder / "report.html"}


def time_command(job, data, paths, patience):
    words = [word.format(data=data, **paths) for word in JOBS[job][0].split()]
    started = time.perf_counter()
    done = subprocess.run([PROGRAM, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=patience)
    if done.returncode not in (0, 1):
        raise rulegen.RulegenError(done.stderr.decode())
    return time.perf_counter() - started


def warm_call(job, data, paths):
    frame, models = pd.read_csv(data), (rulegen.load(paths["rules"]), rulegen.load(paths["edited"]))
    JOBS[job][1](frame.head(200), *models)
    started = time.perf_counter()
    JOBS[job][1](frame, *models)
    return time.perf_counter() - started


def time_call(job, data, paths, patience):
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # a process of its own, so that it can be stopped
        return pool.apply_async(warm_call, (job, data, paths)).get(patience)


def cell(timer, job, tables, paths, patience):
    seconds = []
    try:
        for data in tables:
            seconds.append(timer(job, data, paths, patience))
    except (subprocess.TimeoutExpired, multiprocessing.TimeoutError):
        return " → ".join([*(f"{s:.3g}" for s in seconds), f"over {patience:g}"])
    except rulegen.RulegenError as error:
        print(error, file=sys.stderr)
        return " → ".join([*(f"{s:.3g}" for s in seconds), "refused"])
    return f"{seconds[0]:.3g} → {seconds[1]:.3g} (×{seconds[1] / seconds[0]:.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shapes", default=",".join(SHAPES), help="of %(default)s")
    parser.add_argument("--jobs", default=",".join(JOBS), help="of %(default)s")
    parser.add_argument("--library", action="store_true")
    parser.add_argument("--patience", type=float, default=120)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    shapes = {shape: files(given.folder, shape) for shape in given.shapes.split(",")}
    timer = time_call if given.library else time_command
    print(f"| Seconds | {' | '.join(shapes)} |\n|---|{'--:|' * len(shapes)}")
    for job in given.jobs.split(","):
        cells = [cell(timer, job, tables, paths, given.patience) for tables, paths in shapes.values()]
        print(f"| `{job}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
