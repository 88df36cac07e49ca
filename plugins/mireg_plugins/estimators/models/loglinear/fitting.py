"""Maximum likelihood for a given set of terms."""

import math
from typing import NamedTuple

import numpy as np

from mireg import kernels
from mireg.kernels import lanes
from mireg.stats import Floats
from mireg_plugins.estimators._pairs import Counts
from mireg_plugins.estimators.models.loglinear.algebra import (
    WIDTH,
    blank,
    dot,
    exp,
    product,
    transposed,
)
from mireg_plugins.estimators.models.loglinear.binning import Binning

MOST_STEPS = 20
"""A fit that needs more is emptying cells, which it could go on doing for ever."""
STEEPEST = 1e8
"""A step that multiplies a row by more than this is beyond the range of `exp`."""
SMALLEST_GAIN, SMALLEST_SLOPE = 0.02, 0.2
"""In log likelihood, where the noise of a single term is 0.7."""

Trial = tuple[Floats, Floats, Floats]
"""A model's cells before its rows are matched, by what factor each row is off, and its log."""


class FittedTable(NamedTuple):
    """A table and its fitted model, cell by cell, which `refit` improves in place.

    Attributes:
        table: Each cell's share of the rows.
        margins: Its share under independence.
        ratios: The model's log ratio over that.
        residual: The table less the model.
        depths: For each of the rows' terms, how many of the columns' terms it meets in the model.
    """

    table: Floats
    margins: Floats
    ratios: Floats
    residual: Floats
    depths: Counts


@kernels.helper
def refit(fit: FittedTable, rows: Binning, columns: Binning, value: float, n: float) -> float:
    """Raise the mean log likelihood ratio over independence from ``value`` to its greatest.

    The rows' margin is matched exactly at every step, and conjugate gradients climb the concave
    likelihood of the columns given the rows. In a strong link the terms all but repeat that margin,
    so climbing on both would take twice the steps. The terms are orthonormal, so a weak link takes
    only a few.
    """
    table, _, _, residual, depths = fit
    used = deepest = 0
    for depth in depths:
        used, deepest = used + (depth > 0), max(deepest, depth)
    row_terms, column_terms = rows.terms[:used], columns.terms[:deepest]
    by_row, by_column = transposed(row_terms)[: len(table)], transposed(column_terms)
    direction = blank(len(table), table.shape[1])
    trial = np.empty(table.shape), np.empty(len(table)), np.empty(len(table))
    scores, excess, bent = blank(used, deepest), blank(1, table.shape[1]), math.inf
    for _ in range(MOST_STEPS):
        earlier_scores, earlier_excess = scores, excess
        scores = product(over_rows(residual, row_terms, rows.shares), by_column)
        for a in range(used):
            for b in range(depths[a], deepest):
                scores[a, b] = 0
        excess, of_columns = _column_excess(residual, columns.shares)
        length = dot(scores, scores) + dot(excess, excess)
        shared = dot(scores, earlier_scores) + dot(excess, earlier_excess)
        carried = max((length - shared) / bent, 0.0)  # Hestenes and Stiefel
        ascent = over_rows(product(scores, column_terms), by_row, rows.shares)
        slope, bend = _turn(direction, carried, ascent, of_columns, fit, rows.shares)
        if not slope * slope > 1e-12 * bend:
            break

        step, gain = 2 * slope / bend, -math.inf
        # Newton's step overshoots where the exponential is steep.
        while gain < step * slope / 3 and step * slope > 1e-13:
            step /= 2
            gain = _try(fit, rows.shares, direction, step, trial) - value
        if not gain > 0:
            break
        bent = slope - _take(fit, direction, step, trial)
        value += gain
        if n * gain < SMALLEST_GAIN and n * length < SMALLEST_SLOPE:
            break
    return value


