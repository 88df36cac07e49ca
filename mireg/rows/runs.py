"""Runs of like rows: readings that are held, or the classes that a table is grouped by.

Classes are told from a series by which describes the rows more briefly. In both, the next row is
nearer than one further on. But classes change all at once, at the same rows in every column, and
between those borders the rows could stand in any order. Lengths are in nats, and taken on ranks.
"""

import math
from collections.abc import Sequence

import numpy as np

from mireg.blas import single_threaded_blas
from mireg.data.column import Column, Variable
from mireg.kernels.arrays import Counts, Floats
from mireg.kernels.compiling.decorators import jit
from mireg.rows.order import CERTAIN, DOUBTFUL, changes, ramp
from mireg.stats.regression.ridge import less_means

MOST_ROWS = 4096
# Fewer runs may be the classes of a sorted table.
FEWEST_READINGS = 20
# A series is predicted from the means of so many latest rows, which suits fast and slow ones.
_SPANS = (1, 2, 3, 4, 8, 16, 64, 256)
_MEDIAN_SQUARED_STEP = 0.91  # between independent normal values of variance 1
_FLOOR = 1e-3  # of a variance of ranks, so that exact fits compare as equal
_DECISIVE_SAVING = 5  # nats, or odds of 150 to 1
# The cosine between two columns' sizes of jumps is 2/3 for classes in random order. For series that
# each jump at moments of their own, it is that over the rows between two jumps.
_APART, _TOGETHER = 0.2, 0.4


