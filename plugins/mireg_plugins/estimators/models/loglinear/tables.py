"""A pair's tables: of strips to check the model on, and of bins to fit it to.

A table has a layer for all rows, and if they depend on each other, one more for each fold.
"""

import numpy as np

from mireg import kernels
from mireg.kernels import lanes
from mireg.stats import Floats
from mireg_plugins.estimators._pairs import FOLDS, Column, Rows, fullest
from mireg_plugins.estimators.models.loglinear.algebra import WIDTH, blank
from mireg_plugins.estimators.models.loglinear.binning import Binning


@kernels.helper
def of_strips(x: Column, down: Binning, y: Column, across: Binning, rows: Rows) -> Floats:
    """The weight in each pair of strips."""
    layers, height, width = 1 + FOLDS * (len(rows[1]) > 0), len(down.bins), across.masses.shape[1]
    table = np.zeros((layers, height, width))
    cells, area = table.reshape(table.size), height * width
    x_mode, y_mode = fullest(down.masses[0]), fullest(across.masses[0])
    if down.masses[0, x_mode] >= across.masses[0, y_mode]:
        _tally(cells, (width, 1, area), x, down, x_mode, y, across, rows)
    else:
        _tally(cells, (1, width, area), y, across, y_mode, x, down, rows)
    for layer in range(1, layers):
        for at in range(0, area, WIDTH):
            lanes.store(cells, at, lanes.load(cells, at) + lanes.load(cells, layer * area + at))
    return table


@kernels.inline
def _tally(
    cells: Floats,
    strides: tuple[int, int, int],
    column: Column,
    side: Binning,
    mode: int,
    other: Column,
    other_side: Binning,
    rows: Rows,
) -> None:
    """Visit a column's rows strip by strip. A sparse column's zeros follow from the margins."""
    (order, starts, _), codes, (weights, folds) = column, other[2], rows
    own_step, step, layer_step = strides[0], np.uint64(strides[1]), np.uint64(strides[2])
    strip_of, firsts, others = other_side.strip_of, side.firsts, len(other_side.bins)
    is_plain = not (len(weights) or len(folds))
    skipped = mode if is_plain and side.masses[0, mode] > len(side.bins) * others else -1
    for strip in range(len(side.bins)):
        base = np.uint64(strip * own_step)
        members = order[starts[firsts[strip]] : starts[firsts[strip + 1]]]
        if not is_plain:
            for row in members:
                layer = np.uint64(1 + folds[row] if len(folds) else 0)
                cell = base + layer * layer_step + strip_of[codes[row]] * step
                cells[cell] += weights[row] if len(weights) else 1.0
        elif strip != skipped:
            for row in members:
                cells[base + strip_of[codes[row]] * step] += 1.0
    for j in range(others if skipped >= 0 else 0):
        rest = other_side.masses[0, j]
        for strip in range(len(side.bins)):
            rest -= cells[strip * own_step + j * strides[1]]
        cells[skipped * own_step + j * strides[1]] = rest


@kernels.helper
def of_bins(strips: Floats, down: Binning, across: Binning, n: float) -> Floats:
    """The share of the weight in each pair of bins."""
    layers, height, width = strips.shape
    count, bins, share = len(down.shares), across.bins, 1 / n
    table = np.zeros((layers, count, (len(across.shares) + WIDTH - 1) // WIDTH * WIDTH))
    for layer in range(layers):
        merged = blank(count, width)
        for strip in range(height):
            source, target = (layer * height + strip) * width, down.bins[strip] * width
            for at in range(0, width, WIDTH):
                total = lanes.load(merged, target + at) + lanes.load(strips, source + at)
                lanes.store(merged, target + at, total)
        for j in range(len(bins)):
            into = np.uint64(bins[j])
            for i in range(count):
                table[layer, i, into] += merged[i, j] * share
    return table


@kernels.helper
def fold_shares(table: Floats) -> tuple[Floats, float]:
    """Each layer's share of the rows, and the share of a sum's variance that the folds can show."""
    shares, shown = np.zeros(len(table)), 1.0
    for layer in range(1, len(table)):
        for i in range(table.shape[1]):
            for j in range(table.shape[2]):
                shares[layer] += table[layer, i, j]
        shown -= shares[layer] ** 2
    return shares, max(shown, 1e-9)
