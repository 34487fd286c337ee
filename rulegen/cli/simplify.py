"""`rulegen simplify`"""

import json
from typing import Annotated, cast

import typer

import rulegen
from rulegen.cli.arguments import Costs, Data, Force, Json, Output, RulesFile, Weights
from rulegen.cli.colour import put_rules
from rulegen.cli.guards import protect_inputs
from rulegen.cli.output import note, put, put_notes
from rulegen.tables.options import ReadOptions


def command(
    file: RulesFile,
    data: Data,
    reading: ReadOptions,
    tolerance: Annotated[
        float, typer.Option(metavar="ERRORS", help="What dropping one condition may add to the errors or the cost.")
    ] = 0.0,
    weights: Weights = None,
    costs: Costs = None,
    as_json: Json = False,
    output: Output = None,
    force: Force = False,
) -> None:
    """Drop the conditions and rules that a table does not need, and say why.

    Order, names, comments and `keep` rules stay. The file itself changes only if -o names it.
    """
    from rulegen.induction.classic.simplify import Simplification
    from rulegen.workflows.overwriting import check_replaceable
    from rulegen.workflows.updating import write_back

    protect_inputs(output, data, *costs or ())
    model = rulegen.load(file)
    simpler = model.simplify(data, tolerance=tolerance, weights=weights, costs=costs, **vars(reading))
    trace = cast(Simplification, simpler.trace)
    if output and output.is_file() and output.samefile(file):
        write_back(simpler.rules)
    elif output:
        if not force:
            check_replaceable(output)
        simpler.save(output)
    elif not as_json:
        put_rules(str(simpler))
    put_notes(trace.after.notes)
    if as_json:
        put(json.dumps(trace.to_dict() | {"text": str(simpler)}, indent=2, ensure_ascii=False))
    else:
        note(str(trace))
