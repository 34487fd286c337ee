"""On the first run ever, compiles the search in a second process while this one compiles the trees.

Numba compiles on one core. The result comes back through its cache, so if the helper fails, only time is lost.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
from numba.core import event

from rulegen.compiled import COMPILE_EVENT, OnCompile
from rulegen.induction.select.layout import COLUMN, RULE_WIDTH, Price, Space, scratch_for
from rulegen.induction.select.lists import RuleList
from rulegen.threads import thread_count


@contextlib.contextmanager
def search_compiled_meanwhile() -> Iterator[None]:
    helpers: list[subprocess.Popen[bytes]] = []

    def start(has_cache: bool) -> None:
        if has_cache and thread_count() > 1 and sys.executable and not hasattr(sys, "frozen"):
            environment, quiet = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", __name__]
            with contextlib.suppress(OSError):
                helpers.append(subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet))

    try:
        with event.install_listener(COMPILE_EVENT, OnCompile(start)):
            yield
    except BaseException:
        for helper in helpers:
            helper.kill()
        raise
    finally:
        for helper in helpers:
            helper.wait()


def _run_each_kernel() -> None:
    """On one row with no columns."""
    cells, prefixes, worth = np.zeros((1, 0), np.uint16), np.zeros((0, 1), np.int64), np.zeros((2, 1), np.int32)
    space = Space(np.zeros(0, COLUMN), cells, prefixes, np.ones(1, np.int64), worth)
    default = RuleList(space, np.zeros((1, RULE_WIDTH), np.int64), scratch_for(space))
    default.extended(default, np.ones(1, np.int64), 1).polished(Price(1, 1, 1))


if __name__ == "__main__":
    _run_each_kernel()
