"""From pairs of sorted columns to each one's estimate, its noise and the check of its model."""

import math
from typing import Any, NamedTuple

import numpy as np

from mireg import kernels
from mireg.stats import MARGIN, Floats
from mireg_plugins.estimators._pairs import FOLDS, Column, Counts, Rows
from mireg_plugins.estimators.models.loglinear import binning, model, shortfall, tables
from mireg_plugins.estimators.models.loglinear.binning import AS_LABELS, Binning

FEWEST_BINS, MOST_BINS = 7, 95
SMALL_TABLE = 2**13
"""Against many labels, numbers get fewer bins, to keep the table this small or linear in n."""
ROWS_PER_FINE_CELL = 2
"""About as fine as the boxes of a neighbour estimator."""
MOST_MISSED = 1.2
"""What the model may miss counts as noise, up to just over a neighbour estimator's 1 / √n."""
RATIONED_ROWS = 400
"""With many more, a curved link gets about as many terms as it needs."""
CLEAR_MISFIT = 3.0
"""Standard deviations. Neighbours would need about as much to show a link."""
SURELY_CODES = 2 * MARGIN * 2 * MOST_MISSED
"""Clumping of this many times √n is worth twice what a model of labels could lose by its noise."""
RECURRING_CODES = 0.2
NEITHER, X, Y = 0, 1, 2
"""Which side of a pair is read as labels."""


class Fit(NamedTuple):
    """A pair's estimate and its check.

    Attributes:
        value: The estimate, in nats.
        noise: Its own standard error, with what it may miss.
        missed: What it may miss, in units of the noise of a neighbour estimator.
        worth: How many independent rows the rows are worth to its terms.
        codes: The side whose numbers had better be read as labels, as postcodes had.
    """

    value: float
    noise: float
    missed: float
    worth: float
    codes: float


@kernels.jit
def fit_pairs(
    start: int,
    stop: int,
    chosen: Counts,
    columns: Any,
    pairs: tuple[Counts, Counts, Counts],
    rows: Any,
    labelled: Counts,
    fits: Floats,
    local: Floats,
) -> None:
    """Write the `Fit` of some chosen pairs, of which none is two labels. See `Pairs.for_kernels`.

    ``labelled`` says which side of each is read as labels. A side that surely holds codes is
    not fitted as numbers. ``local`` receives each row's term in the last pair, unless it is empty.
    """
    (xs, ys, lines), (weights, folds), are_labels = pairs, rows, columns[4]
    # A column keeps its latest cut while pairs still need it, so that they share the work.
    uncut, last_use = binning.uncut(), np.empty(len(are_labels), np.int64)
    cuts, no_folds = [uncut for _ in range(len(are_labels))], np.empty(0, np.uint8)
    untied, by_fold = uncut, np.zeros(FOLDS)
    for at in chosen[start:stop]:
        last_use[xs[at]] = last_use[ys[at]] = at
    for at in chosen[start:stop]:
        x, y = xs[at], ys[at]
        down, across = kernels.sorted_column(columns, x), kernels.sorted_column(columns, y)
        is_flipped = labelled[at] == Y or (labelled[at] == NEITHER and _goes_down(across, down))
        if is_flipped:
            x, y, down, across = y, x, across, down
        own_rows = weights, folds[lines[at]] if lines[at] >= 0 else no_folds
        n = _total(down, weights)
        asked = _resolutions(down, across, n, labelled[at] != NEITHER)
        for column, own, wanted in ((y, across, asked[1]), (x, down, asked[0])):
            # Columns without ties are all cut alike.
            is_untied = len(own[1]) > len(own[0]) and not len(weights)
            is_alike = is_untied and len(untied.strip_of) == len(own[0])
            cuts[column] = binning.cut(own, weights, wanted, untied if is_alike else cuts[column])
            untied = cuts[column] if is_untied else untied
        side, other = cuts[x], cuts[y]
        codes, clumped = _codes(down, side, across, other, own_rows, by_fold)
        codes = codes if labelled[at] == NEITHER else NEITHER
        if codes == NEITHER or lines[at] >= 0 or clumped < SURELY_CODES * math.sqrt(n):
            fit, table, ratios, is_rough = _fit(down, side, across, other, own_rows, n, clumped)
            fits[at, 0], fits[at, 1], fits[at, 2], fits[at, 3] = fit
            if codes == labelled[at] == NEITHER:
                codes = _rough_codes(is_rough, len(down[1]), len(down[0]))
            if len(local):
                _write_terms(local, fit[0], table, ratios, (down, side), (across, other))
        fits[at, -1] = X + Y - codes if is_flipped and codes != NEITHER else codes
        for column in (x, y):
            if last_use[column] == at:
                cuts[column] = uncut


@kernels.inline
def _goes_down(column: Column, other: Column) -> bool:
    """Whether a column is to give the table's rows, which the fit treats differently.

    The one with fewer values does. Any rule would do that flips when the two are exchanged.
    """
    if len(column[1]) != len(other[1]):
        return len(column[1]) < len(other[1])
    for run in range(len(column[1]) - 1):
        ours, theirs = _sum_of_partners(column, other, run), _sum_of_partners(other, column, run)
        if ours != theirs:
            return ours < theirs
    return False


@kernels.inline
def _sum_of_partners(column: Column, other: Column, run: int) -> int:
    """The other column's ranks, counted from 1, over the rows of one run."""
    (order, starts, _), total = column, 0
    for place in range(starts[run], starts[run + 1]):
        total += 1 + int(np.int64(other[2][order[place]]))
    return total


