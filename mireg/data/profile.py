"""What a column's values are: their step and their atoms, and whether they count or identify."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mireg.kernels.arrays import Counts, Floats, lazy
from mireg.kernels.sorting import Sorted

FEW = 24
"""Ratings, doses and sizes have up to about this many values. Rounded measurements have more."""

ROWS_PER_CODE = 10
"""Whole numbers that recur this often may be codes, such as postcodes."""

STANDARD_ERRORS = 3
"""How far a count has to be from chance before it says anything about the data."""

LARGEST_INTEGER, LARGEST_EXACT_FLOAT = np.iinfo(np.int64).max, 2 ** (np.finfo(float).nmant + 1)

# Readings that differ by less than this share of a step are one, even after a trip through float32.
_SAME_READING = 0.01
_LITTLE = 0.1  # two gaps, or two numbers of values, that are this close in proportion are alike
_SAME_STEP = 0.02  # among unrounded values, the two smallest gaps are seldom this alike
_GAPS_EACH_SIDE = 8
_ATOM_RATIO = 8
# In a handful of rows, labels may all differ by chance.
_FEWEST_ROWS_OF_AN_IDENTIFIER = 30


class Profile:
    """Facts about a column without gaps, each worked out on first use.

    Arrays have an entry for each distinct value, in order, or for each gap between two.
    """

    def __init__(self, values: NDArray[Any], sorting: Sorted, is_label: bool) -> None:
        self._values, self._sorting, self._is_label = values, sorting, is_label

    @lazy
    def sizes(self) -> Counts:
        """How many rows have each value."""
        starts = self._sorting.group_starts()
        return starts[1:] - starts[:-1]

    @lazy
    def singletons(self) -> int:
        """How many values occur only once."""
        return int(np.count_nonzero(self.sizes == 1))

    @lazy
    def counted_entropy(self) -> float:
        """The entropy of the values' relative frequencies, in nats."""
        n = len(self._values)
        return float((self.sizes * np.log(n / self.sizes)).sum()) / n

    @lazy
    def is_whole(self) -> bool:
        """Whether it holds whole numbers. Floats too large to have a fraction are not."""
        values = self._values
        if values.dtype.kind != "f":
            return True
        if values[0] % 1 or (np.floor(values) != values).any():
            return False
        return bool(np.spacing(np.abs(values).max()) <= 1)

    @lazy
    def has_few_values(self) -> bool:
        """Whether it has at most a few dozen values, and they recur."""
        distinct = self._sorting.distinct
        if distinct > 2 * FEW:
            return False
        # Unlike the number of values, their entropy does not grow as rare ones turn up. A longer
        # list must lack the thin tails of a rounded measurement.
        is_short_or_even = self.counted_entropy <= math.log(FEW) or (
            self.counted_entropy >= math.log(distinct) - _LITTLE
        )
        return bool(self.sizes.min() > 2) or (is_short_or_even and 3 * self.singletons <= distinct)

    @property
    def is_countable(self) -> bool:
        """Whether its values are counted, or else are measurements with a differential entropy."""
        return self._is_label or self.is_whole or self.has_few_values

    @property
    def is_identifier(self) -> bool:
        """Whether every row has a label or a whole number of its own."""
        n = len(self._values)
        all_differ = self._sorting.distinct == n >= _FEWEST_ROWS_OF_AN_IDENTIFIER
        return all_differ and (self._is_label or self.is_whole)

    @lazy
    def gaps(self) -> Floats:
        """The distance from each value to the next."""
        levels = self._values[self._sorting.order[~self._sorting.repeats]]
        levels = levels.astype(np.float64 if levels.dtype.kind == "f" else np.uint64, copy=False)
        with np.errstate(over="ignore"):  # Unsigned differences are exact for any integers.
            return np.asarray(levels[1:] - levels[:-1], np.float64)

    @lazy
    def step(self) -> float:
        """The spacing of the even grid that all values lie on, or 0 if there is none."""
        gaps = self.gaps
        if not len(gaps):
            return 0.0
        if self.is_whole:
            return float(np.gcd.reduce(np.minimum(gaps, LARGEST_INTEGER).astype(np.uint64)))
        with np.errstate(all="ignore"):
            step = float(gaps.sum() / np.round(gaps / gaps.min()).sum())
            return step if step > 0 and is_on_grid(np.cumsum(gaps), step).all() else 0.0

    @lazy
    def is_next_reading(self) -> NDArray[np.bool_]:
        """For each gap, whether it is one step, so that no reading could lie inside it."""
        if self.is_whole:
            return np.asarray(self.gaps == self.step)
        # Readings that were converted, logged or cut to significant digits have an uneven step.
        # It shows as a smallest gap that recurs nearby.
        least, second = np.sort(gaps_around(self.gaps)[1:], axis=1)[:, :2].T
        steps = np.where(second < (1 + _SAME_STEP) * least, least, self.step)
        return np.asarray(self.gaps < 1.75 * steps)

    @lazy
    def is_laid_out(self) -> bool:
        """Whether the values were placed on a smooth grid, as by ``linspace``, and not drawn."""
        order = self._sorting.order
        if self._sorting.distinct < len(order) or len(order) < FEW:
            return False
        # Three values in a row, at each of a few places.
        starts = np.arange(0, len(order) - 2, len(order) // FEW)
        with np.errstate(all="ignore"):
            first, second = np.diff(
                self._values[order[starts + np.c_[[0, 1, 2]]]].astype(float), axis=0
            )
            return bool(np.median(np.abs(np.log(first / second))) < _LITTLE)

    @lazy
    def atoms(self) -> NDArray[np.bool_]:
        """Which values hold a mass of their own amid measurements, as zeros for "off" do."""
        padded = np.pad(self.sizes, 1, constant_values=1)
        above_neighbours = self.sizes > _ATOM_RATIO * np.maximum(padded[:-2], padded[2:])
        return above_neighbours & stand_out(self.sizes) & (not self.has_few_values)


def stand_out(sizes: Counts) -> NDArray[np.bool_]:
    """Which counts are among a few that are far above all the others."""
    # The FEW-th largest, or else the least. np.partition is slow where most counts are equal.
    usual = np.bincount(sizes).cumsum().searchsorted(max(len(sizes) - FEW, 0), "right")
    return np.asarray(sizes > 2 * (usual + 1))


def gaps_around(gaps: Floats) -> Floats:
    """For each value, a row with the gaps that are nearest to it, padded with infinity."""
    padded = np.pad(gaps, _GAPS_EACH_SIDE, constant_values=np.inf)
    return sliding_window_view(padded, 2 * _GAPS_EACH_SIDE)


def is_on_grid(offsets: Floats, step: float) -> NDArray[np.bool_]:
    steps = offsets / step
    return np.asarray(np.abs(steps - np.round(steps)) <= _SAME_READING)