def held_readings(sides: Sequence[Variable], row_numbers: Counts) -> Counts | None:
    """A code for each reading, if all the sides repeat theirs over the same runs of rows."""
    labels = [side.as_one_label for side in sides if all(c.has_ties for c in side.columns)]
    if len(labels) < len(sides):
        return None
    is_new = np.logical_or.reduce([changes(label) for label in labels])
    starts = row_numbers[1:][is_new]
    if len(starts) < FEWEST_READINGS:
        return None
    if (hold := np.gcd.reduce(np.diff(starts))) > 1:
        return np.asarray((row_numbers - starts[0]) // hold)
    # Runs of uneven length are readings if many values are held, and all sides move on together.
    together = min(int(np.count_nonzero(changes(label))) for label in labels) / len(starts)
    has_many_values = min(label.distinct for label in labels) >= FEWEST_READINGS
    if not has_many_values or together < 0.9 or len(starts) > 0.75 * len(is_new):
        return None
    return np.append(0, np.cumsum(is_new))


@single_threaded_blas()
def are_only_classes(columns: Sequence[Column]) -> float:
    """From 0 to 1, how surely classes explain the serial dependence of one of one or two columns.

    A column that holds its value from row to row gives the borders. If all do, they are readings.
    """
    keys = [column for column in columns if _is_held(column)]
    ranks = np.array([c.midranks()[c.codes[:MOST_ROWS]] for c in columns if c not in keys])
    if not len(ranks):
        return 0.0
    if keys:
        classes = np.append(0, np.cumsum(changes(keys[0])[: MOST_ROWS - 1]))
        length = _length_in(classes, ranks)
    else:
        length, classes = _divided(ranks)
    remainders = less_means(ranks, classes)
    jumps = np.abs(np.diff(ranks - remainders)) + 1e-9
    jumps /= np.linalg.norm(jumps, axis=1, keepdims=True)
    # A smooth rise that is cut into steps leaves a sawtooth, whose borders would hide its slopes.
    left = min(autocorrelation_within(rest, classes, 1, across=False) for rest in remainders)
    return (
        ramp(_length_as_series(ranks) - length, 0, _DECISIVE_SAVING)
        * ramp(float(jumps[0] @ jumps[-1]), _APART, _TOGETHER)
        * (1 - ramp(left, DOUBTFUL, CERTAIN))
    )


def autocorrelation_within(
    rest: Floats, classes: Counts, lag: int, *, across: bool = True
) -> float:
    """In standard errors, beyond the negative one that taking out the classes' means leaves.

    Two rows of different classes count only if ``across``.
    """
    sizes = np.bincount(classes)
    by_chance = -np.bincount(classes, rest**2) / np.maximum(sizes * (sizes - 1), 1)
    is_within = classes[lag:] == classes[:-lag]
    products = rest[lag:] * rest[:-lag] - is_within * by_chance[classes[lag:]]
    products *= is_within | across
    return float(products.sum() / math.sqrt(products @ products + 1e-12))


def _is_held(column: Column) -> bool:
    return column.is_label or 2 * int(np.count_nonzero(changes(column))) < column.n


def _length_as_series(ranks: Floats) -> float:
    n = ranks.shape[1]
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    longest = _SPANS[-1]
    sums = np.zeros((len(ranks), longest + n))
    np.cumsum(centred[:, :-1], axis=1, out=sums[:, longest + 1 :])
    pasts = np.vstack([sums[:, longest:] - sums[:, longest - span : -span] for span in _SPANS])
    left = centred - np.linalg.lstsq(pasts @ pasts.T, pasts @ centred.T)[0].T @ pasts
    return float(n / 2 * np.log(left.var(axis=1) + _FLOOR).sum()) + len(pasts) * len(ranks)


def _length_in(classes: Counts, ranks: Floats) -> float:
    """Of each class's means, and of the rows given those."""
    n, sizes = len(classes), np.bincount(classes)
    within = _variances_in(classes, ranks)
    means = np.log1p(np.outer(ranks.var(axis=1) / within, sizes)).sum()
    return float(n * np.log(within).sum() + means) / 2


def _variances_in(classes: Counts, ranks: Floats) -> Floats:
    freedom = max(len(classes) - classes[-1] - 1, 1)
    return np.asarray((less_means(ranks, classes) ** 2).sum(axis=1) / freedom + _FLOOR)


def _divided(ranks: Floats) -> tuple[float, Counts]:
    """The length of a description by classes, borders included, and each row's class in it."""
    n = ranks.shape[1]
    within = np.median(np.diff(ranks) ** 2, axis=1) / _MEDIAN_SQUARED_STEP + _FLOOR
    size = math.sqrt(n)
    for _ in range(2):  # The first borders give better variances, and the usual size.
        price = math.log(size) + np.log1p(size * ranks.var(axis=1) / within).sum() / 2
        sums = np.zeros((len(ranks), n + 1))
        np.cumsum(ranks / np.sqrt(2 * within)[:, None], axis=1, out=sums[:, 1:])
        borders = np.zeros(n, np.int64)
        _mark_borders(sums, price, np.zeros(n + 1), np.zeros(n + 1, np.int64), borders)
        classes = np.cumsum(borders) - 1
        within, size = _variances_in(classes, ranks), n / borders.sum()
    return _length_in(classes, ranks) + n / size * (1 + math.log(size)), classes


@jit
def _mark_borders(
    sums: Floats, price: float, best: Floats, starts: Counts, borders: Counts
) -> None:
    """Optimal partitioning: the classes whose means explain the most squares, less their price.

    A start that trails by a whole price can never lead again (Killick and others 2012).
    """
    earliest, gains = 0, np.empty(len(best))
    for end in range(1, len(best)):
        hopeful = range(np.uint64(earliest), np.uint64(end))  # Unsigned, so that loops vectorise.
        for start in hopeful:
            gains[start] = best[start]
        for own in sums:
            for start in hopeful:
                gains[start] += (own[end] - own[start]) ** 2 / (end - np.int64(start))
        most = -np.inf
        for start in hopeful:
            if gains[start] >= most:
                most, starts[end] = gains[start], start
        best[end] = most - price
        while gains[earliest] < best[end]:
            earliest += 1
    end = len(borders)
    while end:
        end = starts[end]
        borders[end] = 1
