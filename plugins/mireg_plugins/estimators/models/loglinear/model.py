"""Chooses the model of a table: log p(i, j) = row(i) + column(j) + Σ θ f(i) g(j).

The f and g are the two sides' terms, and a model takes a leading block of their products. The
table's columns are always numbers. Its rows may be labels, which each get their own θ.
"""

import math

import numpy as np

from mireg import kernels
from mireg.kernels import lanes
from mireg.stats import Floats
from mireg_plugins.estimators._pairs import Counts
from mireg_plugins.estimators.models.loglinear import chance
from mireg_plugins.estimators.models.loglinear.algebra import WIDTH, blank, product, transposed
from mireg_plugins.estimators.models.loglinear.basis import MOST_TERMS
from mireg_plugins.estimators.models.loglinear.binning import Binning
from mireg_plugins.estimators.models.loglinear.dependence import (
    LEAST_VARIANCE,
    design_effects,
    effect_of,
    mean_effect,
    variances,
)
from mireg_plugins.estimators.models.loglinear.fitting import FittedTable, over_rows, refit

PENALTY = 3.0
"""A block's score must beat its noise by this many standard deviations, and more if it is large,
since there are more large blocks to choose from."""
HOPELESS = -20.0
"""A block with less merit has no weight to speak of."""
FAINT = 0.005
"""A link of fewer nats hardly moves the variances of the terms, and empties no cell."""
ROWS_PER_TERM = 5
FEWEST_ROUGH_TERMS = 8


