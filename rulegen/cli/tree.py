"""`rulegen tree`."""

import dataclasses
import json
from typing import Annotated

import typer

from rulegen.cli.common import Data, Json, Output, note, protect, put
from rulegen.errors import RulegenError
from rulegen.tables.options import ReadOptions
from rulegen.trees.options import TreeOptions


def command(
    data: Data,
    growing: TreeOptions,
    reading: ReadOptions,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What to predict. Default: the last column.")
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="classification|regression", help="Default: guessed.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")] = None,
    weights: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of row weights.")] = None,
    pruning: Annotated[
        str | None, typer.Option(metavar="DATA", help="Held-out rows for REP, CCP, MEP or --validate.")
    ] = None,
    scores: Annotated[
        bool, typer.Option("--scores", help="Show the score of every candidate test at each node.")
    ] = False,
    steps: Annotated[
        bool, typer.Option("--steps", help="Show the figures behind the pruning, such as CCP's alphas.")
    ] = False,
    svg: Annotated[bool, typer.Option("--svg", help="Draw the tree. An output file named .svg implies this.")] = False,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Grow one decision tree by a textbook method, and print or draw it."""
    from rulegen.textbook import grow_tree

    svg = svg or (output is not None and output.suffix.lower() == ".svg")
    if svg and (as_json or scores or steps):
        raise RulegenError(
            "a picture cannot hold `--json`, `--scores` or `--steps`", help="ask for those in another run"
        )
    protect(output, data, pruning)
    options = dataclasses.asdict(growing) | dataclasses.asdict(reading)
    tree = grow_tree(
        data, target, task=task, ignore=ignore or (), weights=weights, pruning=pruning, scores=scores, **options
    )
    for line in tree.notes:
        note(line)
    if steps and not tree.fitted.working:
        note("there are no steps to show, since the tree is not pruned; choose a method with `--prune`")
    if as_json:
        put(json.dumps(tree.to_dict(steps), indent=2, ensure_ascii=False), output)
    else:
        put(tree.svg() if svg else tree.text(steps), output)