@kernels.inline
def _total(column: Column, weights: Floats) -> float:
    total = 0.0 if len(weights) else float(len(column[0]))
    for weight in weights:
        total += weight
    return total


@kernels.inline
def _resolutions(
    down: Column, across: Column, n: float, is_label: bool
) -> tuple[tuple[int, int], tuple[int, int]]:
    """The bins and the strips of each side, where the first may be labels."""
    heights, widths, cells = (
        len(down[1]) - 1,
        len(across[1]) - 1,
        len(down[0]) // ROWS_PER_FINE_CELL,
    )
    # Bins lose information as their width squared, which so keeps pace with the noise.
    bins, even = min(int(7 * n**0.25), MOST_BINS), max(int(math.sqrt(cells)), 1)
    if is_label:
        bins = min(bins, max(max(2 * len(down[0]), SMALL_TABLE) // heights, FEWEST_BINS))
        return (AS_LABELS, 0), (bins | 1, max(cells // heights, 1))
    return (bins | 1, max(cells // widths, even)), (bins | 1, max(cells // heights, even))


@kernels.inline
def _codes(
    down: Column, rows: Binning, across: Column, columns: Binning, own_rows: Rows, by_fold: Floats
) -> tuple[int, float]:
    """The side whose equal values agree on the other beyond its order, and by what chi-squared."""
    codes, clearest = NEITHER, 0.0
    for side in (X, Y):
        column, own = (down, rows) if side == X else (across, columns)
        other_column, other = (across, columns) if side == X else (down, rows)
        if len(own.bins) < len(own.strip_of) < len(down[0]):
            excess, spread, recurring = shortfall.clumping(
                column, own, other_column, other, own_rows, by_fold
            )
            if excess - CLEAR_MISFIT * spread > clearest:
                # Where only a few values recur, they are copies or atoms among measurements.
                codes = side if recurring > RECURRING_CODES * len(own.strip_of) else NEITHER
                clearest = excess - CLEAR_MISFIT * spread
    return codes, clearest


@kernels.inline
def _rough_codes(is_rough: bool, height: int, n: int) -> int:
    """Codes that are too few to share strips show instead in a link that needs all their terms.

    Only the table's rows can be such, as they have the fewer values.
    """
    return X if is_rough and height**2 <= 2 * n else NEITHER


@kernels.helper
def _fit(
    down: Column,
    rows: Binning,
    across: Column,
    columns: Binning,
    own_rows: Rows,
    n: float,
    clumped: float,
) -> tuple[tuple[float, float, float, float], Floats, Floats, bool]:
    """The first four fields of a `Fit`, the table of bins, and the last two results of `grow`."""
    if min(len(rows.shares), len(columns.shares)) < 2:
        nothing = np.zeros((len(rows.shares), len(columns.shares)))
        return (0.0, 0.0, MOST_MISSED, n), nothing, nothing, False
    strips = tables.of_strips(down, rows, across, columns, own_rows)
    table = tables.of_bins(strips, rows, columns, n)
    value, terms, effect, ratios, is_rough = model.grow(table, rows, columns, n)
    worth, blur = n / effect, 0.0
    if terms and value > 0:  # Only the part of the fit that is not chance goes on within the bins.
        blur = shortfall.blur(ratios, rows, columns) * value / (value + terms / (2 * worth))
    entropy = min(_entropy(rows.shares), _entropy(columns.shares))
    value = min(value + blur, entropy)
    excess, spread = shortfall.misfit(strips, rows, columns, ratios, tables.fold_shares(table))
    # The model misses most where the link is narrower than its bins; where it has edges, as one
    # that all but settles a side does; where few rows ration its terms; and where a check says so.
    edges = max(value, 0.0) / max(entropy - value, 1e-9) / 12
    scarcity = min(RATIONED_ROWS / worth, 1.0)
    rationed = max(value, 0.0) * max(terms - 2, 0.0) / worth * scarcity
    nats = blur / 3 + max(excess - CLEAR_MISFIT * spread, clumped) / (2 * n)
    missed = nats * math.sqrt(worth) + min(edges, MOST_MISSED)
    fewest_terms = 1.0 if len(rows.terms) else len(rows.bins) - 1.0
    noise = math.sqrt(max(terms, fewest_terms) / 2) / worth
    noise += min(missed, MOST_MISSED) / math.sqrt(worth)
    missed += 3 * model.ROWS_PER_TERM * rationed  # This is only a suspicion, and so no noise.
    if fewest_terms * model.ROWS_PER_TERM > n:  # Such small classes allow no check.
        missed = max(missed, MOST_MISSED)
    return (value, noise, missed, worth), table[0], ratios, is_rough


@kernels.inline
def _write_terms(
    local: Floats,
    value: float,
    table: Floats,
    ratios: Floats,
    down: tuple[Column, Binning],
    across: tuple[Column, Binning],
) -> None:
    """Each row's log ratio, shifted so that their mean is the estimate."""
    ((_, _, x_codes), rows), ((_, _, y_codes), columns), shift = down, across, value
    for i in range(len(rows.shares)):
        for j in range(len(columns.shares)):
            shift -= table[i, j] * ratios[i, j]
    for row in range(len(local)):
        i, j = rows.bins[rows.strip_of[x_codes[row]]], columns.bins[columns.strip_of[y_codes[row]]]
        local[row] = ratios[np.uint64(i), np.uint64(j)] + shift


@kernels.inline
def _entropy(shares: Floats) -> float:
    entropy = 0.0
    for share in shares:
        entropy -= share * math.log(share)
    return entropy
