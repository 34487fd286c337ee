"""Runs independent jobs on several cores. The jobs spend their time outside the interpreter lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Our loops are bound by memory, and more threads than this only cost memory.
_MOST_THREADS = 8
_WORKER = "rulegen-worker"


def thread_count() -> int:
    """RULEGEN_THREADS, or else the cores that this process may use."""
    chosen = os.environ.get("RULEGEN_THREADS", "")
    if chosen.isdecimal():
        return max(1, int(chosen))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)


def parallel_map(job: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in the items' order. A call from inside a job runs on that job's thread."""
    work = list(items)
    threads = min(thread_count(), len(work))
    if threads <= 1 or current_thread().name.startswith(_WORKER):
        return [job(item) for item in work]
    pool = ThreadPoolExecutor(threads, _WORKER)
    try:
        return list(pool.map(job, work))
    finally:
        pool.shutdown(cancel_futures=True)
