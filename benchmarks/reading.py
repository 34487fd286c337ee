"""Reading tables, beside `pandas.read_csv`. Each command prints a Markdown table.

    python benchmarks/reading.py files TABLE.csv     the table, saved in several ways, to typed columns
    python benchmarks/reading.py frames TABLE.csv    the table, as several kinds of DataFrame, to typed columns
    python benchmarks/reading.py stream TABLE.csv    time and memory of `predict`, also on ten times the rows

The table has its target last, and a column of numbers first. The figures in the manual are for a 100 MB file.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd

from rulegen.language.words import name_text
from rulegen.tables.scoring import bind
from rulegen.tables.training import training_data

FORMS = {
    "plain": ({}, {}),
    "every cell quoted": ({"quoting": csv.QUOTE_ALL}, {}),
    "Windows line ends": ({"lineterminator": "\r\n"}, {}),
    "semicolons and decimal commas": ({"sep": ";", "decimal": ","}, {"sep": ";", "decimal": ","}),
}


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*names):
    show(*names)
    show(*["---"] * len(names))


def fastest(*jobs, rounds=5):
    """The jobs take turns, so that a busy moment harms them alike."""
    times = [[] for _ in jobs]
    for _ in range(rounds):
        for job, own in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def files(table, folder):
    frame, path = pd.read_csv(table), folder / "table.csv"
    header("File", "MB", "rulegen, s", "pandas.read_csv, s", "Ratio")
    for name, (writing, reading) in FORMS.items():
        frame.to_csv(path, index=False, **writing)
        ours, theirs = fastest(partial(training_data, path, None), partial(pd.read_csv, path, **reading))
        show(name, f"{path.stat().st_size / 1e6:.0f}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")


def frames(table, folder):
    frame = pd.read_csv(table)
    texts = frame.select_dtypes(exclude=["number", "bool"]).columns
    inputs = [column.input for column in training_data(frame, None).features]
    header("Text columns as", "Rows", "For learning, ms", "For scoring, ms")
    for kind in ("string[pyarrow]", "object", "category"):
        whole = pd.read_csv(table, dtype=dict.fromkeys(texts, kind))
        for rows in (whole[:3000], whole):
            times = fastest(partial(training_data, rows, None), partial(bind, rows, inputs))
            show(kind, f"{len(rows):,}", *(f"{1000 * seconds:.1f}" for seconds in times))


def stream(table, folder):
    dataset = training_data(table, None)
    names = [name_text(column.name) for column in dataset.features]
    inputs = [f"input {name}: {column.kind}" for name, column in zip(names, dataset.features, strict=True)]
    tests = " and ".join(f"{name} is not missing" for name in names)  # so that every column is read
    rules, path, n_rows = folder / "all.rules", folder / "table.csv", dataset.n_rows
    rules.write_text(
        "\n".join(["format 1", *inputs, "target y_: category", f'rule r: if {tests} then "a" default "b"'])
    )
    del dataset
    header("Rows", "Seconds", "Peak memory, MB")
    for copies in (1, 10):
        with path.open("wb") as file:
            for copy in range(copies):
                with table.open("rb") as lines:
                    names_line = lines.readline()
                    file.writelines([] if copy else [names_line])
                    file.writelines(lines)
        seconds, peak = _run("predict", rules, path, "-o", os.devnull)
        show(f"{copies * n_rows:,}", f"{seconds:.1f}", f"{peak / 1024:.0f}")


def _run(*arguments):
    """A child's peak memory starts from its parent's, so a small process stands between."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", measure, sys.executable, "-m", "rulegen", *arguments])
    return time.perf_counter() - start, int(peak)


if __name__ == "__main__":
    commands = {command.__name__: command for command in (files, frames, stream)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("table", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        commands[given.command](given.table, Path(scratch))
