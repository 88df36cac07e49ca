"""What a fitted model leaves out: the link within its bins, and structure finer than its terms."""

import math

import numpy as np

from mireg import kernels
from mireg.kernels import lanes
from mireg.stats import Floats
from mireg_plugins.estimators._pairs import FOLDS, Column, Rows
from mireg_plugins.estimators.models.loglinear.algebra import WIDTH, blank, exp
from mireg_plugins.estimators.models.loglinear.binning import Binning


@kernels.helper
def blur(ratios: Floats, rows: Binning, columns: Binning) -> float:
    """What the bins hide of a smooth link, by Sheppard's argument.

    It is a twelfth of the divergence between adjacent bins, here as four times Hellinger's, which
    stays finite at a sharp edge.
    """
    (height, width), down, across = ratios.shape, _seams(rows), _seams(columns)
    roots, shares = blank(height + 1, width), blank(1, width)
    for at in range(0, ratios.size, WIDTH):
        lanes.store(roots, at, exp(lanes.load(ratios, at) * 0.5))
    for j in range(len(columns.shares)):
        shares[0, j] = columns.shares[j]
    total = lanes.splat(0.0)
    for i in range(height):
        for at in range(0, width, WIDTH):
            own = lanes.load(roots, i * width + at)
            below = own - lanes.load(roots, (i + 1) * width + at)
            beside = own - lanes.load(roots, i * width + at + 1)
            total += below * below * lanes.load(shares, at) * down[0, i]
            total += beside * beside * lanes.load(across, at) * rows.shares[i]
    return lanes.total(total) / 6


@kernels.helper
def _seams(side: Binning) -> Floats:
    """The share of rows around the cut after each bin. A bin of one value hides nothing."""
    seams = blank(1, len(side.shares))
    for i in range(len(side.shares) - 1):
        values = min(side.values[i], side.values[i + 1])
        seams[0, i] = (side.shares[i] + side.shares[i + 1]) / 2 * (1 - 1 / values**2)
    return seams


@kernels.helper
def misfit(
    strips: Floats, rows: Binning, columns: Binning, ratios: Floats, folds: tuple[Floats, float]
) -> tuple[float, float]:
    """Pearson's statistic of the strips' table against the model less its mean, and its spread.

    ``folds`` are the `fold_shares`, by which dependent rows show their design effect.
    """
    (layers, height, width), (shares, shown), masses = strips.shape, folds, columns.masses
    rates, n = blank(1, width), 0.0
    for j in range(width):
        n += masses[0, j]
    squares = counts = variance = scatter = lanes.splat(0.0)
    for strip in range(height):
        i, size = rows.bins[strip], rows.masses[0, strip]
        if not strip or i != rows.bins[strip - 1]:
            for j in range(len(columns.bins)):
                rates[0, j] = ratios[i, np.uint64(columns.bins[j])]
            for at in range(0, width, WIDTH):
                share = lanes.load(masses, at) * (1 / n)
                lanes.store(rates, at, exp(lanes.load(rates, at)) * share)
        for at in range(0, width, WIDTH):
            observed, rate = lanes.load(strips, strip * width + at), lanes.load(rates, at)
            expected = rate * size
            # Fixed margins leave a cell less freedom than a Poisson count has.
            of_column = expected / lanes.maximum(lanes.load(masses, at), 1.0)
            freedom = lanes.maximum(1.0 - rate, 0.0) * lanes.maximum(1.0 - of_column, 0.0)
            weight = 1.0 / (expected + 0.5)  # A stray row in a nearly empty cell proves little.
            squares += (observed - expected) * (observed - expected) * weight
            counts += observed * freedom * weight
            variance += freedom * (expected * weight) * (expected * weight)
            for layer in range(1, layers):
                own = lanes.load(strips, (layer * height + strip) * width + at)
                off = own - observed * shares[layer]
                scatter += off * off * freedom * weight
    chance = lanes.total(counts)
    effect = max(lanes.total(scatter) / shown / max(chance, 1e-9), 1.0)
    spread = effect * math.sqrt(2 * lanes.total(variance) + 1)
    return lanes.total(squares) - effect * chance, spread


@kernels.inline
def clumping(
    column: Column, side: Binning, other: Column, other_side: Binning, rows: Rows, by_fold: Floats
) -> tuple[float, float, int]:
    """How far rows with equal values agree on the other column, beyond the rest of their strip.

    That shows numbers whose order misleads, as postcodes' does. Rows of one fold do not count as
    agreeing. It returns a chi-squared's excess, its standard deviation, and how many values recur.
    ``by_fold`` is scratch, and is left all 0.
    """
    (order, starts, _), codes, strip_of, folds = column, other[2], other_side.strip_of, rows[1]
    excess = freedom = all_squares = visited = in_folds = 0.0
    recurring = 0
    for strip in range(len(side.bins)):
        first, last = side.firsts[strip], side.firsts[strip + 1]
        members = order[starts[first] : starts[last]]
        if not 1 < last - first < len(members):
            continue
        level = np.uint64(0)
        for row in members:
            level += strip_of[codes[row]]
        mean, visited = level / len(members), visited + len(members)
        for run in range(first, last):
            equals = order[starts[run] : starts[run + 1]]
            total = squares = 0.0
            for row in equals:
                offset = strip_of[codes[row]] - mean
                total, squares = total + offset, squares + offset * offset
                if len(folds):
                    by_fold[folds[row]] += offset
            all_squares += squares
            if len(folds):
                squares = 0.0
                for fold in range(FOLDS):
                    squares, by_fold[fold] = squares + by_fold[fold] ** 2, 0.0
            excess, in_folds = excess + (total * total - squares) / len(equals), in_folds + squares
            freedom, recurring = freedom + 1 - 1 / len(equals), recurring + (len(equals) > 1)
    scale = 1 / max(all_squares, 1.0)
    spread = math.sqrt(2 * freedom + 1) * max(in_folds * scale, 1.0)
    return excess * visited * scale, spread, recurring
