"""Runs one trial inside a worker process, and keeps one-off work out of its time and deadline."""

import math
import random
import sys
import time
import zlib
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from traceback import format_exception, walk_tb
from typing import Any

import numpy as np

from mireg import kernels, registry
from mireg.contracts import Task, load_function
from mireg.errors import MiregError, PluginError, UnsuitableDataError
from mireg.execution import set_deadline
from mireg.execution.program import DeclinedError, overhead
from mireg.harness.planning.recipe import Recipe
from mireg.harness.planning.sources import Source
from mireg.harness.running.clock import ONE_OFF_SECONDS, compiler_watch, describe_machine, stopwatch
from mireg.harness.trial import Draw, Outcome, Trial, is_table

LONGEST_REASON = 2000
CHECKED_CELLS = 64
MOST_TASKS_KEPT = 512


class TrialRunner:
    """Called with one trial after another. A copy lives in each worker process."""

    def __init__(self, recipes: dict[str, Recipe], timeout: float) -> None:
        self._recipes, self._timeout = recipes, timeout
        self._loaded: set[Source] = set()
        self._latest_draw: tuple[Hashable, Draw] = (None, ())
        self._warm: set[str] = set()

    def __call__(self, trial: Trial) -> Outcome:
        started = time.perf_counter()
        try:
            outcome = self._run(trial, self._recipes[trial.key])
        except BaseException as error:  # A plugin may even raise SystemExit.
            outcome = _failure(error, time.perf_counter() - started)
        return replace(outcome, machine=describe_machine())

    def _run(self, trial: Trial, recipe: Recipe) -> Outcome:
        warmed = trial.key if recipe.round.alone else recipe.method
        cold = warmed not in self._warm
        compiler = compiler_watch(self._timeout)
        source, rng = recipe.sources[trial.repetition], recipe.rng(trial.repetition)
        if cold or source not in self._loaded:
            self._load(recipe, source)
        task, draw = _built(source), self._draw(recipe, source, recipe.seed(trial.repetition))
        one_off_work = (compiler.calls, len(sys.modules))
        outcome = _measure(recipe, draw, task, rng)
        if outcome.status == "declined":
            return outcome
        self._warm.add(warmed)
        cold |= one_off_work != (compiler.calls, len(sys.modules))
        if cold and recipe.round.timed:
            set_deadline(self._timeout)
            outcome = _measure(recipe, draw, task, rng)
        return replace(outcome, checksum=_checksum(draw))

    def _load(self, recipe: Recipe, source: Source) -> None:
        set_deadline(max(ONE_OFF_SECONDS, self._timeout))
        _built(source)
        self._loaded.add(source)
        if estimator := registry.estimators().get(recipe.method):
            for measure in estimator.measures:
                load_function(getattr(estimator, measure))
        set_deadline(self._timeout)

    def _draw(self, recipe: Recipe, source: Source, seed: int) -> Draw:
        """Contestants take their turns on one sample in a row, so it is kept."""
        identity = (source, seed, recipe.round.standardize)
        if self._latest_draw[0] != identity:
            _seed_global_generators(seed)
            try:
                draw = _built(source).sample(recipe.n, seed)
            except Exception as error:
                raise PluginError(f"Drawing the sample failed: {error!r}") from error
            draw = tuple(each if is_table(each) else np.asarray(each) for each in draw)
            if recipe.round.standardize:
                draw = tuple(map(_standardized, draw))
            self._latest_draw = (identity, draw)
        return self._latest_draw[1]


@lru_cache(maxsize=MOST_TASKS_KEPT)
def _built(source: Source) -> Task:
    return source.build()


def _measure(recipe: Recipe, draw: Draw, task: Task, rng: int) -> Outcome:
    turn = recipe.turn(tuple(variable.copy() for variable in draw), task, rng)
    _seed_global_generators(rng)
    with kernels.use_workers(1):
        earlier, seconds = overhead(), stopwatch()
        try:
            reading = recipe.round.run(turn)
        except UnsuitableDataError as error:
            return _refusal(error, seconds())
        taken = seconds()
    if not math.isfinite(reading.value):
        raise PluginError(f"{recipe.method} returned {reading.value}.")
    details = reading.details
    if unreported := overhead() - earlier:  # An external program's word on its time is unchecked.
        details = details | {"waited": taken + unreported}
    return Outcome("ok", taken, float(reading.value), "", details, reading.preparation)


def _checksum(draw: Draw) -> float:
    """A number and not a hash, since another machine may round the sample's last bits otherwise."""
    total = 0.0
    for variable in draw:
        cells = np.asarray(variable).flat[:CHECKED_CELLS]
        if cells.dtype.kind in "fiub":
            total += float(np.nansum(np.arctan(cells.astype(float))))
        else:
            total += zlib.crc32(str(cells.tolist()).encode()) / 2**32
    return total


def _seed_global_generators(seed: int) -> None:
    """So that even a plugin which draws from them gives the same values on every worker."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


def _standardized(variable: Any) -> Any:
    if variable.dtype.kind != "f":
        return variable
    spread = variable.std(axis=0)
    return (variable - variable.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _refusal(error: UnsuitableDataError, seconds: float) -> Outcome:
    """Only one that never left mireg follows from the estimator's description.

    Its own code sees the values, so it could pick the tasks that suit it.
    """
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    declared = all(module.startswith("mireg.") for module in modules)
    declared &= not isinstance(error, DeclinedError)
    return Outcome("declined", seconds, reason=str(error)[:LONGEST_REASON], excused=declared)


def _failure(error: BaseException, seconds: float) -> Outcome:
    reason = str(error) if isinstance(error, MiregError) else f"{type(error).__name__}: {error}"
    trace = "".join(format_exception(error, limit=-5))
    return Outcome(
        "memory" if isinstance(error.__cause__ or error, MemoryError) else "error",
        seconds,
        reason=reason[:LONGEST_REASON],
        details={"traceback": trace[-LONGEST_REASON:]},
    )
