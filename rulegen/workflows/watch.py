"""Evaluates a rule file again whenever it is saved."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rulegen.errors import RulegenError
from rulegen.evaluation.changes import changed_figures, changed_rules
from rulegen.evaluation.metrics import Evaluation

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Run:
    """One evaluation, and the last one before it that succeeded."""

    result: Evaluation
    previous: Evaluation | None

    def __str__(self) -> str:
        if self.previous is None:
            return str(self.result)
        # The change comes last, where it is still on the screen after a long list of rules.
        changes = changed_rules(self.previous, self.result), changed_figures(self.previous, self.result)
        return "\n\n".join(filter(None, [str(self.result), "Since the last run:", *changes]))

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict()


def watch(paths: Sequence[Path], evaluate: Callable[[], Evaluation]) -> Iterator[Run | RulegenError]:
    """Evaluates now and after each change to one of the files, without end. A mistake in a file is only reported."""
    previous = None
    for _ in _saves(paths):
        try:
            result = evaluate()
        except RulegenError as error:
            yield error
        else:
            yield Run(result, previous)
            previous = result


def _saves(paths: Sequence[Path]) -> Iterator[None]:
    # Editors save by emptying or by renaming the file, so a change counts once it has held still for one poll.
    reported = last = list(map(_state, paths))
    yield
    while True:
        time.sleep(_POLL_SECONDS)
        before, last = last, list(map(_state, paths))
        if before == last != reported:
            reported = last
            yield


def _state(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
