"""Rule post-pruning, step by step, with the figures that a hand calculation would give."""

from collections.abc import Iterator, Sequence

from rulegen.induction.classic.elimination import KEPT, MET, ROUND, UNMET, P
from rulegen.induction.classic.judge import Judge
from rulegen.induction.classic.postprune import Draft, Pruned
from rulegen.induction.merging import merge_paths
from rulegen.induction.trace import Action, Step, Trace, rule_text
from rulegen.language.expressions import all_of
from rulegen.language.printer import expr_text
from rulegen.layout import counted, figure
from rulegen.trees.tree import Path


def trace_of(paths: Sequence[Path], pruned: Pruned, names: Sequence[str], level: float) -> Trace:
    """`names` are those of the kept rules in the finished list."""
    judge, by_number = pruned.judge, {draft.number: draft for draft in pruned.drafts}
    merged = dict(zip(pruned.drafts, merge_paths(draft.conditions for draft in pruned.drafts), strict=True))
    ranked = set(pruned.ranked)
    steps = []
    for number, path in enumerate(paths, 1):
        leaf, text = f"leaf {number}", rule_text(all_of(path.conditions), path.outcome)
        steps.append(Step(leaf, "start", text, counted(path.weight, "row"), path.weight))
        if (draft := by_number.get(number)) is None:
            steps.append(Step(leaf, "drop rule", text, "the default says it" if path.weight else "the leaf is empty"))
            continue
        steps += _condition_steps(draft, judge, level)
        if draft not in ranked:
            reason = f"the same as leaf {draft.twin}" if draft.twin else "it matches no row"
            steps.append(Step(leaf, "drop rule", rule_text(merged[draft], draft.outcome), reason))
    for draft in pruned.ranked:
        text = rule_text(merged[draft], draft.outcome)
        steps.append(Step(f"leaf {draft.number}", "rank", text, _standing(draft, judge), draft.score))
    for draft, name in [*((draft, "") for draft in pruned.dropped), *zip(pruned.kept, names, strict=True)]:
        text, reason = rule_text(merged[draft], draft.outcome), f"as {name}: " * bool(name) + judge.effect(draft.change)
        action: Action = "keep rule" if name else "drop rule"
        steps.append(Step(f"leaf {draft.number}", action, text, reason, judge.in_units(draft.change)))
    return Trace(tuple(steps))


def _condition_steps(draft: Draft, judge: Judge, level: float) -> Iterator[Step]:
    lines = zip(draft.record.tolist(), draft.path.conditions, strict=True)
    for line, test in sorted(lines, key=lambda item: (item[0][ROUND] == KEPT, item[0][ROUND])):
        p, is_kept = line[P], line[ROUND] == KEPT
        verdict = f"p = {p:.6g} {'>' if p > level else '<='} {level:g}"
        if is_kept and p > level:
            verdict += ", but it is the last"
        reason = f"{verdict}; {_evidence(line[MET : MET + 2], line[UNMET : UNMET + 2], judge)}"
        action: Action = "keep condition" if is_kept else "drop condition"
        yield Step(f"leaf {draft.number}", action, expr_text(test), reason, p)


def _evidence(met: list[float], unmet: list[float], judge: Judge) -> str:
    if not judge.dataset.is_regression:
        cells = (figure(cell) for weight, right in (met, unmet) for cell in (right, weight - right))
        return f"a, b, u, v = {', '.join(cells)}"
    means = [figure(judge.number(total / weight) if weight else None) for weight, total in (met, unmet)]
    return f"mean {means[0]} of {counted(met[0], 'row')} against {means[1]} of {figure(unmet[0])}"


def _standing(draft: Draft, judge: Judge) -> str:
    if judge.dataset.is_regression:
        found = f"sd {figure((draft.fit / draft.covered) ** 0.5 * judge.scale)} on {counted(draft.covered, 'row')}"
    else:
        found = f"{figure(draft.fit)} right of {figure(draft.covered)}"
    return f"score {draft.score:.6g}; {found}"
