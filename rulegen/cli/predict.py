"""`rulegen predict`"""

import sys
from contextlib import nullcontext
from typing import Annotated, Any

import typer

from rulegen.cli.arguments import Data, Output, RulesFile
from rulegen.cli.guards import protect
from rulegen.cli.output import for_terminal, put_notes
from rulegen.errors import RulegenError
from rulegen.files import replacing
from rulegen.tables.options import ReadOptions

_NOT_CSV = (".json", ".jsonl", ".rules")


def command(
    file: RulesFile,
    data: Data,
    reading: ReadOptions,
    output: Output = None,
    carry: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy this column of the table to the output. Repeatable."),
    ] = None,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add the probability of each class.")] = False,
) -> None:
    """Write each row's prediction, and the rule that gave it, as CSV.

    There is one line for each row of the table, in order. A table may be larger than memory.
    """
    from rulegen.engine.run import decide
    from rulegen.language.parser import load
    from rulegen.language.probabilities import probabilities as shares
    from rulegen.language.program import Program
    from rulegen.tables.values import text_of
    from rulegen.tables.writing import Predictions

    protect(output, file, data)
    if output and output.suffix.lower() in _NOT_CSV:
        raise RulegenError(f"predictions are written as CSV, not as {output.suffix}", help="end the name in .csv")
    program = Program(rules := load(file))
    answers: dict[str, Any] = {
        "prediction": [decider.outcome for decider in rules.deciders],
        "rule": [decider.name for decider in rules.deciders],
    }
    if probabilities:
        by_class = zip(*shares(rules), strict=True)
        answers |= {f"p_{text_of(label)}": column for label, column in zip(rules.classes, by_class, strict=True)}
    predictions = Predictions(data, program, lambda table: decide(program, table), answers, carry or (), reading)
    is_terminal = output is None and sys.stdout.isatty()
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        for part in predictions:
            stream.write(for_terminal(part.decode()).encode() if is_terminal else part)
        stream.flush()
    put_notes(predictions.notes)
