"""Ways to reorder y so that it loses its link with x and keeps everything else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mireg.analysis import serial
from mireg.analysis.local import Neighbourhoods
from mireg.data import Variable
from mireg.data.rows import informative
from mireg.errors import InputError, unknown_name

Rows = NDArray[np.int64]

UNCONDITIONAL = ("permutation", "circular")
CONDITIONAL = ("local",)
# With fewer shifts than this, no p-value could reach 0.05.
MIN_CIRCULAR_ROWS = 20


@dataclass(frozen=True)
class Null:
    """A null hypothesis, as a way to draw rows.

    Attributes:
        name: What the result calls it.
        reason: Why it was chosen, for the user.
        size: How many resamples it gives.
        draw: ``draw(number, rng)``: the rows of y in one resample.
        step: Only every step-th row may be used. Above 1, a new null is needed for those rows.
    """

    name: str
    reason: str
    size: int
    draw: Callable[[int, np.random.Generator], Rows]
    step: int = 1


def check_null(name: str, *, conditional: bool) -> None:
    """Refuse a null that is unknown, or that answers another question."""
    known = ("auto", *UNCONDITIONAL, *CONDITIONAL)
    if name not in known:
        raise unknown_name("null", name, known)
    if conditional and name in UNCONDITIONAL:
        raise InputError(f"The {name} null ignores the condition. Use 'local' or 'auto'.")
    if not conditional and name in CONDITIONAL:
        raise InputError(f"The {name} null needs a condition.")


def make_null(name: str, variables: Sequence[Variable], size: int, seed: int) -> Null:
    """The null of that name for x, y and perhaps a condition, all without gaps."""
    x, y, *given = variables
    reason = ""
    # A constant or a row ID is no condition, to the estimator either.
    if given and (condition := informative(given[0], [], for_mi=True)):
        return _local(x, y, condition, size, seed, may_thin=name == "auto")
    if name not in UNCONDITIONAL:
        name, reason = _choose(x, y)
    if name == "permutation":
        return Null(name, reason, size, lambda _, rng: rng.permutation(y.n))
    # Small shifts stay in: without them the shifts are no group, and false alarms rise.
    shifts = 1 + np.random.default_rng(seed).choice(y.n - 1, min(size, y.n - 1), replace=False)
    rows = np.arange(y.n)
    return Null(name, reason, len(shifts), lambda number, _: np.roll(rows, shifts[number]))


def _choose(x: Variable, y: Variable) -> tuple[str, str]:
    # Shuffling is exact as soon as one side's rows are exchangeable.
    if x.n < MIN_CIRCULAR_ROWS or not (serial.has_memory(x) and serial.has_memory(y)):
        return "permutation", "the order of the rows shows no memory that x and y both have"
    if key := _sort_key(x, y):
        return "permutation", f"the rows are sorted by {key}, which explains their order"
    return "circular", "x and y are both autocorrelated, which shuffling would take for dependence"


def _sort_key(x: Variable, y: Variable) -> str | None:
    """Sorting by x makes a dependent y look like a series, and no shift would unlink the two."""
    return next((repr(c.name) for c in (*x.columns, *y.columns) if serial.is_sorted(c)), None)


def _local(
    x: Variable, y: Variable, given: Variable, size: int, seed: int, *, may_thin: bool
) -> Null:
    alike = Neighbourhoods(given, serial.signals(y), seed)
    step = 1
    if may_thin and not _sort_key(x, y):
        step = serial.thinning_step(*(alike.residuals(serial.signals(v)) for v in (x, y)))
    reason = "y is shuffled among rows that are alike in the condition"
    if step > 1:
        reason += f"; x and y are both autocorrelated, so one row in {step} is used"
    return Null("local", reason, size, lambda _, rng: alike.shuffle(rng), step)
