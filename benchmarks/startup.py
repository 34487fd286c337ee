"""Times whole commands on the example table, against `python -c "import pandas"`.

usage: python benchmarks/startup.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLE = Path(__file__).parent.parent / "examples" / "penguins.csv"
RUNS = 7


def seconds(command, **environment):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - started


def main(folder):
    program, rules = Path(sys.executable).with_name("rulegen"), folder / "penguins.rules"
    learn = [program, "learn", TABLE, "--target", "species", "-o", rules]
    first = seconds(learn, NUMBA_CACHE_DIR=str(folder / "empty"))
    seconds(learn)
    commands = {
        "import pandas": [sys.executable, "-c", "import pandas"],
        "--help": [program, "--help"],
        "check": [program, "check", rules],
        "fmt": [program, "fmt", rules],
        "emit": [program, "emit", rules, "--to", "postgres"],
        "predict": [program, "predict", rules, TABLE],
        "evaluate": [program, "evaluate", rules, TABLE],
        "learn": learn,
    }
    rounds = [[seconds(command) for command in commands.values()] for _ in range(RUNS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print("| Command | Seconds | Units |\n|---|--:|--:|")
    for name, median in zip(commands, medians, strict=True):
        print(f"| `{name}` | {median:.2f} | {median / medians[0]:.2f} |")
    print(f"| The first `learn` ever | {first:.1f} | |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
