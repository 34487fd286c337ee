"""`rulegen tree`."""

import json
from typing import Annotated

import typer

from rulegen.cli.arguments import Data, Ignore, Json, Output, Pruning, Target, Task, Weights
from rulegen.cli.guards import protect
from rulegen.cli.output import note, put, put_notes
from rulegen.errors import RulegenError
from rulegen.tables.options import ReadOptions
from rulegen.trees.options import TreeOptions


def command(
    data: Data,
    growing: TreeOptions,
    reading: ReadOptions,
    target: Target = None,
    task: Task = None,
    ignore: Ignore = None,
    weights: Weights = None,
    pruning: Pruning = None,
    scores: Annotated[bool, typer.Option("--scores", help="Show the score of every candidate test.")] = False,
    steps: Annotated[bool, typer.Option("--steps", help="Show the figures behind the pruning.")] = False,
    svg: Annotated[bool, typer.Option("--svg", help="Draw the tree. An output file named .svg implies this.")] = False,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Grow one decision tree by a textbook method, and print or draw it.

    Example: `rulegen tree weather.csv --algorithm id3 --scores`
    """
    from rulegen.textbook import grow_tree

    svg = svg or (output is not None and output.suffix.lower() == ".svg")
    if svg and (as_json or scores or steps):
        raise RulegenError("a picture cannot hold `--json`, `--scores` or `--steps`", help="ask for those separately")
    protect(output, data, pruning)
    if output and output.suffix.lower() == ".rules":
        raise RulegenError("a printed tree is not a rule file", help="`rulegen learn --method paths` writes one")
    options = vars(growing) | vars(reading)
    tree = grow_tree(
        data, target, task=task, ignore=ignore or (), weights=weights, pruning=pruning, scores=scores, **options
    )
    put_notes(tree.notes)
    if steps and not tree.fitted.working:
        note("there are no steps to show, since the tree is not pruned; choose a method with `--prune`")
    if as_json:
        put(json.dumps(tree.to_dict(steps), indent=2, ensure_ascii=False), output)
    else:
        put(tree.svg() if svg else tree.text(steps), output)
