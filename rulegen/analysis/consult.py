"""An interview that asks only for what the conclusion still depends on."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rulegen.analysis.answers import read_value, unlisted
from rulegen.analysis.explain import Reasoning
from rulegen.analysis.reasons import Explanation
from rulegen.analysis.wording import indented, rule_text
from rulegen.errors import RulegenError
from rulegen.language import expressions as ex
from rulegen.language.contract import fold
from rulegen.language.expressions import Value
from rulegen.language.printer import expr_text
from rulegen.language.program import Program
from rulegen.language.ruleset import Input, Kind, Let
from rulegen.language.words import bare_text, constant_text, name_text
from rulegen.layout import listed, one_line, table
from rulegen.logic.case import Row, names_read
from rulegen.logic.relevance import Relevance

_MOST_CHOICES_SHOWN = 12
_HINTS = {"number": "a number", "date": "YYYY-MM-DD", "boolean": "yes or no", "category": "any value"}
_COMMANDS = ("unknown", "why", "back")


@dataclass(frozen=True)
class Question:
    """The input to give next, and the rule that needs it. `choices` are the known values of a category."""

    name: str
    kind: Kind
    choices: tuple[Value, ...]
    rule: str

    def __str__(self) -> str:
        choices = list(map(bare_text, self.choices))
        return one_line(f"{self.name} ({listed(choices, 'or', _MOST_CHOICES_SHOWN) or _HINTS[self.kind]})?")


class Consultation:
    """Answer each `question` until it is None, then read `conclusion`."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._relevance = Relevance(program)
        self._answers: Row = {}
        self._next = self._relevance.next_input({})

    @property
    def answers(self) -> Row:
        """What has been answered so far, in order. None stands for unknown."""
        return dict(self._answers)

    @property
    def question(self) -> Question | None:
        if self._next is None:
            return None
        column, rule = self._program.inputs[self._next[0]], self._program.rules.rules[self._next[1]]
        return Question(column.name, column.kind, column.values, rule.name)

    @property
    def conclusion(self) -> Explanation | None:
        """None while there is a question. No value of an input that was not asked for would change the prediction."""
        if self._next is not None:
            return None
        explanation = Reasoning(self._program, self.answers).explanation()
        if all(reason.result != "not asked" for reason in explanation.met + explanation.failed):
            return explanation
        remark = "What was not asked for could change the rule, but not the answer."
        return dataclasses.replace(explanation, remark=remark)

    def answer(self, value: Any) -> None:
        """A value or its text, or None for unknown. One that cannot be read is an error, and the question stays."""
        column = self._program.inputs[self._asked()[0]]
        self._answers[column.name] = None if value is None else read_value(column, value)
        self._next = self._relevance.next_input(self._answers)

    def back(self) -> None:
        """Takes back the last answer."""
        if not self._answers:
            raise RulegenError("there is no answer to take back")
        self._answers.popitem()
        self._next = self._relevance.next_input(self._answers)

    def why(self) -> str:
        """The rule that is being tried, and how far it has got."""
        name, position = self._asked()
        rules = self._program.rules
        rule = rules.rules[position]
        reasons = Reasoning(self._program, self._answers).reasons(rule)
        rows = [(r.condition, "still open" if r.result == "not asked" else f"met: {r.because}") for r in reasons]
        lets = [rules.declared[read] for read in names_read(self._program, rule.condition)]
        through = [
            f"{name_text(let.name)} = {expr_text(let.value)}"
            for let in lets
            if isinstance(let, Let) and name in names_read(self._program, ex.Name(let.name))
        ]
        goal = f"{name_text(rules.target.name)} is {constant_text(rule.outcome)}"
        lines = [f"To try {rule_text(rule.name)}, which concludes that {goal} if:", indented(table((), rows, "<"))]
        lines += [f"  where {formula}" for formula in through]
        return "\n".join(lines + [f"  #{comment.text}" for comment in rule.comments])

    def run(self, ask: Callable[[str], str] = input, say: Callable[[str], object] = print) -> Explanation:
        """Holds the rest of the interview in typed lines."""
        if self.question:
            say("Answer each question, or type `unknown`, `why` or `back`.")
        while (conclusion := self.conclusion) is None:
            try:
                line = ask(f"{self.question} ").strip()
            except EOFError:
                needed, _ = self._asked()
                raise RulegenError(f"the answers ended before a conclusion; `{needed}` is still needed") from None
            try:
                self._obey(line, say)
            except RulegenError as error:
                say(indented(str(error)))
        return conclusion

    def _obey(self, line: str, say: Callable[[str], object]) -> None:
        column = self._program.inputs[self._asked()[0]]
        command = _command(line, column)
        if command == "why":
            say(indented(self.why()))
        elif command == "back":
            self.back()
        elif command == "unknown":
            self.answer(None)
        elif len(line) > 1 and line[0] == line[-1] == '"':
            self.answer(line[1:-1])
        elif not line:
            raise RulegenError("type an answer, or `?` if it is unknown")
        elif advice := unlisted(self._program, column, read_value(column, line)):
            message = f"`{line}` is not a listed value of `{column.name}`"
            raise RulegenError(message, help=f"{advice} (a value in double quotes is taken as it is)")
        else:
            self.answer(line)

    def _asked(self) -> tuple[str, int]:
        if self._next is None:
            raise RulegenError("the consultation has reached its conclusion, so there is no question")
        return self._next


def _command(line: str, column: Input) -> str | None:
    """A category's own values come before the commands, which can then be had as `/unknown`, `/why` and `/back`."""
    if (word := fold(line)) in [fold(value) for value in column.values if isinstance(value, str)]:
        return None
    word = "unknown" if word == "?" else word.removeprefix("/")
    return word if word in _COMMANDS else None
