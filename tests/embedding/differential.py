"""Random rule files on awkward rows: the code for one target against the engine."""

import random

from rulegen.emitters.emit import emit
from rulegen.emitters.options import EmitOptions
from rulegen.language.parser import parse
from rulegen.language.printer import to_text
from rulegen.language.program import Program
from rulegen.workflows.verification.runners import runner_for
from rulegen.workflows.verification.verify import Comparison
from tests.strategies import awkward_rows, random_rules


def compare(target, connection, seed, n_rows, form="select"):
    rng = random.Random(seed)
    rules = parse(to_text(random_rules(rng, most_rules=12)))
    return compare_rows(Program(rules), target, connection, awkward_rows(rng, rules, n_rows), form)


def compare_rows(program, target, connection, rows, form="select"):
    """Each row is run twice: from typed columns, and from text."""
    options = EmitOptions(form=form)
    comparison = Comparison(program, target, options)
    with runner_for(target, emit(program, target, options), program.rules, options, connection) as runner:
        comparison.add_generated(runner, rows)
    return comparison.result()
