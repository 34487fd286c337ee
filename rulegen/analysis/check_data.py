"""Finds faults in a rule file by running it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.analysis.check import check_text
from rulegen.analysis.findings import Finding, Findings, Kind, in_file_order
from rulegen.analysis.rows import Batch
from rulegen.analysis.spelling import named_values, place_of, suggestion
from rulegen.analysis.wording import rule_text
from rulegen.engine.block import Block
from rulegen.language.contract import key
from rulegen.language.expressions import Value, conjuncts
from rulegen.language.fingerprints import counts_state
from rulegen.language.program import Program
from rulegen.language.ruleset import Counts
from rulegen.language.words import constant_text, name_text
from rulegen.layout import counted, figure, listed, percent
from rulegen.tables.columns import Table

# Coverage has drifted when chance would move any rule that far in under 1 table of 100, and its odds moved by half.
_DRIFT_CHANCE = 0.01
_DRIFT_ODDS = 1.5
_CAUSES = ("never-fires", "shadowed", "unknown-category", "unknown-class")


class Observed:
    """Sums over a table, with one entry for each of `rules.deciders`."""

    def __init__(self, program: Program) -> None:
        self.program, self.rules = program, program.rules
        self.n_rows = 0
        self.notes: tuple[str, ...] = ()
        size = len(self.rules.deciders)
        self._rows, self._weight = np.zeros(size), np.zeros(size)  # of the rows that it decides
        self._matched = np.zeros(size)  # the rows that meet its condition, whichever rule decides them
        self._loss, self._loss_without = np.zeros(size), np.zeros(size)  # on its rows; and if it were deleted
        self._values: dict[str, Counter[Value]] = defaultdict(Counter)

    def add(self, batch: Batch) -> NDArray[Any]:
        """Gives the position of the rule that decides each row."""
        rules = self.rules
        first, second = self._first_two(batch.table)
        self.n_rows += len(first)
        self._rows += np.bincount(first, minlength=len(self._rows))
        self._weight += np.bincount(first, batch.weights, len(self._rows))
        for sums, positions in (self._loss, first), (self._loss_without, second):
            losses = np.nan_to_num(batch.losses(rules, positions, rules.costs)) * batch.weights
            sums += np.bincount(first, losses, len(sums))
        for column in (*batch.table.columns.values(), batch.target):
            if column and column.kind == "category":
                counts = np.bincount(column.data[column.data >= 0], minlength=len(column.levels))
                self._values[column.name].update({column.levels[at]: int(counts[at]) for at in np.flatnonzero(counts)})
        unlabelled = f"the table has no column `{rules.target.name}`, so rules that do harm were not looked for"
        self.notes = (*batch.table.notes, *([] if batch.target else [unlabelled]))
        return first

    def findings(self) -> Findings:
        """With those that need no data. What merely follows from another finding is left out."""
        text = check_text(self.program)
        found = [*text.findings, *self._misspelt()]
        explained = {finding.rule for finding in found if finding.kind in _CAUSES}
        found += [finding for finding in (*self._idle(), *self._harmful()) if finding.rule not in explained]
        explained |= {finding.rule for finding in found if finding.kind == "no-rows"}
        found += [*self._unseen(), *(finding for finding in self._drifted() if finding.rule not in explained)]
        return Findings(in_file_order(found), text.undecided, text.n_rules, self.n_rows, self.notes)

    def _first_two(self, table: Table) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each row, the rule that decides it and the one that would if that were deleted."""
        first, second = np.full((2, table.n_rows), len(self.rules.rules))
        block = Block(self.program, table, {})
        for position, condition in reversed(list(enumerate(self.program.conditions))):
            bits = np.bitwise_and.reduce([block.bits(part) for part in conjuncts(condition)])
            rows = np.flatnonzero(np.unpackbits(bits, count=table.n_rows).view(bool))
            second[rows], first[rows] = first[rows], position
            self._matched[position] += len(rows)
        return first, second

    def _idle(self) -> Iterator[Finding]:
        for rule, rows, matched in zip(self.rules.rules, self._rows, self._matched, strict=False):
            if not rows:
                taken = f"earlier rules take the {counted(matched, 'row')} that it matches"
                why = taken if matched else "no row matches it"
                advice = "check its conditions, unless it is meant for cases that this table lacks"
                message = f"{rule_text(rule.name)} never fires on this table: {why}"
                yield Finding("no-rows", message, self.rules.place(rule), advice, rule.name)

    def _harmful(self) -> Iterator[Finding]:
        rules = self.rules
        for rule, weight, loss, without in zip(rules.rules, self._weight, self._loss, self._loss_without, strict=False):
            if without >= loss * (1 - 1e-9):
                continue
            advice = "unless this is the accepted price of a policy, " * rule.keep + "correct or delete it"
            if rules.is_regression:
                effect = f"have a squared error of {figure(loss)} with it, and of {figure(without)} without it"
            elif rules.costs:
                effect = f"cost {figure(loss)} with it, and {figure(without)} without it"
            else:
                effect = f"get {counted(loss, 'wrong answer')} with it, and {figure(without)} without it"
                advice += "" if rule.keep else "; if it favours a rare class on purpose, say so with `cost` lines"
            message = f"{rule_text(rule.name)} does harm: its {counted(weight, 'row')} {effect}"
            yield Finding("harmful", message, rules.place(rule), advice, rule.name)

    def _misspelt(self) -> Iterator[Finding]:
        """Where a file lists no values, the table serves as the list."""
        rules = self.rules
        classes = [(rules.target, cast(Value, d.outcome), d.outcome_span, d.name) for d in rules.deciders]
        named = [*named_values(rules), *classes]
        keys = {c.name: {key(v, c.exact) for v in self._values.get(c.name, ())} for c in (*rules.inputs, rules.target)}
        for column, value, span, rule in named:
            if column.values or not keys[column.name] or key(value, column.exact) in keys[column.name]:
                continue
            if (match := suggestion(value, self._values[column.name])) is not None:
                message = f"no row has {constant_text(value)} as its {name_text(column.name)}"
                kind: Kind = "unknown-class" if column is rules.target else "unknown-category"
                advice = f"did you mean {constant_text(match)}?"
                yield Finding(kind, message, place_of(rules, value, span), advice, rule)

    def _unseen(self) -> Iterator[Finding]:
        for column in (*self.rules.inputs, self.rules.target):
            seen = {key(value, column.exact) for value in column.values}
            counts = self._values.get(column.name, Counter()) if seen else Counter()
            if new := [(value, rows) for value, rows in counts.most_common() if key(value, column.exact) not in seen]:
                items = listed([f"{constant_text(value)} ({counted(rows, 'row')})" for value, rows in new])
                what = "values" if new[1:] else "a value"
                message = f"in this table, {name_text(column.name)} has {what} that the file does not list: {items}"
                if (match := suggestion(new[0][0], column.values)) is not None:
                    guess = f"{constant_text(new[0][0])} means {constant_text(match)}"
                    advice = f"if {guess}, correct the table; or list it"
                else:
                    advice = "such a value equals none of the listed ones; list it if that is right, or learn again"
                yield Finding("unseen-category", message, self.rules.place(column), advice)

    def _drifted(self) -> Iterator[Finding]:
        deciders = self.rules.deciders
        then = [cast(Counts, d.counts).rows for d in deciders] if counts_state(self.rules) == "current" else []
        total, weight = sum(then), self._weight.sum()
        for decider, old, new in zip(deciders, then if total and weight else (), self._weight, strict=False):
            rows = new / weight * self.n_rows
            if _has_moved([[old, total - old], [rows, self.n_rows - rows]], _DRIFT_CHANCE / len(deciders)):
                shares = f"{percent(new / weight)} of these rows, and {percent(old / total)} of the counted ones"
                message = f"the coverage of {rule_text(decider.name)} has drifted: it decides {shares}"
                advice = "if the table is right, learn again or refresh the counts with `rulegen evaluate --update`"
                yield Finding("drift", message, self.rules.place(decider), advice, decider.name)


def _has_moved(counts: list[list[float]], chance: float) -> bool:
    """The G-test on a two-by-two table, and a floor on its odds ratio."""
    seen = np.maximum(counts, 0.0)
    expected = np.outer(seen.sum(axis=1) / seen.sum(), seen.sum(axis=0))
    g = 2 * float(np.sum(seen[seen > 0] * np.log(seen[seen > 0] / expected[seen > 0])))
    low, high = sorted([seen[0, 0] * seen[1, 1], seen[0, 1] * seen[1, 0]])
    return bool(high > _DRIFT_ODDS * low) and math.erfc(math.sqrt(max(g, 0.0) / 2)) < chance
