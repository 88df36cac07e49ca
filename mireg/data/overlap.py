"""Separates two samples that share rows, such as a subgroup and the table that it came from.

A shared row is its own nearest neighbour in the other sample, which hides how the two differ.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mireg.data.column import Variable
from mireg.kernels.arrays import Counts

# A more frequent value would drown the evidence of the rare ones.
_MOST_ROWS_OF_A_VALUE = 12
# In square roots of counts, whose standard deviation is at most about 0.7.
_MARGIN = 2.5
_FEWEST_WHOLE_MATCHES = 30


def without_shared_rows(both: Variable, n_first: int, seed: int) -> NDArray[np.bool_] | None:
    """Which rows of two pooled samples to keep if they overlap, or None to keep all.

    Dropping only the shared rows would change a sample's distribution. So a coin for every row
    names the sample in which it may stay, and a row and its twin share their coin.
    """
    if not all(column.has_ties for column in both.columns):
        return None
    rows = both.as_one_label
    samples = np.split(rows.codes, [n_first])
    first, second = (np.bincount(codes, minlength=rows.distinct) for codes in samples)
    # Identical samples already give exactly 0.
    if np.array_equal(first, second):
        return None
    if not (_is_one_part_of_the_other(first, second) or _match_beyond_chance(first, second)):
        return None
    coins = np.random.default_rng(seed).random(both.n) < 0.5
    starts = np.cumsum(first + second) - first - second
    in_first, in_second = (coins[starts[codes] + _occurrence(codes)] for codes in samples)
    return np.concatenate([in_first, ~in_second])


def _is_one_part_of_the_other(first: Counts, second: Counts) -> bool:
    """Independent samples that tie in many counts would also exceed each other in some."""
    is_within = (first <= second).all() or (second <= first).all()
    return bool(is_within and np.count_nonzero(first == second) >= _FEWEST_WHOLE_MATCHES)


def _match_beyond_chance(first: Counts, second: Counts) -> bool:
    """Independent samples have at most as many equal pairs across them as within (Cauchy)."""
    is_rare = first + second <= _MOST_ROWS_OF_A_VALUE
    a, b = first[is_rare], second[is_rare]
    across, in_a, in_b = (math.sqrt(pairs.sum()) for pairs in (a * b, a * (a - 1), b * (b - 1)))
    return across - _MARGIN > math.sqrt((in_a + _MARGIN) * (in_b + _MARGIN))


def _occurrence(codes: Counts) -> Counts:
    """For each row, how many earlier rows have its code."""
    order = np.argsort(codes, kind="stable")
    earlier = np.empty(len(codes), np.int64)
    earlier[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return earlier
