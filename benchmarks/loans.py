"""Learns from a long table beside C5.0, and then from ten times the rows.

usage: python -m benchmarks.loans TRAIN FRESH [--longer TABLE] [--rscript PATH]

The tables are CSV or Parquet files with the target last; C5.0 reads CSV only. Times are from a loaded frame, warm.
"""

import argparse
import os
import statistics
import threading
import time
from pathlib import Path

import pandas as pd

import rulegen
from benchmarks.learning import run_peer


def read(path):
    return pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def measure(path, fresh):
    table = read(path)
    rulegen.learn(table[:5000], task="classification")
    samples, done, seconds = [resident_bytes()], threading.Event(), []

    def watch():
        while not done.wait(0.005):
            samples.append(resident_bytes())

    threading.Thread(target=watch).start()
    for _ in range(3):
        started = time.perf_counter()
        model = rulegen.learn(table, task="classification")
        seconds.append(time.perf_counter() - started)
    done.set()
    size = table.memory_usage(deep=True).sum()
    memory = f"{(size + max(samples) - samples[0]) / size:.2f} times {size / 1e6:,.0f} MB"
    cells = f"{model.evaluate(fresh).accuracy:.2%} | {model.n_conditions} | {statistics.median(seconds):.2f} | {memory}"
    print(f"| rulegen | {len(table):,} | {cells} |")
    return len(table)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("fresh")
    parser.add_argument("--longer")
    parser.add_argument("--rscript")
    given = parser.parse_args()
    print(
        "| learner | rows | accuracy | conditions | seconds | peak memory, with the table |\n|---|--:|--:|--:|--:|--:|"
    )
    n_rows = measure(given.train, fresh := read(given.fresh))
    if given.longer:
        measure(given.longer, fresh)
    if given.rscript:
        [(accuracy, _, conditions, seconds)] = run_peer(given.rscript, given.train, "classification", given.fresh)
        print(f"| C5.0 | {n_rows:,} | {accuracy:.2%} | {conditions:.0f} | {seconds:.2f} | |")


if __name__ == "__main__":
    main()
