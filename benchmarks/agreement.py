"""The differential test at full size: random rule files on awkward rows, each target against the engine.

usage: python -m benchmarks.agreement [PREDICTIONS] [TARGET ...]

The default is a million predictions on each target. The servers come from `source .ci/servers`.
"""

import contextlib
import sys

from rulegen.emitters.options import TARGETS
from tests.embedding.differential import compare
from tests.embedding.engines import opened, why_absent

ROWS_PER_FILE = 2_500  # each is run from typed columns and from text


def run(target, wanted):
    seed = predictions = differences = 0
    with contextlib.nullcontext() if target == "python" else opened(target) as database:
        while predictions < wanted:
            result = compare(target, database and database.connection, seed, ROWS_PER_FILE)
            predictions += result.n_generated
            differences += result.n_differences
            if not result.ok:
                print(f"seed {seed}: {result}", file=sys.stderr)
            seed += 1
    return seed, predictions, differences


def main(wanted="1000000", *targets):
    print("| Target | Rule files | Predictions | Differences |\n|---|---:|---:|---:|")
    for target in targets or TARGETS:
        cells = [reason, "", ""] if (reason := why_absent(target)) else [f"{n:,}" for n in run(target, int(wanted))]
        print(f"| {target} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