@kernels.helper
def grow(
    table: Floats, rows: Binning, columns: Binning, n: float
) -> tuple[float, float, float, Floats, bool]:
    """The MI, the number of terms that it took, their design effect, and each cell's log ratio.

    Each term lets a fit gain 1 / 2n by chance, times its design effect, which is taken off. Blocks
    that just failed to enter count in, so the value moves little when one more row lets them in.
    Lastly it says whether the link needed most of the rows' terms, so ignoring their order.
    """
    _, height, width = table.shape
    depths = np.zeros(len(rows.terms) if len(rows.terms) else height, np.int64)
    fit = FittedTable(
        table[0], blank(height, width), blank(height, width), blank(height, width), depths
    )
    for i in range(height):
        for j in range(len(columns.shares)):
            fit.margins[i, j] = rows.shares[i] * columns.shares[j]
            fit.residual[i, j] = fit.table[i, j] - fit.margins[i, j]
    effects = design_effects(table, rows, columns, n)
    likelihood = remainder = 0.0
    # A strong link shows in every score until its simplest part is fitted, so that goes first.
    for reach in (1, 2, 4, MOST_TERMS, MOST_TERMS):
        scores = _squared_scores(fit, rows, columns, reach, likelihood > FAINT)
        most = min(len(columns.terms), reach)
        has_grown, remainder = _add_block(depths, rows, scores, effects, most, n)
        if has_grown:
            likelihood = refit(fit, rows, columns, likelihood, n)
        elif reach == MOST_TERMS:
            break
    used = 0
    for a in range(len(depths)):
        used += int(depths[a]) > 0
    is_rough = used >= max(2 * len(rows.terms) // 3, FEWEST_ROUGH_TERMS)
    if _widen(depths, rows, effects, len(columns.terms), n * likelihood, n):
        likelihood, remainder = refit(fit, rows, columns, likelihood, n), 0.0
    effect = mean_effect(effects, depths, not len(rows.terms))
    worth = n / effect
    terms = chance.overfit(rows, depths, worth)
    if likelihood > FAINT:
        terms -= chance.idle_terms(fit, rows, columns, worth)
    return likelihood + (remainder - terms * effect) / (2 * n), terms, effect, fit.ratios, is_rough


@kernels.helper
def _add_block(
    depths: Counts, rows: Binning, scores: Floats, effects: Floats, width: int, n: float
) -> tuple[bool, float]:
    """Add the leading block of terms whose score statistic most exceeds its penalty, if any does.

    Returns:
        Whether one did; and if not, the blocks' mean excess over their noise, weighted by merit.
    """
    is_label, height, most = not len(rows.terms), len(scores), max(n // ROWS_PER_TERM, 1.0)
    limits = np.empty(height, np.int64)
    # For the block that ends at each of the columns' terms: its score statistic, its new terms,
    # their design effects, and the squares of those.
    sums, sizes, means, squares = np.zeros(width), np.zeros(width), np.zeros(width), np.zeros(width)
    best_height, best_width, best_merit, total, gains = 0, 0, 0.0, 1.0, 0.0
    for a in range(height):
        limits[a] = _most_terms(rows, a, width, n)
        allowed = width if is_label else int(min(width, most // (a + 1)))
        # The columns' margin takes up one label's worth of each term.
        unit = 1 - rows.shares[a] if is_label else 1.0
        along = new = mean = square = 0.0
        for b in range(depths[a], allowed):
            if b < limits[a]:
                effect = effect_of(effects, a, b)
                along, new = along + n * scores[a, b], new + unit
                mean, square = mean + unit * effect, square + unit * effect * effect
            sums[b] += along
            sizes[b] += new
            means[b] += mean
            squares[b] += square
        for b in range(0 if is_label and a < height - 1 else allowed):
            expected, choices = max(means[b], sizes[b]), b + 1.0 if is_label else sizes[b]
            gain = sums[b] - expected
            if not sizes[b] or (
                not is_label and gain < 0.7 * expected + HOPELESS * expected / sizes[b]
            ):
                continue
            spread = math.sqrt(2 * max(squares[b], sizes[b]))
            merit = (gain - spread * (PENALTY + math.sqrt(choices) / 2)) * (sizes[b] / expected)
            if merit > best_merit:
                best_height, best_width, best_merit = a + 1, b + 1, merit
            elif HOPELESS < merit <= 0:
                weight = math.exp(merit / 2)
                total, gains = total + weight, gains + weight * gain
    for a in range(best_height):
        depths[a] = max(depths[a], min(limits[a], best_width))
    return best_height > 0, 0.0 if best_height else gains / total


@kernels.inline
def _most_terms(rows: Binning, a: int, width: int, n: float) -> int:
    """How many of the columns' terms one of the rows' terms may meet. A rare label bears few."""
    if len(rows.terms):
        return width
    return min(1 + int(n * rows.shares[a] + 0.5) // ROWS_PER_TERM, width)


@kernels.helper
def _widen(
    depths: Counts, rows: Binning, effects: Floats, width: int, spare: float, n: float
) -> bool:
    """Stretch the model by up to ``spare`` terms' worth of chance, and say whether it grew.

    Terms too faint to enter alone add up to much of an irregular link. Adding n · MI terms takes
    them in, and raises the estimate's noise by about an eighth.
    """
    # In a small class, what a second or third term gains by chance is known only roughly.
    most = n // ROWS_PER_TERM if len(rows.terms) else n // ROWS_PER_TERM**2
    wider = np.empty(len(depths), np.int64)
    for factor in (3.0, 2.5, 2.0, 1.5, 1.25):
        added = total = 0
        for a in range(len(depths) if spare else 0):
            depth = depths[int(a / factor) if len(rows.terms) else a]
            wider[a] = min(int(factor * depth + 0.5), _most_terms(rows, a, width, n))
            added, total = added + wider[a] - depths[a], total + wider[a]
        effect = mean_effect(effects, wider, not len(rows.terms)) if added else 1.0
        if 0 < added * effect <= spare and total * effect <= most:
            for a in range(len(depths)):
                depths[a] = wider[a]
            return True
    return False


@kernels.helper
def _squared_scores(
    fit: FittedTable, rows: Binning, columns: Binning, reach: int, is_fitted: bool
) -> Floats:
    """Each product of terms: its squared mean over the residual, over its variance in the model."""
    by_column = transposed(columns.terms[:reach])
    scores = product(over_rows(fit.residual, rows.terms[:reach], rows.shares), by_column)
    spreads = scores
    if is_fitted:  # Under independence, the terms are orthonormal.
        fitted = blank(len(fit.table), fit.table.shape[1])
        for at in range(0, fitted.size, WIDTH):
            lanes.store(fitted, at, lanes.load(fit.table, at) - lanes.load(fit.residual, at))
        spreads = variances(fitted, rows, reach, by_column)
    for at in range(0, scores.size, WIDTH):
        square = lanes.load(scores, at) * lanes.load(scores, at)
        if is_fitted:
            square = square / lanes.maximum(lanes.load(spreads, at), LEAST_VARIANCE)
        lanes.store(scores, at, square)
    return scores
