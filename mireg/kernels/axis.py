"""One column of coordinates, with the sorted forms that searches need, each made once."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mireg.kernels import lanes
from mireg.kernels.arrays import Counts, Floats, Rows, lazy
from mireg.kernels.compiling.decorators import inline, jit
from mireg.kernels.sorting import sort_rows
from mireg.kernels.threads import run_chunks, side_by_side

FAN_BITS = 3  # A window of the search tree is one load of lanes.
FAN = 1 << FAN_BITS
_SPACING_SAMPLES, _TRIMMED = 32, 2
# Fewer values are searched in less time than it takes to measure their spacing.
_FEWEST_MEASURED = 400


class Grid(NamedTuple):
    """Equal cells over the values, so fine that any three in a row hold at most eight of them.

    ``entries`` has, for each cell, the first rank in or after the cell before it. Whichever way
    a position is rounded, its rank is then among the eight from its cell's entry.
    """

    origin: float
    cells_per_unit: float
    entries: Rows


class SortedValues:
    """Sorted values. Columns that differ only in their row order can share one.

    Pass ``gridded`` for smoothly spaced values that will be searched often, such as normal scores.
    """

    def __init__(self, values: Floats, *, gridded: bool = False) -> None:
        self.values = values
        self.grid = _build_grid(values) if gridded else None

    @lazy
    def levels(self) -> tuple[Floats, Counts]:
        """An 8-way search tree in one array, and where each of its levels starts.

        Level 0 is -inf and then the values; each further level is every 8th entry of the one
        before. All end in enough +inf for a window of 8 to start anywhere.
        """
        return _build_levels(self.values)

    @lazy
    def spread(self) -> tuple[float, float]:
        """The length that the values would cover at their typical spacing, and its unevenness."""
        return _measure_spread(self.values)

    @lazy
    def magnitude(self) -> float:
        """The largest absolute value."""
        return float(max(-self.values[0], self.values[-1]))


class Axis:
    """A column, given either by its values or by its rows' order and its sorted values."""

    def __init__(self, n: int, **known: Any) -> None:
        self.n = n
        self.__dict__.update(known)

    @classmethod
    def from_values(cls, values: Floats, order: Rows | None = None) -> "Axis":
        """``order``, if known, saves a sort."""
        return cls(len(values), values=values, **({} if order is None else {"order": order}))

    @classmethod
    def from_sorted(cls, order: Rows, ordered: SortedValues) -> "Axis":
        return cls(len(order), order=order, sorted=ordered)

    def permuted(self, rows: Rows) -> "Axis":
        ranks = gather(self.ranks, rows)
        return Axis(self.n, order=invert(ranks), ranks=ranks, sorted=self.sorted)

    @lazy
    def values(self) -> Floats:
        """The value of each row."""
        return gather(self.sorted.values, self.ranks)

    @lazy
    def order(self) -> Rows:
        """The rows from the lowest value to the highest."""
        return sort_rows(self.values).order

    @lazy
    def sorted(self) -> SortedValues:
        return SortedValues(gather(self.values, self.order))

    @lazy
    def ranks(self) -> Rows:
        """Each row's place in ``order``."""
        return invert(self.order)


def index_axes(axes: Sequence[Axis]) -> None:
    """Sort and rank the axes that still need it, side by side."""
    if pending := [axis for axis in axes if "ranks" not in vars(axis)]:
        side_by_side(lambda axis: (axis.ranks, axis.sorted), pending, 2 * axes[0].n)


def gather(source: NDArray[Any], places: Rows, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """``source[places]``, without NumPy's widening and checking of the indices."""
    taken = np.empty(len(places), source.dtype) if out is None else out
    run_chunks(_gather, len(places), source, places, taken, nanoseconds=1.5)
    return taken


def invert(permutation: Rows) -> Rows:
    """The permutation that undoes this one."""
    inverse = np.empty(len(permutation), np.uint32)
    _invert(permutation, inverse)
    return inverse


@inline
def coming(places: Rows, index: int) -> int:
    """The place that a loop over ``places`` will want shortly, to be prefetched."""
    return int(np.int64(places[np.uint64(min(int(np.int64(index)) + 64, len(places) - 1))]))


@jit
def _gather(start: int, stop: int, source: NDArray[Any], places: Rows, taken: NDArray[Any]) -> None:
    for index in range(np.uint64(start), np.uint64(stop)):
        lanes.prefetch(source, coming(places, index))
        taken[index] = source[places[index]]


@jit
def _invert(permutation: Rows, inverse: Rows) -> None:
    for index in range(len(permutation)):
        inverse[permutation[index]] = index


def _measure_spread(values: Floats) -> tuple[float, float]:
    n = len(values)
    if n < _FEWEST_MEASURED:
        return float(values[-1] - values[0]), 1.0
    window = max(1, math.isqrt(n) // 2)
    starts = np.arange(_SPACING_SAMPLES) * (n - 1 - window) // (_SPACING_SAMPLES - 1)
    spans = sorted((values[starts + window] - values[starts]).tolist())
    narrow, wide = spans[_SPACING_SAMPLES // 8], spans[_SPACING_SAMPLES * 6 // 8]
    # An atom's rows are packed far closer than the rest, and a median would suit only one kind.
    # This mean falls between the two, and nearer the wide spacing, whose rows suffer more.
    usual = [span for span in spans[_TRIMMED:-_TRIMMED] if span > 0]
    typical = sum([s**0.75 for s in usual]) / sum([s**-0.25 for s in usual]) if usual else 0.0
    return typical * n / window, wide / narrow if narrow else math.inf


def _build_grid(values: Floats) -> Grid | None:
    entries, low, high = np.empty(2 * len(values), np.uint32), float(values[0]), float(values[-1])
    if not high - low > 1e-12 * len(entries) * max(-low, high, 1e-200):
        return None
    grid = Grid(low, (len(entries) - 1) / (high - low), entries)
    return grid if _fill_grid(values, *grid) <= lanes.WIDTH else None


@jit
def _fill_grid(values: Floats, origin: float, cells_per_unit: float, entries: Rows) -> int:
    """Returns the most values in three cells."""
    first = end = most = 0
    for cell in range(len(entries)):
        while first < len(values) and (values[first] - origin) * cells_per_unit < cell - 1:
            first += 1
        while end < len(values) and (values[end] - origin) * cells_per_unit < cell + 2:
            end += 1
        entries[cell], most = first, max(most, end - first)
    return most


@jit
def _build_levels(values: Floats) -> tuple[Floats, Counts]:
    n, count = len(values), 1
    while n >> (count - 1) * FAN_BITS >= FAN - 1:
        count += 1
    starts = np.zeros(count + 1, np.int64)
    for level in range(count):
        starts[level + 1] = starts[level] + (((n >> level * FAN_BITS) + 1) // FAN + 2) * FAN
    levels = lanes.empty(starts[count])
    for level in range(count):
        own, shift = levels[starts[level] : starts[level + 1]], level * FAN_BITS
        own[0] = -np.inf
        for place in range(1, (n >> shift) + 1):
            own[np.uint64(place)] = values[np.uint64((place << shift) - 1)]
        for place in range((n >> shift) + 1, len(own)):
            own[place] = np.inf
    return levels, starts
