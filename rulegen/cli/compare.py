"""`rulegen compare`"""

import sys

from rulegen.cli.arguments import Data, Ignore, Json, Output, Target, Task, Weights
from rulegen.cli.guards import protect
from rulegen.cli.output import put_notes, show
from rulegen.evaluation.options import ResamplingOptions
from rulegen.tables.options import ReadOptions
from rulegen.workflows.compare.options import CompareOptions


def command(
    data: Data,
    resampling_options: ResamplingOptions,
    contenders: CompareOptions,
    reading: ReadOptions,
    target: Target = None,
    task: Task = None,
    ignore: Ignore = None,
    weights: Weights = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Run algorithms, pruners and rule methods on the same splits, and tabulate error, size, risk and time.

    Every combination of the named algorithms, pruners and methods runs. Without any: each algorithm's tree, and the
    rules of `postprune` and `select`.
    """
    from rulegen.workflows.compare.comparison import compare

    protect(output, data)
    options = vars(resampling_options) | vars(contenders) | vars(reading)
    progress = _count_fits if sys.stderr.isatty() else None
    result = compare(data, target, task=task, ignore=ignore or (), weights=weights, progress=progress, **options)
    put_notes(result.notes)
    show(result, as_json, output)


def _count_fits(done: int, total: int) -> None:
    line = f"fit {done:,} of {total:,}"
    print(line if done < total else " " * len(line), end="\r", file=sys.stderr, flush=True)
