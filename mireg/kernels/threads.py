"""Spreads kernels and batches over the cores.

Kernels release the GIL and run in chunks on a plain thread pool. Unlike numba's ``prange``, that
is safe from several threads and after a fork, and Ctrl-C is answered between chunks.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import Context, ContextVar, copy_context
from functools import cache
from itertools import chain, islice
from numbers import Integral
from threading import Event
from typing import Any, TypeVar

from mireg.errors import InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Waking a thread costs about a tenth of a millisecond, so smaller jobs run inline.
SMALLEST_SHARED_NS = 190_000
SHORTEST_CHUNK_NS = 120_000
LONGEST_CHUNK_NS = 20_000_000
CHUNKS_PER_WORKER = 4

_limit: ContextVar[int | None] = ContextVar("limit", default=None)
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


@cache
def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores(), thread_name_prefix="mireg")


if hasattr(os, "register_at_fork"):  # A forked child inherits the pool but not its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def worker_count() -> int:
    """How many threads the caller may use."""
    return _limit.get() or _cores()


class use_workers:
    """A context in which the engine uses at most ``workers`` threads; -1 keeps what is allowed."""

    def __init__(self, workers: int) -> None:
        if workers != -1 and not (isinstance(workers, int | Integral) and workers >= 1):
            raise InputError(f"workers must be -1 (all cores) or at least 1, not {workers!r}.")
        self.workers = workers

    def __enter__(self) -> None:
        allowed = worker_count()
        self.token = _limit.set(allowed if self.workers == -1 else min(allowed, self.workers))

    def __exit__(self, *exception: object) -> None:
        _limit.reset(self.token)


def run_chunks(kernel: Callable[..., Any], n: int, *args: Any, nanoseconds: float) -> None:
    """Call ``kernel(start, stop, *args)`` over pieces of ``range(n)``, on several threads.

    The kernel writes each item's result to its own place in an output array, so that nothing
    depends on where the pieces are cut. ``nanoseconds`` is a rough cost of one item.
    """
    cost = n * nanoseconds
    if cost < SMALLEST_SHARED_NS:
        kernel(0, n, *args)
        return
    workers = worker_count()
    share = cost / (workers * CHUNKS_PER_WORKER) if workers > 1 else cost
    size = max(1, round(min(max(share, SHORTEST_CHUNK_NS), LONGEST_CHUNK_NS) / nanoseconds))
    starts = iter(range(0, n, size))
    abandoned = _abandoned.get()

    def work() -> None:
        try:
            for start in starts:
                if abandoned is not None and abandoned.is_set():
                    raise CancelledError
                kernel(start, min(start + size, n), *args)
        finally:
            deque(starts, maxlen=0)  # After an error or Ctrl-C, leave the others nothing to do.

    helpers = [
        _pool().submit(copy_context().run, work) for _ in range(min(workers, -(-n // size)) - 1)
    ]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def thread_map(function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """Yield ``function(item)`` in order, with one thread for each item in progress."""
    workers = worker_count()
    items = iter(items)
    first = list(islice(items, 2))
    items = chain(first, items)
    if workers == 1 or len(first) < 2:
        yield from map(function, items)
        return
    abandoned = Event()

    def work(item: Item) -> Answer:  # Runs in a context of its own: pool threads are reused.
        _limit.set(1)
        _abandoned.set(abandoned)
        return function(item)

    # Queue ahead only when the pool's own size is what limits the threads.
    ahead = 4 * workers if workers == _cores() else workers
    running: deque[Future[Answer]] = deque()
    try:
        for item in items:
            if len(running) == ahead:
                yield running.popleft().result()
            running.append(_pool().submit(Context().run, work, item))
        while running:
            yield running.popleft().result()
    finally:
        abandoned.set()
        for future in running:
            future.cancel()


def side_by_side(
    function: Callable[[Item], Answer], items: Iterable[Item], nanoseconds: float
) -> list[Answer]:
    """``function`` of a few items that each cost about ``nanoseconds``, sharing the threads.

    That wakes threads once, where spreading each item's own steps would wake them for every step.
    """
    jobs = list(items)
    if nanoseconds < SMALLEST_SHARED_NS or len(jobs) < 2 or worker_count() == 1:
        return [function(job) for job in jobs]
    answers: dict[int, Answer] = {}
    share = max(1, worker_count() // len(jobs))

    def work(start: int, stop: int) -> None:
        token = _limit.set(share)
        try:
            answers.update((index, function(jobs[index])) for index in range(start, stop))
        finally:
            _limit.reset(token)

    run_chunks(work, len(jobs), nanoseconds=nanoseconds)
    return [answers[index] for index in range(len(jobs))]
