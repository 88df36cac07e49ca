"""Finds, from the order of the rows, how far apart two can be and still resemble each other.

An estimate needs to keep apart the rows that are each other's neighbours. A test must also allow
for any autocorrelation, since far less of it spoils a p-value.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mireg.data import with_codes_as_labels
from mireg.data.column import Column, Variable, once_per_column
from mireg.kernels.arrays import Counts, Floats, Rows
from mireg.kernels.compiling.decorators import jit
from mireg.kernels.sorting import sort_rows
from mireg.rows.autocorrelation import autocorrelations, bartlett_inflation, last_lag
from mireg.rows.order import CERTAIN, DOUBTFUL, evidence_of_serial_order, is_serial, ramp
from mireg.rows.runs import are_only_classes, autocorrelation_within
from mireg.rows.structure import SMALLEST_SUBSAMPLE, RowStructure
from mireg.stats.regression.ridge import less_means

# The bias that dependence would cause, in units of an estimate's noise, 1 / √N, counts for nothing
# up to the first and fully from the second. Keeping rows apart adds about one such unit itself.
HARMLESS, HARMFUL = 0.6, 1.2

_NEGLIGIBLE_INFLATION = 1.1
_MOST_COLUMNS = 8
# Each value is paired with the next few larger ones. Long series need fewer for the same precision.
_FEWEST_PARTNERS, _MOST_PARTNERS, _PAIRS = 4, 32, 400_000
_SUBSAMPLE_BIAS = 10  # Subsamples of m rows cost about this over m², in nats.
_FAR_SHARE = 12  # Rows over a twelfth of the table apart show what a season or a trend explains.
# With fewer rows, no rotation could give a p-value of 0.05.
_FEWEST_ROWS_TO_ROTATE = 20
# Autocorrelation goes on well beyond the last lag at which it stands out from its own noise.
_REACH = 6


def for_an_estimate(
    structure: RowStructure, sides: Sequence[Variable], given: Variable | None = None
) -> RowStructure:
    """The account with the serial dependence that would bias a measure of ``sides``.

    It does so only if every side has some beyond what ``given`` explains. The rows are complete.
    """
    if structure.n_first is not None:
        return for_two_samples(structure, sides[0])
    if not all(any(map(is_serial, side.columns)) for side in sides):
        return structure
    # Subjects' IDs explain why a subject's rows are alike, though not as a smooth function.
    given = given and with_codes_as_labels(given, *sides)
    found = []
    for side in sides:
        columns = _serial_columns(side)
        if given is not None:
            columns = _beyond(given, columns)
        if not columns:
            return structure
        found.append(columns)
    serial_columns = [[column for _, column in columns] for columns in found]
    leading = [columns[0] for columns in serial_columns]
    sure = ramp(min(columns[0][0] for columns in found), DOUBTFUL, CERTAIN)
    n = sides[0].n

    # How many more pairs of rows are neighbours at each lag than the sides alone account for.
    excess = np.prod([np.maximum(_likeness(each, n) - 1, 0) for each in serial_columns], axis=0)
    excess -= 1.25 * excess[n // _FAR_SHARE :].max() + 0.1
    excess = np.maximum(excess[: max(n // SMALLEST_SUBSAMPLE, 1)], 0)
    if given is not None:
        excess *= _likeness([column for _, column in _serial_columns(given)], n)[: len(excess)]
    # About the bias in nats that each window leaves, against what its smaller subsamples cost.
    left = (excess.sum() - np.cumsum(excess)) / n
    enough = int(np.argmax(left <= _SUBSAMPLE_BIAS * (np.arange(len(left)) / n) ** 2 + 1e-9))
    harm, inflation = ramp(left[0] * math.sqrt(n), HARMLESS, HARMFUL), _inflation(leading, enough)
    if not harm and inflation**sure < _NEGLIGIBLE_INFLATION:
        return structure
    sure *= 1 - are_only_classes(leading if len(sides) > 1 else serial_columns[0][:2])
    if not sure:
        return replace(structure, has_classes=True, order_was_read=True)
    # An estimate moves with the logarithm of the window, so that is what grows evenly.
    window = round((enough + 1) ** min(sure, harm)) - 1
    inflation = max(inflation**sure, window + 1)
    return replace(structure, window=window, inflation=inflation, order_was_read=True)


def for_two_samples(structure: RowStructure, both: Variable) -> RowStructure:
    """`for_an_estimate` of two pooled samples, of which either may be a series."""
    own = [
        for_an_estimate(RowStructure(len(rows)), [both.take(rows)])
        for rows in structure.rows_of_each
    ]
    # The smaller sample must still have rows in every subsample.
    window = min(
        max(each.window for each in own), min(each.n for each in own) // SMALLEST_SUBSAMPLE
    )
    inflation = both.n / sum(each.n / each.inflation for each in own)
    return replace(structure, window=window, inflation=inflation, order_was_read=inflation > 1)


def for_a_test(
    structure: RowStructure, first: Floats, second: Floats, told: int | None = None
) -> RowStructure:
    """The account with the autocorrelation that two sets of features share, beyond their link.

    Shuffling is exact as soon as one side's rows are exchangeable given the other. So a table that
    is only sorted by x has no autocorrelation, while a series against a before-and-after flag has.
    The features are orthonormal. A window that is ``told`` is taken as it is.
    """
    n = first.shape[1]
    if not (len(first) and len(second) and (told or n >= _FEWEST_ROWS_TO_ROTATE)):
        return structure
    owns, windows, inflations = [], [], []
    for features in (first, second):
        owns.append(autocorrelations(features))
        if not (told or last_lag(owns[-1], n)):
            return structure
    for own, kept, freed in zip(owns, (first, second), (second, first), strict=True):
        rest = autocorrelations(freed - (freed @ kept.T / n) @ kept)
        windows.append(min(told or _REACH * min(last_lag(rest, n), last_lag(own, n)), own.shape[1]))
        inflations.append(bartlett_inflation(own, rest, windows[-1]))
    if not (window := min(windows)):
        return structure
    inflation = bartlett_inflation(owns[0], owns[1], window)
    return replace(
        structure, window=window, inflation=inflation, residual_inflation=min(inflations)
    )


def _serial_columns(side: Variable) -> list[tuple[float, Column]]:
    """The columns with dependence, each after its evidence, the strongest first."""
    found = [(evidence_of_serial_order(c), c) for c in side.columns if is_serial(c)]
    return sorted(found, key=lambda each: -each[0])[:_MOST_COLUMNS]


def _beyond(given: Variable, columns: list[tuple[float, Column]]) -> list[tuple[float, Column]]:
    """What a linear fit to ``given`` leaves of the columns, where that is still autocorrelated."""
    numeric = [column for column in given.columns if not column.is_label]
    labels = [column for column in given.columns if column.is_label]
    cells = Variable(labels).as_one_label.codes if labels else np.zeros(given.n, np.int64)
    scores = np.array([column.normal_scores() for column in (*numeric, *(c for _, c in columns))])
    known, left = np.split(less_means(scores, cells), [len(numeric)])
    left -= np.linalg.lstsq(known.T, left.T)[0].T @ known
    found = []
    for (evidence, column), rest in zip(columns, left, strict=True):
        z = max(abs(autocorrelation_within(rest, cells, lag)) for lag in (1, 2))
        if z > DOUBTFUL:
            found.append((min(z, evidence), Column(column.name, rest)))
    return sorted(found, key=lambda each: -each[0])


def _likeness(columns: Sequence[Column], n: int) -> Floats:
    """For each lag up to N / 2, how many times more often than by chance rows are neighbours."""
    return math.prod(map(_likeness_in, columns), start=np.ones(n // 2))


@once_per_column
def _likeness_in(column: Column) -> Floats:
    n, order = column.n, column.order
    if column.has_ties:  # Equal values are sorted by row, which would look like a series.
        shuffled = np.random.default_rng(0).permutation(n).astype(np.uint32)
        order = shuffled[sort_rows(column.codes[shuffled]).order]
    partners = min(_MOST_PARTNERS, 1 + n // 16, max(_PAIRS // n, _FEWEST_PARTNERS))
    counts = np.zeros(n, np.int64)
    _count_lags(order, partners, counts)
    return np.asarray(counts[: n // 2] / (n - np.arange(n // 2)) * (n * (n - 1) / 2 / counts.sum()))


def _inflation(columns: Sequence[Column], shortest: int) -> float:
    """Bartlett's sum of the product of the autocorrelations, until that first dies away.

    What comes back later, as a season does, is part of the link.
    """
    products = np.prod([_autocorrelation_of(column)[0] for column in columns], axis=0)
    reach = shortest + int(np.argmax(np.append(np.abs(products[shortest:]), 0) < 0.02))
    return max(1 + 2 * float(products[:reach].sum()), 1)


@once_per_column
def _autocorrelation_of(column: Column) -> Floats:
    return autocorrelations((column.midranks() - column.n / 2)[None, column.codes])


@jit
def _count_lags(order: Rows, partners: int, counts: Counts) -> None:
    """Count how many rows apart each value is from the next few larger ones."""
    for i in range(len(order)):
        for j in range(i + 1, min(i + 1 + partners, len(order))):
            counts[abs(np.int64(order[i]) - np.int64(order[j]))] += 1
