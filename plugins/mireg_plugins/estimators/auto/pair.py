"""The default for one column against one other, alone or among the pairs of a table.

Kernels read every pair by counting or by a smooth model, and check that model. Neighbours are
searched only where the check leaves room for them to win. Only ranks decide, so units cannot.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mireg import (
    DegenerateDataError,
    Result,
    UnsuitableDataError,
    Variable,
    kernels,
    measures,
    stats,
)
from mireg.rows import RowStructure
from mireg.stats import Floats
from mireg_plugins.estimators.auto import questions
from mireg_plugins.estimators.counting.debiased_counts.estimate import count_pairs
from mireg_plugins.estimators.counting.empirical import pointwise_information
from mireg_plugins.estimators.models.loglinear import estimate as loglinear
from mireg_plugins.estimators.models.loglinear.kernel import NEITHER, Fit, X

REASONS = {
    "empirical": "The values recur often enough to be counted, so only sampling error remains.",
    "debiased_counts": "Counted, with a bias correction. A link among rare values may be missed.",
    "loglinear": "Estimated by a smooth model of the ranks, corrected for overfitting.",
    "ksg1": "Estimated from nearest neighbours, as the link is too fine for a smooth model.",
    "ross": "Estimated from neighbours in each class, which found more than a smooth model.",
    "by_class": "Estimated from neighbours in each class, which found more than a smooth model.",
    "mixture": "The link is nearly exact, so the value depends on how precise the columns are.",
}
_METHODS, _REASONS = np.array(list(REASONS), object), np.array(list(REASONS.values()), object)
_EMPIRICAL, _DEBIASED, _LOGLINEAR = range(3)

UNTIED = 0.8
"""A column with this many values for each row has too few ties to be counted."""
WORTH_THINNING = 0.03
"""In nats. On dependent rows a rival is a mean over small subsamples, which shows no less."""
ALONE = 0.35
"""Unless this share of the rows have no equal, a row's neighbours are just its cell."""


class _Readings(NamedTuple):
    """What the kernels found for each pair: the better reading, and whether it may be beaten."""

    values: Floats
    noises: Floats
    worth: Floats
    methods: NDArray[np.int64]
    are_open: NDArray[np.bool_]
    fits: Floats


def mutual_info(
    x: Variable, y: Variable, *, k: int | None, thorough: bool, structure: RowStructure, rng: int
) -> Result:
    [first], [second], local = x.columns, y.columns, np.empty(x.n)
    pairs = measures.Pairs.of(first, second, structure)
    readings = _read(pairs, local)
    method = readings.methods[0]
    if method == _EMPIRICAL:
        local = pointwise_information(first.codes, second.codes, structure.weights)
    found = _as_result(readings, 0, None if method == _DEBIASED else local)
    return _best_of_rivals(pairs, readings, 0, found, k, rng) if readings.are_open[0] else found


def pairwise(
    pairs: measures.Pairs, *, k: int | None, thorough: bool, rng: int
) -> measures.PairValues:
    readings = _read(pairs, loglinear.NO_TERMS)
    values, methods, reasons = (
        readings.values,
        _METHODS[readings.methods],
        _REASONS[readings.methods],
    )

    def settle(at: int) -> None:
        with suppress(DegenerateDataError):  # Its value stays NaN, and a single call tells why.
            best = _best_of_rivals(pairs, readings, at, _as_result(readings, at, None), k, rng)
            values[at], methods[at], reasons[at] = best.value, best.method, best.reason

    list(kernels.thread_map(settle, np.flatnonzero(readings.are_open).tolist()))
    return measures.PairValues(values, methods, reasons, readings.worth)


