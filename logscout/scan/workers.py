"""Shares work out to threads or to a cluster."""

from __future__ import annotations

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from logscout.model import LogscoutError, ScanOptions

# Each thread holds about 30 MB, and past this many the interpreter's lock gives little more.
MAX_THREADS = 4
KEPT_HEAP_BYTES = 8 << 20
Task = TypeVar("Task")
Result = TypeVar("Result")


def run_in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], options: ScanOptions
) -> Iterator[Result]:
    """Only a few tasks are under way at once, which keeps memory flat."""
    with _executor(options) as (executor, workers):
        pending: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                pending.append(executor.submit(work, task))
                if len(pending) > workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@contextlib.contextmanager
def _executor(options: ScanOptions) -> Iterator[tuple[Executor, int]]:
    if not options.cluster:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        workers = options.workers or min(cores or 1, MAX_THREADS)
        # glibc gives freed memory back, to fault it in again for the next chunk, until it has seen
        # one block this large freed. See M_MMAP_THRESHOLD in mallopt(3).
        bytes(KEPT_HEAP_BYTES)
        with ThreadPoolExecutor(workers) as threads:
            yield threads, workers
        return
    try:
        from distributed import Client
    except ImportError:
        raise LogscoutError("--cluster needs Dask: install logscout's 'cluster' extra") from None
    try:
        client = Client(options.cluster, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise LogscoutError(f"--cluster {options.cluster} cannot be reached: {error}") from None
    with client:
        threads_there = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        if not threads_there:
            raise LogscoutError(f"--cluster {options.cluster} has no workers: start one")
        yield client.get_executor(pure=False), 2 * threads_there  # type: ignore[no-untyped-call]
