"""The library's face: a Model, and the three ways to get one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rulegen.files import FilePath
from rulegen.language import parser
from rulegen.model.display import Display
from rulegen.model.embedding import Embedding
from rulegen.model.evaluating import Evaluating
from rulegen.model.workbench import Workbench
from rulegen.tables.options import Source

if TYPE_CHECKING:
    from rulegen.workflows.held_out import Curve, HeldOut
    from rulegen.workflows.learning import Lesson


class Model(Evaluating, Workbench, Embedding, Display):
    """A rule list. The first rule that matches a row decides it, and `str(model)` is its file."""

    notes: tuple[str, ...] = ()  # from `learn`: what it decided about the table
    held_out: HeldOut | None = None  # from `learn`, if asked for


def learn(
    data: Source,
    target: str | None = None,
    *,
    task: str | None = None,
    ignore: Sequence[str] | str = (),
    weights: Any = None,
    start_from: FilePath | Model | None = None,
    pruning: Source | None = None,
    held_out: bool = False,
    **options: Any,
) -> Model:
    """Learns rules from a file, a frame or a database. The target is the last column unless it is named.

    `weights` is a column name or one number for each row. `held_out` also estimates the score on unseen rows.
    The options are those of `rulegen learn`, such as `max_rules=5`, `balanced=True` and `algorithm="c45"`.
    """
    from rulegen.workflows.held_out import held_out as estimate

    lesson = _lesson(data, target, options, start_from, task=task, ignore=ignore, weights=weights, pruning=pruning)
    learned = lesson.learn()
    model = Model(learned.rules)
    model.notes, model.trace = lesson.notes(learned.rules), learned.trace
    model.held_out = estimate(lesson) if held_out else None
    return model


def curve(
    data: Source, target: str | None = None, *, start_from: FilePath | Model | None = None, **options: Any
) -> Curve:
    """The held-out score for a series of values of `max_rules`. It takes the options of `learn`."""
    from rulegen.workflows.held_out import curve as draw

    named = {name: options.pop(name) for name in ("task", "ignore", "weights") if name in options}
    return draw(_lesson(data, target, options, start_from, **named))


def load(path: FilePath) -> Model:
    """Reads a rule file."""
    return Model(parser.load(path))


def parse(text: str) -> Model:
    """Reads the text of a rule file."""
    return Model(parser.parse(text))


def _lesson(
    data: Source, target: str | None, options: dict[str, Any], start: FilePath | Model | None, **named: Any
) -> Lesson:
    from rulegen.workflows.learning import prepare

    start_from = start.rules if isinstance(start, Model) else start
    return prepare(data, target, start_from=start_from, options=options, **named)
