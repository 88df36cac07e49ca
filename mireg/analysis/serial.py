"""Looks at the order of the rows: is it arbitrary, sorted, or that of a series with memory?"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mireg.data import Column, Variable

Floats = NDArray[np.float64]

MAX_LAG = 64
MAX_LABELS = 6
# In standard errors. Memory nearly always shows at lag 1; the later lags are many.
FIRST_LAG_THRESHOLD = 2.6
LATER_LAG_THRESHOLD = 3.9
# Below this product of two autocorrelations, rows count as independent.
FORGOTTEN = 0.04
MIN_THINNED_ROWS = 10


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


def signals(variable: Variable) -> Floats:
    """Numeric series, one in each row of the result, that would show the variable's memory."""
    return np.array([signal for column in variable.columns for signal in _signals(column)], float)


def _signals(column: Column) -> Iterable[NDArray[np.generic]]:
    counts = np.bincount(column.codes)
    if column.is_label:
        commonest = np.argsort(-counts, kind="stable")[:MAX_LABELS]
        # The codes themselves show runs of the rarer labels.
        return [column.codes, *(column.codes == label for label in commonest)]
    level = (np.cumsum(counts) - counts / 2)[column.codes] / len(column.codes) - 0.5
    return [level, np.abs(level)]  # The second shows calm and wild spells.


def has_memory(variable: Variable) -> bool:
    """Whether rows near each other are more alike, or less, than chance allows."""
    return _is_significant(_memory(signals(variable), MAX_LAG), variable.n)


def thinning_step(x: Floats, y: Floats) -> int:
    """How far apart rows must be for two sets of signals to share no memory."""
    n = x.shape[1]
    longest = n // MIN_THINNED_ROWS
    memories = [_memory(each, longest) for each in (x, y)]
    if longest < 2 or not all(_is_significant(memory, n) for memory in memories):
        return 1
    shared = np.prod([_corrected(memory, n) for memory in memories], axis=0)
    # A cycle passes through zero and comes back, so the next multiples must be low too.
    steps = range(1, longest)
    return next((s for s in steps if shared[s - 1 :: s][:3].max() < FORGOTTEN), longest)


def _corrected(memory: Floats, n: int) -> Floats:
    """Noise inflates small autocorrelations; taking out a short series' mean deflates them all."""
    lost = min(2 * (1 + memory[0]) / (1 - memory[0]) / n, 0.5)
    corrected: Floats = np.maximum(lost + (1 - lost) * memory - 1 / np.sqrt(n), 0)
    return corrected


def _memory(series: Floats, max_lag: int) -> Floats:
    """The strongest autocorrelation among the series, at lags 1, 2, ..."""
    n = series.shape[1]
    lags = max(1, min(max_lag, n // 4))
    centred = series - series.mean(axis=1, keepdims=True)
    size = 1 << (n + lags).bit_length()
    covariance = np.fft.irfft(np.abs(np.fft.rfft(centred, size)) ** 2, size)[:, : lags + 1]
    variance = np.maximum(covariance[:, :1], 1e-12)
    strongest: Floats = np.abs(covariance[:, 1:] / variance).max(axis=0)
    return strongest


def _is_significant(memory: Floats, n: int) -> bool:
    errors = memory[:MAX_LAG] * np.sqrt(n)
    return bool(errors[0] > FIRST_LAG_THRESHOLD or errors.max() > LATER_LAG_THRESHOLD)