@kernels.helper
def _column_excess(residual: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """What the model lacks of each column's share: over the share's root, and over the share."""
    width = residual.shape[1]
    excess, relative = blank(1, width), blank(1, width)
    for at in range(0, width, WIDTH):
        total = lanes.splat(0.0)
        for cell in range(at, residual.size, width):
            total += lanes.load(residual, cell)
        lanes.store(excess, at, total)
    for j in range(len(shares)):
        relative[0, j] = excess[0, j] / shares[j]
        excess[0, j] /= math.sqrt(shares[j])
    return excess, relative


@kernels.inline
def _turn(
    direction: Floats,
    carried: float,
    ascent: Floats,
    of_columns: Floats,
    fit: FittedTable,
    shares: Floats,
) -> tuple[float, float]:
    """Make the next direction, and give the likelihood's slope and curvature along it."""
    width, slopes, bends, shifts = direction.shape[1], lanes.splat(0.0), lanes.splat(0.0), 0.0
    for i in range(len(direction)):
        shift = lanes.splat(0.0)
        for j in range(0, width, WIDTH):
            at = i * width + j
            move = lanes.load(ascent, at) + lanes.load(of_columns, j)
            move += carried * lanes.load(direction, at)
            lanes.store(direction, at, move)
            moved = (lanes.load(fit.table, at) - lanes.load(fit.residual, at)) * move
            slopes += lanes.load(fit.residual, at) * move
            shift, bends = shift + moved, bends + moved * move
        mean = lanes.total(shift) / shares[i]  # Matching the row's margin takes this back.
        shifts += mean * mean * shares[i]
        for at in range(i * width, (i + 1) * width, WIDTH):
            lanes.store(direction, at, lanes.load(direction, at) - mean)
    return lanes.total(slopes), lanes.total(bends) - shifts


@kernels.inline
def _try(fit: FittedTable, shares: Floats, direction: Floats, step: float, trial: Trial) -> float:
    """The likelihood after a step, whose model is written to ``trial``."""
    (cells, growths, logs), reached, lost = trial, lanes.splat(0.0), 0.0
    for i in range(len(cells)):
        total = lanes.splat(0.0)
        for at in range(i * cells.shape[1], (i + 1) * cells.shape[1], WIDTH):
            ratio = lanes.load(fit.ratios, at) + step * lanes.load(direction, at)
            fitted = lanes.load(fit.margins, at) * exp(ratio)
            lanes.store(cells, at, fitted)
            total, reached = total + fitted, reached + lanes.load(fit.table, at) * ratio
        growths[i] = lanes.total(total) / shares[i]
    for i in range(len(cells)):
        logs[i] = math.log(growths[i]) if growths[i] < STEEPEST else math.inf
        lost += shares[i] * logs[i]
    return lanes.total(reached) - lost


@kernels.inline
def _take(fit: FittedTable, direction: Floats, step: float, trial: Trial) -> float:
    """Take the step that was tried last, and give the slope that is left along it."""
    (cells, growths, logs), slopes = trial, lanes.splat(0.0)
    for i in range(len(cells)):
        shrinkage, log = 1 / growths[i], logs[i]
        for at in range(i * cells.shape[1], (i + 1) * cells.shape[1], WIDTH):
            move = lanes.load(direction, at)
            rest = lanes.load(fit.table, at) - lanes.load(cells, at) * shrinkage
            lanes.store(fit.residual, at, rest)
            lanes.store(fit.ratios, at, lanes.load(fit.ratios, at) + step * move - log)
            slopes += rest * move
    return lanes.total(slopes)


@kernels.helper
def over_rows(table: Floats, terms: Floats, shares: Floats) -> Floats:
    """``terms @ table``, where no terms stand for labels: a scaled flag for each row."""
    if len(terms):
        return product(terms, table)
    scaled, width = np.empty(table.shape), table.shape[1]
    for i in range(len(table)):
        scale = 1 / math.sqrt(shares[i])
        for at in range(i * width, (i + 1) * width, WIDTH):
            lanes.store(scaled, at, lanes.load(table, at) * scale)
    return scaled