def _read(pairs: measures.Pairs, local: Floats) -> _Readings:
    arguments = pairs.for_kernels()
    columns, (xs, ys, lines), (weights, _) = kernels.SortedColumns(*arguments[0]), *arguments[1:]
    heights, widths, rows = columns.distinct[xs], columns.distinct[ys], columns.sizes[xs]
    # Counting's bias, freedom / 2n, is then well under the sampling noise of 1 / √n.
    are_filled = (heights - 1) * (widths - 1) <= np.sqrt(
        weights.sum() if len(weights) else rows
    ) / 2
    are_counted = are_filled | (columns.are_labels[xs] & columns.are_labels[ys])
    modelled = (~are_counted & (rows >= loglinear.FEWEST_ROWS)).nonzero()[0]
    fits = loglinear.fit_pairs(arguments, modelled, local)
    values, noises, missed, worth, codes = fits.T
    are_open = ~(missed < loglinear.LITTLE_MISSED) | (codes > NEITHER)
    if not are_open.any():
        return _Readings(values, noises, worth, np.full(len(xs), _LOGLINEAR), are_open, fits)

    are_tied = np.maximum(heights, widths) <= UNTIED * rows
    debiased = ~are_filled | (lines >= 0) | pairs.structure.has_copies
    counted = (are_counted | (are_open & are_tied)).nonzero()[0]
    counts, counts_worth, alone = count_pairs(arguments, counted, debiased).T
    are_open &= ~(are_counted | (alone < ALONE))
    if len(with_codes := (are_open & (codes > NEITHER)).nonzero()[0]):
        loglinear.refit_codes(arguments, with_codes, fits, local)
    least = np.fmax(loglinear.LITTLE_MISSED, (lines >= 0) * WORTH_THINNING * np.sqrt(worth))
    are_open &= ~(missed < least)

    of_counts = np.maximum(counts - stats.MARGIN / np.sqrt(counts_worth), 0)
    wins = (of_counts > np.maximum(values - stats.MARGIN * noises, 0)) | (
        np.isnan(values) & ~np.isnan(counts)
    )
    by_counts = counts, counts_worth**-0.5, counts_worth
    values, noises, worth = np.where(wins, by_counts, (values, noises, worth))
    return _Readings(values, noises, worth, np.where(wins, debiased, _LOGLINEAR), are_open, fits)


def _as_result(readings: _Readings, at: int, local: Floats | None) -> Result:
    value, method, is_open = float(readings.values[at]), readings.methods[at], readings.are_open[at]
    noise = float(readings.noises[at])
    return Result(value, local, _METHODS[method], {}, _REASONS[method], noise, not is_open)


def _best_of_rivals(
    pairs: measures.Pairs, readings: _Readings, at: int, found: Result, k: int | None, seed: int
) -> Result:
    sample, fit = pairs.sample(at), Fit(*readings.fits[at].tolist())
    evidence = questions.Evidence(sample, False, seed)
    candidates = [] if np.isnan(found.value) else [found]

    def run(method: str) -> None:
        options = measures.Options(method, {"k": k} if k and method != "mixture" else {}, seed=seed)
        try:
            evidence.found[method] = result = measures.solve(measures.MUTUAL_INFO, sample, options)
        except (DegenerateDataError, UnsuitableDataError):
            if candidates:
                return
            raise
        noise = stats.noise_of(result, sample.n)
        if not sample.structure.is_plain:
            # The stronger the link, the more of a rival's error is sampling error that both share.
            noise = float(np.exp(-max(result.value, 0)) / np.sqrt(4 * np.fmin(fit.worth, sample.n)))
            noise += sample.structure.thinning_bias / stats.MARGIN
        params = {name: value for name, value in (result.params or {}).items() if value is not None}
        candidates.append(replace(result, params=params, reason=REASONS[method], noise=noise))

    x, y = sample.columns
    classes, other = (x, y) if x.is_label or fit.codes == X else (y, x)
    if classes.is_label:
        run("ross" if classes.profile.singletons < 2 else "by_class")
    elif fit.codes > NEITHER and classes.distinct < other.distinct:
        run("by_class")
    else:
        run("ksg1")
        are_measured = min(x.distinct, y.distinct) > UNTIED * x.n
        if are_measured and questions.is_nearly_deterministic(evidence):
            run("mixture")
    return stats.choose(candidates, sample.n)
