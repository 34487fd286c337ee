"""Condition elimination and rule post-pruning for a list that a person wrote.

Unlike a tree's paths, such rules lean on their order. So nothing is ranked again, and each drop is judged by what it
does to the whole list.
"""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rulegen.engine.block import Block
from rulegen.engine.counts import recount
from rulegen.errors import RulegenError
from rulegen.evaluation.changes import changed_figures
from rulegen.evaluation.metrics import Evaluation, evaluate
from rulegen.induction.bitsets import pack, unpack
from rulegen.induction.classic.dropping import drop_rules
from rulegen.induction.classic.editing import Part, edited, parts_of
from rulegen.induction.classic.judge import Judge
from rulegen.induction.trace import Step, Trace, rule_text
from rulegen.language import expressions as ex
from rulegen.language.printer import expr_text
from rulegen.language.program import Program
from rulegen.language.ruleset import Cost, RuleSet
from rulegen.layout import counted
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import Ints


@dataclass(frozen=True)
class Simplification(Trace):
    """What was dropped, and how the rules did on the rows before and after."""

    before: Evaluation
    after: Evaluation

    def __str__(self) -> str:
        if not self.steps:
            return "nothing to drop: these rows need every rule and condition that is not marked `keep`"
        return f"{super().__str__()}\n\n{changed_figures(self.before, self.after)}"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"before": self.before.to_dict(), "after": self.after.to_dict()}


def simplify(
    rules: RuleSet, dataset: Dataset, costs: tuple[Cost, ...], tolerance: float
) -> tuple[RuleSet, Simplification]:
    """Drops rules and conditions as long as each test that goes adds no more than `tolerance` to the total loss."""
    if not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
        raise RulegenError(f"`tolerance` must be a number of at least 0, not {tolerance!r}")
    pruner = _Pruner(rules, Judge.of(dataset, costs), tolerance)
    steps = list(pruner.drop_rules())
    while found := list(pruner.drop_conditions()):
        steps += [*found, *pruner.drop_rules()]
    result = recount(edited(rules, pruner.parts), dataset) if steps else rules
    before, after = (evaluate(dataclasses.replace(version, costs=costs), dataset) for version in (rules, result))
    return result, Simplification(tuple(steps), before, after)


class _Pruner:
    def __init__(self, rules: RuleSet, judge: Judge, tolerance: float) -> None:
        self.rules, self.judge = rules, judge
        self.tolerance = tolerance / judge.scale / judge.scale
        self.parts: dict[int, list[Part]] = {at: parts_of(rule) for at, rule in enumerate(rules.rules)}  # what is left
        self.answers = judge.answers([decider.outcome for decider in rules.deciders])
        self.n_rows = judge.dataset.n_rows
        self.deciding: Ints = np.empty(0, np.int64)  # the rule of each row, as of the last `drop_rules`
        program = Program(rules)
        block = Block(program, judge.dataset.table, {})
        tests = {part.test for parts in self.parts.values() for part in parts}
        self.passing = {test: pack(block.is_(True, program.lower(test))) for test in tests}

    def drop_rules(self) -> Iterator[Step]:
        left = list(self.parts)
        covers = np.array([self._cover(at) for at in left], np.int64).reshape(len(left), -(-self.n_rows // 64))
        allowances = [-np.inf if self.rules.rules[at].keep else self._allowance(self.parts[at]) for at in left]
        deciders = np.array([*left, len(self.rules.rules)])
        answers = self.answers[deciders]
        order, changes, places = drop_rules(self.judge, covers, np.arange(len(left)), answers, np.array(allowances))
        self.deciding = deciders[places]
        fired = covers.copy()
        fired[1:] &= ~np.bitwise_or.accumulate(covers[:-1])
        for place in order:
            rule, change = self.rules.rules[left[place]], changes[place]
            text = rule_text(ex.all_of(part.test for part in self.parts.pop(left[place])), rule.outcome)
            reason = self.judge.effect(change)
            if not (fired[place].any() or self.judge.in_units(change)):
                reason = "earlier rules take all of its rows" if covers[place].any() else "it matches no row"
            yield Step(rule.name, "drop rule", text, reason, self.judge.in_units(change))

    def drop_conditions(self) -> Iterator[Step]:
        """From the top down. A wider rule takes rows only from later ones, so the other rows keep their answers."""
        losses = self.judge.loss(np.arange(self.n_rows), self.answers[self.deciding])
        undecided = pack(np.ones(self.n_rows, bool))
        for at, parts in self.parts.items():
            while len(parts) > 1 and not self.rules.rules[at].keep:
                changes, gained = self._without_each(at, undecided, losses)
                excess = changes - [self._allowance([part]) for part in parts]
                if excess.min() > self.judge.tie:
                    break
                # Of equal conditions, the one that moves fewest rows goes: `x > 3`, if there is also `x > 5`.
                equal = np.flatnonzero(excess <= excess.min() + self.judge.tie)[::-1]
                chosen = equal[gained[equal].argmin()]
                reason = "the rule decides the same rows without it"
                if gained[chosen]:
                    reason = f"{self.judge.effect(changes[chosen])}; the rule gains {counted(gained[chosen], 'row')}"
                text, change = expr_text(parts.pop(chosen).test), self.judge.in_units(changes[chosen])
                yield Step(self.rules.rules[at].name, "drop condition", text, reason, change)
            undecided &= ~self._cover(at)

    def _without_each(self, at: int, undecided: Ints, losses: Floats) -> tuple[Floats, Ints]:
        """The change in loss, and the rows gained, without each condition. Those rows fail exactly that one."""
        passing = np.array([self.passing[part.test] for part in self.parts[at]])
        covered = near = undecided
        for bits in passing:
            covered, near = covered & bits, covered | near & bits
        rows = np.flatnonzero(unpack(near & ~covered, self.n_rows))
        failed = (passing[:, rows >> 6] >> (rows & 63) & 1).argmin(axis=0)
        rises = self.judge.loss(rows, self.answers[at]) - losses[rows]
        return np.bincount(failed, rises, len(passing)).astype(float), np.bincount(failed, minlength=len(passing))

    def _cover(self, at: int) -> Ints:
        return np.asarray(np.bitwise_and.reduce([self.passing[part.test] for part in self.parts[at]]))

    def _allowance(self, parts: list[Part]) -> float:
        return self.tolerance and self.tolerance * sum(self.rules.count_tests(part.test) for part in parts)
