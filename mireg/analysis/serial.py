"""Looks at the order of the rows: is it arbitrary, sorted, or that of a series with memory?"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from mireg.data import Column, Variable

Floats = NDArray[np.float64]

MAX_LAG = 64
MAX_LABELS = 6
# In standard errors. Memory nearly always shows at lag 1; the later lags are many.
FIRST_LAG_THRESHOLD = 2.6
LATER_LAG_THRESHOLD = 3.9


def is_sorted(column: Column) -> bool:
    """Whether the rows are sorted or grouped by this column, give or take a few."""
    codes = column.codes.astype(np.int64)
    steps = np.diff(codes)
    if column.distinct < 2:
        return False
    if column.is_label:
        return column.has_ties and bool(np.count_nonzero(steps) == column.distinct - 1)
    against, along = sorted(map(np.count_nonzero, (steps < 0, steps > 0)))
    if not against:
        return True
    # A clock or calendar reading also rises at nearly every step, but gets nowhere.
    return bool(
        50 * against <= along and abs(np.corrcoef(codes, np.arange(len(codes)))[0, 1]) > 0.9
    )


def is_clock(column: Column) -> bool:
    """Whether the column runs through one cycle again and again, as a month or an hour does."""
    changes = column.codes[np.flatnonzero(np.diff(column.codes))].astype(np.int64)
    if column.distinct < 3 or len(changes) <= column.distinct:
        return False
    moves = np.unique(changes[:-1] * column.distinct + changes[1:], return_counts=True)[1]
    return bool(np.sort(moves)[-column.distinct :].sum() >= 0.95 * moves.sum())


def signals(variable: Variable) -> Floats:
    """Numeric series, one in each row of the result, that would show the variable's memory."""
    return np.array([signal for column in variable.columns for signal in _signals(column)], float)


def _signals(column: Column) -> Iterable[NDArray[np.generic]]:
    if column.is_label:
        commonest = np.argsort(-np.bincount(column.codes), kind="stable")[:MAX_LABELS]
        # The codes themselves show runs of the rarer labels.
        return [column.codes, *(column.codes == label for label in commonest)]
    level = ndtri(column.midranks() / column.n)[column.codes]
    return [level, np.abs(level)]  # The second shows calm and wild spells.


def has_memory(series: Floats) -> bool:
    """Whether in any signal nearby rows are more alike, or less, than chance allows."""
    n = series.shape[1]
    lags = max(1, min(MAX_LAG, n // 4))
    centred = series - series.mean(axis=1, keepdims=True)
    size = 1 << (n + lags).bit_length()
    covariance = np.fft.irfft(np.abs(np.fft.rfft(centred, size)) ** 2, size)[:, : lags + 1]
    correlation = covariance[:, 1:] / np.maximum(covariance[:, :1], 1e-12)
    errors = np.abs(correlation).max(axis=0) * np.sqrt(n)
    return bool(errors[0] > FIRST_LAG_THRESHOLD or errors.max() > LATER_LAG_THRESHOLD)
