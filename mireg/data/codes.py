"""Notices numbers in a condition whose order misleads, such as subjects' IDs.

Neighbours would mix their strata, and take what sets each apart for a link between x and y.
Reading them as labels asks the same question, since a condition's order is no part of it.
"""

import math

import numpy as np

from mireg.data.column import Column, Variable
from mireg.kernels.arrays import Counts, Floats

_FEWEST_CODES = 5
_STANDARD_ERRORS = 4


def with_codes_as_labels(given: Variable, x: Variable, y: Variable) -> Variable:
    """The condition with such columns as labels, or itself if it has none. No row has a gap."""
    columns = tuple(c.as_labels() if _is_code(c, x, y) else c for c in given.columns)
    return given if columns == given.columns else Variable(columns)


def _is_code(column: Column, x: Variable, y: Variable) -> bool:
    """Whether it holds whole numbers that repeat, and x and y both jump from each to the next."""
    if column.is_label or not _FEWEST_CODES <= column.distinct <= 0.8 * column.n:
        return False
    return not (column.values % 1).any() and all(
        any(_level_or_spread_jumps(other, column.codes) for other in side.columns)
        for side in (x, y)
    )


def _level_or_spread_jumps(column: Column, strata: Counts) -> bool:
    ranks = column.codes - column.codes.mean()
    return _jumps(ranks, strata) or _jumps(np.abs(ranks), strata)


def _jumps(signal: Floats, strata: Counts) -> bool:
    """Whether the strata's means differ beyond noise, adjacent ones about as much as any."""
    sizes = np.bincount(strata)
    means = np.bincount(strata, signal) / sizes
    freedom = len(signal) - len(sizes)
    within = np.square(signal - means[strata]).sum() / freedom
    # Weighted so that noise alone gives each square the mean `within`.
    adjacent = np.mean(np.square(np.diff(means)) / (1 / sizes[1:] + 1 / sizes[:-1]))
    overall = np.mean(sizes * np.square(means - signal.mean()))
    by_noise = within * (1 + _STANDARD_ERRORS * 2 / math.sqrt(min(len(sizes), freedom)))
    return bool(adjacent > max(by_noise, overall / 2))
