"""What a fit gains by chance, counted in terms: each is worth 1 / 2n nats."""

import math

from mireg import kernels
from mireg.kernels import lanes
from mireg_plugins.estimators._pairs import Counts
from mireg_plugins.estimators.models.loglinear.algebra import (
    WIDTH,
    blank,
    exp,
    product,
    squared,
    transposed,
)
from mireg_plugins.estimators.models.loglinear.binning import Binning
from mireg_plugins.estimators.models.loglinear.fitting import FittedTable


@kernels.helper
def overfit(rows: Binning, depths: Counts, n: float) -> float:
    """What a fit gains on independent columns, in terms: one for each, and more if rows are few.

    The excess is Williams's correction, continued so as to be exact for many small classes
    of normal numbers.
    """
    is_label, total, deepest = not len(rows.terms), 0.0, 0
    for a in range(len(depths)):
        rows_each = n * rows.shares[a] if is_label else n / (a + 3)
        crowding = min((depths[a] + 2) / (3 * rows_each), 0.75)
        total -= depths[a] * math.log1p(-crowding) / crowding
        deepest = max(deepest, depths[a])
    return total - is_label * deepest


@kernels.helper
def idle_terms(fit: FittedTable, rows: Binning, columns: Binning, n: float) -> float:
    """How many terms' worth of the model lies in cells that the link empties, and fits no noise."""
    used = 0
    while used < len(fit.depths) and fit.depths[used]:
        used += 1
    if not used:
        return 0.0
    squares = blank(used, len(columns.shares))
    for a in range(used):
        scale = 1.0 if len(rows.terms) else 1 / rows.shares[a]
        for b in range(fit.depths[a]):
            for j in range(len(columns.shares)):
                squares[a, j] += scale * columns.terms[b, j] ** 2
    if len(rows.terms):
        squares = product(transposed(squared(rows.terms[:used]))[: len(fit.table)], squares)
    idle = lanes.splat(0.0)
    for at in range(0, fit.table.size, WIDTH):
        density = lanes.load(squares, at)
        rows_per_term = n / (density + 1e-9)
        is_empty = exp(-2.0 * rows_per_term * exp(lanes.load(fit.ratios, at)))
        was_filled = 1.0 - exp(rows_per_term * (-1 / 3))
        idle += density * lanes.load(fit.margins, at) * is_empty * was_filled
    return lanes.total(idle)
