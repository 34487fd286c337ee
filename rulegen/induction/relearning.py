"""Learning below the kept rules of an existing file."""

import dataclasses
import itertools
from dataclasses import dataclass

import numpy as np

from rulegen.engine.counts import recount
from rulegen.engine.run import decide, values
from rulegen.errors import Place, RulegenError
from rulegen.language.expressions import Name
from rulegen.language.program import Program
from rulegen.language.ruleset import Input, Let, RuleSet
from rulegen.tables.columns import Column, Dataset, Table


@dataclass(frozen=True)
class Start:
    """The part of a file that relearning leaves alone."""

    file: RuleSet

    @property
    def kept(self) -> RuleSet:
        return dataclasses.replace(self.file, rules=tuple(rule for rule in self.file.rules if rule.keep))

    @property
    def task(self) -> str:
        return "regression" if self.file.is_regression else "classification"

    @property
    def declared(self) -> list[Input]:
        """The columns that keep the types which the file gives them."""
        program = Program(self.file)
        return [*program.inputs.values(), program.target]

    def left_over(self, dataset: Dataset, most_tests: int | None) -> Dataset:
        """The rows that no kept rule decides, with the `let` values as further columns."""
        kept, table = self.kept, dataset.table
        program = Program(kept)
        for column in program.used_inputs:
            if column.name not in table.columns:
                message = f"the kept rules need the column `{column.name}`, which is absent or ignored"
                raise RulegenError(message, kept.place(column))
        for rule in kept.rules:
            if most_tests is not None and kept.count_tests(rule.condition) > most_tests:
                message = f"the kept rule `{rule.name}` has more conditions than `--max-conditions {most_tests}`"
                raise RulegenError(message, kept.place(rule))
        usable = [let for let in kept.lets if self._is_usable(let, table, most_tests)]
        columns = {let.name: _derived(program, let, table) for let in usable}
        # A `let` comes first, so that it wins a tie, and it stands in for a column of the same name.
        columns |= {name: column for name, column in table.columns.items() if not self._is_let(name)}
        widened = dataclasses.replace(dataset, table=Table(columns, table.n_rows))
        left = decide(program, table) == len(kept.rules)
        if not left.any():
            raise RulegenError("the kept rules decide every row, so nothing is left to learn", Place(kept.source.file))
        return widened.take(left)

    def joined(self, learned: RuleSet, dataset: Dataset) -> RuleSet:
        """The kept rules and then the learned ones, with the file's declarations, `let` values, costs and comments."""
        kept = self.kept
        taken = {rule.name for rule in kept.rules}
        names = (name for number in itertools.count(1) if (name := f"r{number}") not in taken)
        rules = tuple(dataclasses.replace(rule, name=next(names)) for rule in learned.rules)
        whole = dataclasses.replace(
            kept,
            inputs=(*kept.inputs, *(item for item in learned.inputs if item.name not in kept.declared)),
            target=dataclasses.replace(learned.target, comments=kept.target.comments),
            rules=kept.rules + rules,
            default=dataclasses.replace(learned.default, comments=kept.default.comments),
            learned=None,  # the file now holds a person's work, which a later `learn` must not overwrite unasked
        )
        return recount(whole, dataset)

    def _is_let(self, name: str) -> bool:
        return isinstance(self.file.declared.get(name), Let)

    def _is_usable(self, let: Let, table: Table, most_tests: int | None) -> bool:
        """A fact of several tests would count as one in the search, and so could break the limit."""
        needed = (name for name in self.file.needs([let.value]) if not self._is_let(name))
        is_fact = Program(self.file).kind(let.value) == "boolean"
        is_long = is_fact and most_tests is not None and self.file.count_tests(let.value) > 1
        return not is_long and all(name in table.columns for name in needed)


def _derived(program: Program, let: Let, table: Table) -> Column:
    computed = values(program, Name(let.name), table)
    if program.kind(let.value) == "number":
        return Column(Input(let.name, "number"), np.ascontiguousarray(computed))
    return Column(Input(let.name, "boolean"), np.nan_to_num(computed, nan=-1).astype(np.int8), (False, True))
