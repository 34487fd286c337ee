"""Takes a written rule apart into conditions, and puts what is left together again without losing a comment."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.printer import expr_text
from rulegen.language.ruleset import Comment, Default, Rule, RuleSet
from rulegen.language.words import name_text

D = TypeVar("D", Rule, Default)


class Part(NamedTuple):
    line: int  # of the printed rule, where the name is on line 0
    test: Expr


def parts_of(rule: Rule) -> list[Part]:
    return [
        Part(line, test) for line, written in enumerate(ex.conjuncts(rule.condition), 1) for test in _tests(written)
    ]


def _tests(fact: Expr) -> list[Expr]:
    """What a fact joins with `and`. The two bounds of a chain such as `18 <= age < 65` can go separately."""
    match fact:
        case ex.And(parts):
            return [test for part in parts for test in _tests(part)]
        case ex.Between(low, low_relation, subject, high_relation, high):
            return [ex.Compare(subject, ex.MIRRORED[low_relation], low), ex.Compare(subject, high_relation, high)]
    return [fact]


def edited(rules: RuleSet, left: Mapping[int, Sequence[Part]]) -> RuleSet:
    """Only the rules at the given positions, with only the given parts. A dropped rule's comments pass to the next."""
    kept, orphans = [], list[Comment]()
    for at, rule in enumerate(rules.rules):
        if at in left:
            kept.append(_after(orphans, _reduced(rule, left[at])))
            orphans = []
        else:
            orphans += _labelled(rule.comments, f"rule {name_text(rule.name)}")
    return dataclasses.replace(rules, rules=tuple(kept), default=_after(orphans, rules.default))


def _reduced(rule: Rule, parts: Sequence[Part]) -> Rule:
    if len(parts) == len(parts_of(rule)):
        return rule
    written = dict(enumerate(ex.conjuncts(rule.condition), 1))
    by_line = {line: [part.test for part in same] for line, same in itertools.groupby(parts, lambda part: part.line)}
    tests = tuple(written[line] if same == _tests(written[line]) else ex.all_of(same) for line, same in by_line.items())
    condition = ex.And(tests) if len(tests) > 1 else tests[0]
    last = 1 + (len(condition.parts) if isinstance(condition, ex.And | ex.Or) else 1)
    moved = {line: new for new, line in enumerate([0, *by_line])} | {len(written) + 1: last}
    comments: list[Comment] = []
    for comment in rule.comments:
        if comment.line in moved:
            comments.append(dataclasses.replace(comment, line=moved[comment.line]))
        else:
            comments += _labelled([comment], f"condition {expr_text(written[comment.line])}")
    comments.sort(key=lambda comment: (comment.line, comment.beside))
    return dataclasses.replace(rule, condition=condition, comments=tuple(comments))


def _labelled(comments: Iterable[Comment], what: str) -> list[Comment]:
    """Says what the comments were about, since they now stand above something else."""
    return [Comment(f" (on the dropped {what}){comment.text}") for comment in comments]


def _after(comments: Sequence[Comment], decider: D) -> D:
    return dataclasses.replace(decider, comments=(*comments, *decider.comments))
