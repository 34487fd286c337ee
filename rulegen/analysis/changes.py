"""What differs between the texts of two rule files, comments, counts and layout aside."""

import dataclasses
import difflib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rulegen.language.expressions import conjuncts
from rulegen.language.printer import statement_text
from rulegen.language.ruleset import Default, Rule, RuleSet, Statement
from rulegen.language.words import constant_text, name_text


@dataclass(frozen=True)
class Change:
    """`old` and `new` are the statement's text in each file that has it."""

    kind: Literal["added", "removed", "changed", "moved", "renamed"]
    subject: str
    old: str | None
    new: str | None
    detail: str = ""

    def __str__(self) -> str:
        old, new = (text.split("\n") if text else [] for text in (self.old, self.new))
        lines = [f"{self.kind} {self.subject}{self.detail and ': '}{self.detail}"]
        if self.kind not in ("moved", "renamed"):
            for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
                lines += [f"{' ' if tag == 'equal' else '-'} {line}" for line in old[a:b]]
                lines += [f"+ {line}" for line in new[c:d] if tag != "equal"]
        return "\n".join(lines)


def changes(old: RuleSet, new: RuleSet) -> list[Change]:
    before, after = _declarations(old), _declarations(new)
    found = [_change(subject, before.get(subject), after.get(subject)) for subject in before | after]
    found += _rule_changes(old.rules, new.rules)
    found.append(_change("the default", _text(old.default), _text(new.default)))
    return [change for change in found if change.old != change.new or change.kind == "moved"]


def _declarations(rules: RuleSet) -> dict[str, str]:
    return {
        **{f"input {name_text(column.name)}": _text(column) for column in rules.inputs},
        "the target": _text(rules.target, "target"),
        **{f"cost {constant_text(c.actual)} as {constant_text(c.predicted)}": _text(c) for c in rules.costs},
        **{f"let {name_text(let.name)}": _text(let) for let in rules.lets},
    }


def _text(statement: Statement, keyword: str = "input") -> str:
    bare: dict[str, Any] = {"counts": None} if isinstance(statement, Rule | Default) else {}
    return statement_text(dataclasses.replace(statement, comments=(), **bare), keyword)


def _change(subject: str, old: str | None, new: str | None) -> Change:
    return Change("added" if old is None else "removed" if new is None else "changed", subject, old, new)


def _rule_changes(old: Sequence[Rule], new: Sequence[Rule]) -> Iterator[Change]:
    origin = _origins(old, new)
    common = [origin[at] for at in sorted(origin)]
    blocks = difflib.SequenceMatcher(None, sorted(common), common, autojunk=False).get_matching_blocks()
    in_place = {was for block in blocks for was in common[block.b : block.b + block.size]}
    for was in sorted(set(range(len(old))) - set(common)):
        yield _change(f"rule {name_text(old[was].name)}", _text(old[was]), None)
    for at, rule in enumerate(new):
        subject, text = f"rule {name_text(rule.name)}", _text(rule)
        where = f"after {name_text(new[at - 1].name)}" if at else "first"
        if at not in origin:
            yield Change("added", subject, None, text, f"it comes {where}")
            continue
        before = old[origin[at]]
        if before.name != rule.name:
            yield Change("renamed", subject, _text(before), text, f"it was {name_text(before.name)}")
        if origin[at] not in in_place:
            yield Change("moved", subject, _text(before), text, f"it now comes {where}")
        yield _change(subject, _text(dataclasses.replace(before, name=rule.name)), text)


def _origins(old: Sequence[Rule], new: Sequence[Rule]) -> dict[int, int]:
    """For each new rule that has one, the old rule that it was. Relearning reuses names, so logic counts for more."""
    likenesses: list[Callable[[Rule], Hashable]] = [
        lambda rule: (rule.condition, rule.outcome, rule.name),
        lambda rule: (frozenset(conjuncts(rule.condition)), rule.outcome),
        lambda rule: rule.name,
    ]
    origin: dict[int, int] = {}
    for likeness in likenesses:
        free = defaultdict(list)
        for was in sorted(set(range(len(old))) - set(origin.values()), reverse=True):
            free[likeness(old[was])].append(was)
        for at, rule in enumerate(new):
            if at not in origin and (alike := free.get(likeness(rule))):
                origin[at] = alike.pop()
    return origin
