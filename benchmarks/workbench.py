"""Times the workbench's commands, as whole processes, on the rules learned from a table.

Usage: python benchmarks/workbench.py TABLE   (the target is the last column)
"""

import itertools
import re
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import rulegen

PIGEONS = 12


def seconds(*words):
    def run():
        assert subprocess.run([sys.executable, *map(str, words)], capture_output=True).returncode in (0, 1)

    return min(timeit.repeat(run, number=1, repeat=3))


def hard_files():
    """Two equivalent files. To prove it is to prove the pigeonhole principle, case by case."""
    holes, pairs = range(PIGEONS - 1), itertools.combinations(range(PIGEONS), 2)
    head = "format 1 target t: number\n" + "".join(f"input p{a}: number\n" for a in range(PIGEONS))
    head += "".join(f"rule c{a}_{b}_{h}: if p{a} = {h} and p{b} = {h} then 1\n" for a, b in pairs for h in holes)
    seated = " and ".join(f"p{a} in {set(holes)}" for a in range(PIGEONS))
    return f"{head}rule seated: if {seated} then 2\ndefault 0", f"{head}default 0"


def main(table):
    model, other = (rulegen.learn(table, task="classification", seed=seed) for seed in (0, 1))
    moved = re.sub(r"(?s)(rule r2:.*?[<>]=? )", r"\g<1>1", str(model), count=1)
    with tempfile.TemporaryDirectory() as folder:
        rules, edited, relearned, hard, twin = paths = [Path(folder, f"{at}.rules") for at in range(5)]
        for path, text in zip(paths, (model, moved, other, *hard_files()), strict=True):
            path.write_text(str(text), encoding="utf-8")
        jobs = {
            "`check`": ["check", rules],
            "`diff`, one threshold moved": ["diff", rules, edited],
            "`diff`, learned with another seed": ["diff", rules, relearned],
            "`check` with the table": ["check", rules, table],
            "`diff` with the table": ["diff", rules, relearned, table],
            "`explain --row 1`": ["explain", rules, table, "--row", 1],
            "`report`": ["report", rules, table],
            "`check`, hard file, undecided": ["check", hard],
            "`diff`, hard pair, undecided": ["diff", hard, twin],
        }
        print(f"{model.n_rules} rules, {model.n_conditions} conditions\n\n| Command | Seconds |\n|---|--:|")
        print(f'| `python -c "import pandas"` | {seconds("-c", "import pandas"):.2f} |')
        for name, words in jobs.items():
            print(f"| {name} | {seconds('-m', 'rulegen', *words):.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
