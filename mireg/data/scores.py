"""Coordinates that follow from a column's ranks alone: normal scores, and labels set far apart."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from mireg.kernels.arrays import Counts, Floats, Rows
from mireg.kernels.axis import Axis, SortedValues
from mireg.kernels.compiling.decorators import jit
from mireg.kernels.sorting import sort_rows

if TYPE_CHECKING:
    from mireg.data.column import Column

# Equal values are spread over this share of their ranks: apart, yet far from any other value.
# A fixed tiny jitter would not do: floats run out of digits, and the new ties invent dependence.
JITTER = 1e-3
# With more rows than this for each further column, too few distances tie to show in an estimate.
_ROWS_THAT_CAN_TIE = 30
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


def normal_scores(column: Column, noise: np.random.Generator | None) -> Axis:
    """Φ⁻¹ of the mid-ranks. With ``noise``, equal values are jittered apart in random order."""
    n, untied = column.n, untied_scores(column.n)
    if not column.has_ties:
        return Axis.from_sorted(column.order, untied)
    starts = column.sorting.group_starts()
    sizes = starts[1:] - starts[:-1]
    [tied] = (sizes > 1).nonzero()
    centres, widths = untied.values[starts[:-1]], np.zeros(len(sizes))
    sizes = sizes[tied]
    centres[tied] = scores = ndtri((starts[tied] + sizes / 2) / n)
    # Over so short a stretch of ranks, Φ⁻¹ is a straight line with slope 1 / φ.
    widths[tied] = JITTER * sizes / n * _ROOT_TWO_PI * np.exp(scores**2 / 2)
    return _place_groups(column.order, starts, centres, widths, noise)


def without_tied_distances(axes: list[Axis]) -> list[Axis]:
    """Normal scores, each column stretched by a hair more than the one before, if that matters.

    All columns hold the same N scores, so in many columns most pairs of rows are exactly as far
    apart as others. Counts within a radius miss those on its boundary, which reads as dependence.
    """
    if axes[0].n > _ROWS_THAT_CAN_TIE * (len(axes) - 1):
        return axes
    return [
        Axis.from_sorted(axis.order, SortedValues(axis.sorted.values * (1 + position * 2.0**-40)))
        for position, axis in enumerate(axes)
    ]


def separated_labels(column: Column, spacing: float, noise: np.random.Generator | None) -> Axis:
    """Each label at its own multiple of ``spacing``. With ``noise``, jittered and in random order.

    A rare label finds its neighbours in the next one along, so that one must be a random one.
    """
    sorting = column.sorting
    if noise is not None:
        shuffled = noise.permutation(column.distinct)[column.codes]
        sorting = sort_rows(shuffled)
    centres, widths = np.arange(column.distinct, dtype=np.float64), np.full(column.distinct, JITTER)
    return _place_groups(sorting.order, sorting.group_starts(), spacing * centres, widths, noise)


def untied_scores(n: int) -> SortedValues:
    """Every column of n distinct values has these scores, so recent tables are kept."""
    return (_small_tables if n <= 200_000 else _large_table)(n)


def _score_table(n: int) -> SortedValues:
    lower = ndtri((np.arange(n // 2) + 0.5) / n)
    return SortedValues(np.concatenate([lower, np.zeros(n % 2), -lower[::-1]]), gridded=True)


_small_tables = lru_cache(maxsize=16)(_score_table)
_large_table = lru_cache(maxsize=1)(_score_table)


def _place_groups(
    order: Rows, starts: Counts, centres: Floats, widths: Floats, noise: np.random.Generator | None
) -> Axis:
    if noise is None:
        return Axis.from_sorted(order, SortedValues(np.repeat(centres, np.diff(starts))))
    order, values = order.copy(), np.empty(len(order))
    # A group that is jittered needs a draw for each row, and one more. The others have one row.
    draws = len(order) - len(widths) + 2 * np.count_nonzero(widths)
    steps, picks = noise.standard_exponential(draws), noise.random(draws)
    _jitter_groups(starts, centres, widths, steps, picks, order, values)
    return Axis.from_sorted(order, SortedValues(values))


@jit
def _jitter_groups(
    starts: Counts,
    centres: Floats,
    widths: Floats,
    steps: Floats,
    picks: Floats,
    order: Rows,
    values: Floats,
) -> None:
    """Give each group's rows independent uniform offsets, already sorted.

    Sorted uniforms are running sums of exponentials over their total; a shuffle deals them out.
    """
    draw = 0
    for group in range(len(centres)):
        first, size = starts[group], starts[group + 1] - starts[group]
        if widths[group] == 0:
            values[first] = centres[group]
            continue
        rows, offsets, total = order[first : first + size], values[first : first + size], 0.0
        for i in range(size):
            total += steps[np.uint32(draw + i)]
            offsets[i] = total
            other = np.uint32(picks[np.uint32(draw + i)] * (i + 1))
            rows[i], rows[other] = rows[other], rows[i]
        scale = widths[group] / (total + steps[draw + size])
        for i in range(size):
            offsets[i] = centres[group] + (offsets[i] * scale - widths[group] / 2)
        draw += size + 1
