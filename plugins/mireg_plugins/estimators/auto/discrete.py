"""What `auto` needs to know about labels and repeated values."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mireg import Result, kernels
from mireg.data import Column, Variable
from mireg_plugins.estimators.modelling import Rows

Codes = NDArray[np.int64]

WELL_SAMPLED = "Every value repeats often enough to count."
SPARSE = "The table of counts is sparse."


def all_labels(*variables: Variable) -> bool:
    return all(column.is_label for variable in variables for column in variable.columns)


def any_label(*variables: Variable) -> bool:
    return any(column.is_label for variable in variables for column in variable.columns)


def is_countable(variable: Variable) -> bool:
    """Whether every column holds labels, or numbers that mostly repeat."""
    return all(column.is_label or 2 * column.distinct <= column.n for column in variable.columns)


def as_labels(variable: Variable) -> Variable:
    return Variable([column.as_labels() for column in variable.columns])


def is_well_sampled(freedom: int, n: int) -> bool:
    """Whether counting's bias, freedom / 2n, is well under the sampling noise of 1 / sqrt(n)."""
    return freedom <= math.sqrt(n) / 2


def table_freedom(x: Variable, y: Variable) -> int:
    return (x.as_one_label.distinct - 1) * (y.as_one_label.distinct - 1)


def rows_per_cell(x: Variable, y: Variable) -> float:
    """The mean count in the occupied cells of the table."""
    return x.n / Variable(x.columns + y.columns).as_one_label.distinct


def with_singletons_pooled(classes: Variable) -> Variable:
    """One label column, in which all one-off labels form a class of their own."""
    column = classes.as_one_label
    is_alone = np.bincount(column.codes) == 1
    if np.count_nonzero(is_alone) < 2:
        return classes
    codes = np.where(is_alone[column.codes], -1, column.codes)
    return Variable([Column(column.name, codes, is_label=True)])


def groups(classes: Variable) -> Iterator[Rows]:
    """The rows of each class."""
    column = classes.as_one_label
    yield from np.split(column.order.astype(np.intp), np.cumsum(np.bincount(column.codes))[:-1])


def within_bounds(result: Result, *sides: Variable) -> Result:
    """No MI is below 0, or above the entropy of a side whose values can be counted."""
    value = max(result.value, 0.0)
    for side in sides:
        if value and is_countable(side):
            column = side.as_one_label
            # Numbers whose rows rarely repeat have more entropy than they show.
            if column.distinct <= column.n / 2 or all_labels(side):
                value = min(value, _counted_entropy(column.codes, column.distinct))
    if value == result.value:
        return result
    return Result(value, result.local, result.method, result.params, result.reason)


def has_spikes(x: Column, y: Column, information: float) -> bool:
    """Whether rows coincide far more often than a smooth table with this MI would have them.

    In a smooth table, two rows share a cell about exp(MI) times as often as by chance.
    """
    in_x, in_y, in_both = _matching_pairs(x.order, x.codes, y.codes, y.distinct)
    smooth = in_x * in_y / math.comb(x.n, 2) * math.exp(max(information, 0))
    # Past 2 nats neighbours are easily misled, so a smaller excess is worth a count.
    return in_both > (2 if information < 2 else 1.2) * smooth + 4 * math.sqrt(smooth) + 4


@kernels.jit
def _counted_entropy(codes: Codes, distinct: int) -> float:
    counts = np.zeros(distinct, np.int64)
    for code in codes:
        counts[code] += 1
    entropy = 0.0
    for count in counts:
        entropy += count * math.log(len(codes) / count)
    return entropy / len(codes)


@kernels.jit
def _matching_pairs(
    by_x: NDArray[np.uint32], x: Codes, y: Codes, y_distinct: int
) -> tuple[int, int, int]:
    """How many pairs of rows agree in x, in y, and in both."""
    # For each y: its rows so far, the x that it was last seen with, and its rows with that x.
    seen = np.zeros((y_distinct, 3), np.int64)
    in_x = in_y = in_both = run = 0
    previous = -1
    for row in by_x:
        run = run + 1 if x[row] == previous else 0
        previous, level = x[row], y[row]
        together = seen[level, 2] if seen[level, 1] == previous else 0
        in_x, in_y, in_both = in_x + run, in_y + seen[level, 0], in_both + together
        seen[level, 0], seen[level, 1], seen[level, 2] = seen[level, 0] + 1, previous, together + 1
    return in_x, in_y, in_both
