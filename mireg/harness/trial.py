"""Runs one trial inside a worker process, and keeps one-off work out of its time and deadline."""

import json
import math
import os
import platform
import random
import sys
import time
import traceback
from collections.abc import Hashable
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np
import psutil
from numba.core import event

from mireg import kernels, registry
from mireg.contracts import Task, load_function
from mireg.errors import MiregError, PluginError, UnsuitableDataError
from mireg.execution import allow
from mireg.harness.procedures import PROCEDURES, Sample
from mireg.harness.setup import Outcome, Setup, Status

ONE_OFF_SECONDS = 180.0
LONGEST_REASON = 2000

Trial = tuple[str, int]
"""A setup's key, and the repetition."""


class TrialRunner:
    """Called with one trial after another. A copy lives in each worker process."""

    def __init__(self, setups: dict[str, Setup], timeout: float) -> None:
        self._setups, self._timeout = setups, timeout
        self._tasks: dict[str, Task] = {}
        self._latest_sample: tuple[Hashable, Sample] = (None, ())
        self._warm: set[str] = set()

    def __call__(self, trial: Trial) -> Outcome:
        key, repetition = trial
        setup = self._setups[key]
        started = time.perf_counter()
        try:
            seconds, value, details = self._run(key, setup, setup.seed(repetition))
        except BaseException as error:  # A plugin may even raise SystemExit.
            return _failure(error, time.perf_counter() - started)
        return Outcome("ok", seconds, value, details=details, machine=describe_machine())

    def _run(self, key: str, setup: Setup, seed: int) -> tuple[float, float, dict[str, Any]]:
        kind = setup.protocol["kind"]
        warmed = key if kind == "timing" else setup.method
        cold = warmed not in self._warm
        compiler = _compiler_watch(self._timeout)
        if cold or setup.stream not in self._tasks:
            self._load(setup)
        task, sample = self._tasks[setup.stream], self._sample(setup, seed)
        one_off_work = (compiler.calls, len(sys.modules))
        measured = _measure(setup, sample, task, seed)
        self._warm.add(warmed)
        cold |= one_off_work != (compiler.calls, len(sys.modules))
        if cold and kind in ("accuracy", "timing"):
            allow(self._timeout)
            return _measure(setup, sample, task, seed)
        return measured

    def _load(self, setup: Setup) -> None:
        allow(max(ONE_OFF_SECONDS, self._timeout))
        self._tasks[setup.stream] = registry.distribution(setup.distribution, **setup.task_params)
        if estimator := registry.estimators().get(setup.method):
            for measure in estimator.measures:
                load_function(getattr(estimator, measure))
        allow(self._timeout)

    def _sample(self, setup: Setup, seed: int) -> Sample:
        """Contestants take their turns on one sample in a row, so it is kept."""
        identity = (seed, setup.protocol["standardize"])
        if self._latest_sample[0] != identity:
            _seed_global_generators(seed)
            try:
                sample = tuple(map(np.asarray, self._tasks[setup.stream].sample(setup.n, seed)))
            except Exception as error:
                raise PluginError(f"Sampling {setup.distribution} failed: {error!r}") from error
            if setup.protocol["standardize"]:
                sample = tuple(map(_standardized, sample))
            self._latest_sample = (identity, sample)
        return self._latest_sample[1]


def _measure(
    setup: Setup, sample: Sample, task: Task, seed: int
) -> tuple[float, float, dict[str, Any]]:
    private = tuple(np.copy(variable) for variable in sample)
    _seed_global_generators(0)  # Not the sample's seed, which would give the sample away.
    with kernels.use_workers(1):
        started = time.perf_counter()
        value, details = PROCEDURES[setup.protocol["kind"]](setup, private, task, seed)
        seconds = time.perf_counter() - started
    if not math.isfinite(value):
        raise PluginError(f"{setup.method} returned {value}.")
    return seconds, float(value), details


def _seed_global_generators(seed: int) -> None:
    """So that even a plugin which draws from them gives the same values on every worker."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


def _standardized(variable: Any) -> Any:
    if variable.dtype.kind != "f":
        return variable
    spread = variable.std(axis=0)
    return (variable - variable.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _failure(error: BaseException, seconds: float) -> Outcome:
    reason = str(error) if isinstance(error, MiregError) else f"{type(error).__name__}: {error}"
    status: Status = "error"
    if isinstance(error, UnsuitableDataError):
        status = "declined"
    elif isinstance(error.__cause__ or error, MemoryError):
        status = "memory"
    details = (
        {}
        if status == "declined"
        else {"traceback": "".join(traceback.format_exception(error, limit=-5))[-LONGEST_REASON:]}
    )
    return Outcome(status, seconds, None, reason[:LONGEST_REASON], details, describe_machine())


class _CompilerWatch(event.Listener):  # type: ignore[misc]
    """Notices when numba compiles or loads code, and puts the deadline off meanwhile."""

    def __init__(self, timeout: float) -> None:
        self.calls = 0
        self._depth = 0
        self._timeout = timeout

    def on_start(self, _: Any) -> None:
        self.calls += 1
        self._depth += 1
        if self._depth == 1:
            allow(max(ONE_OFF_SECONDS, self._timeout))

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            allow(self._timeout)


@cache
def _compiler_watch(timeout: float) -> _CompilerWatch:
    watch = _CompilerWatch(timeout)
    event.register("numba:compiler_lock", watch)
    return watch


@cache
def describe_machine() -> str:
    """This machine's hardware and versions, as JSON. Reports get shared, so it has no host name."""
    from llvmlite.binding import get_host_cpu_name

    return json.dumps(
        {
            "processor": f"{platform.machine()} {get_host_cpu_name()}",
            "cores": os.cpu_count(),
            "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
            "system": platform.system(),
            "python": platform.python_version(),
        }
        | {name: metadata.version(name) for name in ("mireg", "numpy", "scipy", "numba")}
    )
