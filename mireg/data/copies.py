"""Finds rows that were entered more than once.

A row's copy is its nearest neighbour in every column, which reads as a dense, thin cloud. Rows
count as copies only where chance cannot explain them, since rounded readings repeat too.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mireg.data.column import Column, Variable

_FEWEST_LEVELS = 30
_MOST_COPIES, _MOST_COPIES_ON_AVERAGE = 12, 4
_TIMES_MORE_THAN_CHANCE = 10
_PAIRS_PROBED, _NEAR_LEVELS = 1000, 2


def first_copies(variables: Sequence[Variable]) -> NDArray[np.bool_] | None:
    """Which rows to keep if some are copies, or None if none are."""
    columns = [column for variable in variables for column in variable.columns]
    finest = max(columns, key=lambda column: 0 if column.is_label else column.distinct)
    fewest = max(_FEWEST_LEVELS, finest.n / _MOST_COPIES_ON_AVERAGE)
    if finest.is_label or not fewest <= finest.distinct < finest.n:
        return None
    sizes = np.diff(finest.sorting.group_starts())
    # One value that is shared by many rows is an atom of the distribution.
    is_rare = np.repeat(sizes <= min(_MOST_COPIES, 1 + np.count_nonzero(sizes > 1)), sizes)
    places = np.flatnonzero(finest.sorting.repeats & is_rare)
    later, earlier = finest.order[places], finest.order[places - 1]
    others = [column for column in columns if column is not finest]
    is_equal = np.ones(len(places), np.bool_)
    for column in others:
        is_equal &= column.values[later] == column.values[earlier]
        if not is_equal.any():
            return None
    if not _beyond_chance(finest, others, len(places), int(is_equal.sum())):
        return None
    suspects = np.sort(finest.order[is_rare])
    contents = Variable(columns).take(suspects).as_one_label.values
    keep = np.ones(finest.n, np.bool_)
    keep[suspects] = False
    keep[suspects[np.unique(contents, return_index=True)[1]]] = True
    return keep


def _beyond_chance(finest: Column, others: Sequence[Column], tied: int, equal: int) -> bool:
    """Whether too many of the pairs that tie in the finest column are equal in the others too."""
    unequal = tied - equal
    nearly_all = equal > _TIMES_MORE_THAN_CHANCE / 2 * unequal
    # Whole numbers may be codes, for which one value can truly go with one other.
    stands_out = (
        unequal > 0
        and equal >= _TIMES_MORE_THAN_CHANCE * max(1, tied / _PAIRS_PROBED)
        and equal >= _TIMES_MORE_THAN_CHANCE * tied * _share_alike(finest, others)
        and not finest.is_whole
    )
    if not (nearly_all or stands_out):
        return False
    gaps = np.diff(finest.distinct_values())
    # Rounding alone makes about this share of the rows collide: one step over the typical gap.
    by_rounding = float(finest.n * (gaps.min() / np.median(gaps)))
    if stands_out and unequal >= by_rounding / _TIMES_MORE_THAN_CHANCE:
        return True
    return equal >= _TIMES_MORE_THAN_CHANCE * by_rounding and unequal <= 2 * by_rounding


def _share_alike(finest: Column, others: Sequence[Column]) -> float:
    """How often rows at adjacent values of the finest column are near in all the others."""
    starts = finest.sorting.group_starts()[1 : -1 : finest.distinct // _PAIRS_PROBED + 1]
    later, earlier = finest.order[starts], finest.order[starts - 1]
    is_near = np.ones(len(starts), np.bool_)
    for column in others:
        apart = np.abs(column.codes[later].astype(np.int64) - column.codes[earlier])
        is_near &= apart <= (0 if column.is_label else _NEAR_LEVELS)
    return (int(is_near.sum()) + 1) / len(starts)
