"""Writes changed rules back to the file that they came from."""

import copy

from rulegen.engine.counts import with_counts
from rulegen.errors import RulegenError
from rulegen.evaluation.metrics import Evaluation, from_tally
from rulegen.files import replacing
from rulegen.language.parser import text_of_file
from rulegen.language.printer import to_text
from rulegen.language.ruleset import RuleSet


def write_back(rules: RuleSet) -> None:
    """Refuses if the file was saved again since it was read, as reading a large table leaves time for."""
    path = rules.source.file
    with replacing(path) as file:
        file.write(to_text(rules).encode())
        if text_of_file(path).removeprefix("\ufeff") != rules.source.text:
            raise RulegenError(f"{path} was changed meanwhile, so it is left as it is", help="run the command again")


def update_counts(rules: RuleSet, result: Evaluation) -> tuple[Evaluation, bool]:
    """Gives the file the counts of an evaluation. Returns it as it is with those counts, and whether they were new."""
    counts = result.tally.counts()
    if is_new := (updated := with_counts(rules, counts)) != rules:
        write_back(updated)
    tally = copy.copy(result.tally)
    tally.rules = result.recounted()  # with the costs that the evaluation was given
    return from_tally(tally, result.notes), is_new
