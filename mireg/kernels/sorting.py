"""A stable argsort several times faster than NumPy's, and the dense codes that follow from it.

NumPy sorts plain integers with SIMD, far faster than it sorts indices. So each value's leading
bits and its row number share one integer, and the few rows that this leaves unresolved are put
right afterwards.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mireg.kernels.arrays import Counts, Rows
from mireg.kernels.compiling.decorators import inline, jit

_MAGNITUDE = 2**63 - 1
_MOVES_PER_ROW = 8
_PARTS = 4
_LARGEST_COUNTED, _MOST_COUNTED = 2.0**53, 2**14  # More counters would not stay in the cache.
_MOST_CELLS = 2**40  # Larger codes would not fit beside a row's number.


class Sorted(NamedTuple):
    """The rows in order of value, and which positions repeat the value before them."""

    order: Rows
    repeats: NDArray[np.bool_]
    distinct: int

    def group_starts(self) -> Counts:
        """Where each run of equal values starts, and lastly the number of rows."""
        starts = np.full(self.distinct + 1, len(self.order))
        starts[:-1] = (~self.repeats).nonzero()[0]
        return starts

    def codes(self) -> Counts:
        """Each row's place among the distinct values."""
        codes = np.empty(len(self.order), np.int64)
        _number_groups(self.order, self.repeats, codes)
        return codes


def sort_rows(values: NDArray[Any]) -> Sorted:
    """Sort a column of real numbers in its own precision. Equal values keep their row order."""
    n = len(values)
    order, repeats = np.empty(n, np.uint32), np.zeros(n, np.bool_)
    if values.itemsize <= 8 and n:
        is_float = values.dtype.kind == "f"
        bits = writable(values, np.float64 if is_float else np.int64).view(np.int64)
        if values.dtype == np.uint64:
            bits = bits ^ np.int64(-(2**63))
        if distinct := _sort_by_counting(bits, is_float, order, repeats):
            return Sorted(order, repeats, distinct)
        row_bits = n.bit_length()
        packed = np.empty(n, np.uint64)
        exact = _pack(bits, is_float, row_bits, packed)
        packed.sort()
        distinct = _unpack(packed, bits, is_float, exact, row_bits, order, repeats)
        if distinct:
            return Sorted(order, repeats, distinct)
    order[:] = np.argsort(values, kind="stable")
    ordered = values[order]
    repeats[1:] = ordered[1:] == ordered[:-1]
    return Sorted(order, repeats, n - int(repeats.sum()))


def sort_block(columns: NDArray[np.float64]) -> tuple[Rows, NDArray[np.bool_], Counts]:
    """The fields of `Sorted` for each row of a writable, C-contiguous array, all at once.

    ``distinct`` is 0 for the rare ones that need the slow sort.
    """
    count, n = columns.shape
    orders, repeats = np.empty((count, n), np.uint32), np.zeros((count, n), np.bool_)
    bits, distinct = columns.view(np.int64), np.empty(count, np.int64)
    _count_each(bits, orders, repeats, distinct)
    rest = np.flatnonzero(distinct == 0)
    packed, exact = np.empty((len(rest), n), np.uint64), np.empty(len(rest), np.bool_)
    _pack_each(bits, rest, n.bit_length(), packed, exact)
    packed.sort()
    _unpack_each(packed, bits, rest, exact, n.bit_length(), orders, repeats, distinct)
    return orders, repeats, distinct


def writable(values: ArrayLike, dtype: Any) -> NDArray[Any]:
    """A contiguous, writable array. Any other kind would make numba compile a kernel again."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.behaved else array.copy()


def joint_codes(columns: Iterable[ArrayLike]) -> Counts:
    """Number the distinct rows 0, 1, 2, ... in sorted order, given their columns of numbers."""
    sortings = (sort_rows(np.asarray(column)) for column in columns)
    return combined_codes((sorting.codes(), sorting.distinct) for sorting in sortings)


def combined_codes(columns: Iterable[tuple[Counts, int]]) -> Counts:
    """`joint_codes` of columns of codes, each with its number of values."""
    columns = iter(columns)
    (codes, size), is_dense = next(columns), True
    for others, distinct in columns:
        if size * distinct > _MOST_CELLS:
            sorting = sort_rows(codes)
            codes, size = sorting.codes(), sorting.distinct
        codes, size, is_dense = codes * distinct + others, size * distinct, False
    return codes if is_dense else sort_rows(codes).codes()


@inline
def _key(bits: int, is_float: bool) -> int:
    """An integer that orders as the value does, with -0.0 equal to 0.0."""
    return -(bits & _MAGNITUDE) if is_float and bits < 0 else bits


@jit
def _sort_by_counting(bits: Counts, is_float: bool, order: Rows, repeats: NDArray[np.bool_]) -> int:
    """Sort whole numbers that span no more values than rows, and count them. Any others give 0."""
    n, numbers = len(bits), np.empty(len(bits), np.int64) if is_float else bits
    if is_float and not _are_whole(bits.view(np.float64), numbers):
        return 0
    low = high = numbers[0]
    for row in range(n):
        low, high = min(low, numbers[row]), max(high, numbers[row])
    if np.uint64(high) - np.uint64(low) >= min(n, _MOST_COUNTED):
        return 0
    # Each part of the rows has its own counters, so that a run of equal values waits less for them.
    length, places = n // _PARTS, np.zeros((high - low + 1, _PARTS), np.uint32)
    for step in range(length):
        for part in range(_PARTS):
            places[np.uint64(numbers[np.uint64(part * length + step)] - low), part] += 1
    for row in range(_PARTS * length, n):
        places[numbers[row] - low, _PARTS - 1] += 1
    for place in range(n):
        repeats[place] = True
    start = distinct = 0
    for value in range(len(places)):
        for part in range(_PARTS):
            places[value, part], start = start, start + places[value, part]
        if start > places[value, 0]:
            repeats[places[value, 0]], distinct = False, distinct + 1
    for step in range(length):
        for part in range(_PARTS):
            _put_in_place(part * length + step, part, numbers, low, places, order)
    for row in range(_PARTS * length, n):
        _put_in_place(row, _PARTS - 1, numbers, low, places, order)
    return distinct


@inline
def _are_whole(floats: NDArray[np.float64], numbers: Counts) -> bool:
    """Convert them meanwhile. In its caller, this loop would count references in every row."""
    for row in range(len(floats)):
        if not (abs(floats[row]) < _LARGEST_COUNTED and floats[row] == int(floats[row])):
            return False
        numbers[row] = int(floats[row])
    return True


@inline
def _put_in_place(
    row: int, part: int, numbers: Counts, low: int, places: Rows, order: Rows
) -> None:
    value = np.uint64(numbers[np.uint64(row)] - low)
    place = places[value, part]
    order[place], places[value, part] = row, place + 1


@jit
def _pack(bits: Counts, is_float: bool, row_bits: int, packed: NDArray[np.uint64]) -> bool:
    """Fill ``packed``; return whether the values' bits all fitted."""
    low = high = _key(bits[0], is_float)
    for row in range(len(bits)):
        low = min(low, _key(bits[row], is_float))
        high = max(high, _key(bits[row], is_float))
    span, shift, dropped = np.uint64(high) - np.uint64(low), np.uint64(row_bits), np.uint64(0)
    while (span >> dropped) >> np.uint64(64 - row_bits):
        dropped += np.uint64(1)
    lost = np.uint64(0)
    for row in range(len(bits)):
        key = np.uint64(_key(bits[row], is_float)) - np.uint64(low)
        lost |= key ^ (key >> dropped << dropped)
        packed[row] = key >> dropped << shift | np.uint64(row)
    return not lost


@jit
def _unpack(
    packed: NDArray[np.uint64],
    bits: Counts,
    is_float: bool,
    exact: bool,
    row_bits: int,
    order: Rows,
    repeats: NDArray[np.bool_],
) -> int:
    """Finish the sort and count the distinct values; 0 if too many rows are out of place."""
    n, shift = len(packed), np.uint64(row_bits)
    for place in range(n):
        order[place] = packed[place] & np.uint64((1 << row_bits) - 1)
    alike = 0
    for place in range(n - 1):
        same = packed[place] >> shift == packed[place + 1] >> shift
        repeats[place + 1] = same
        alike += same
    if exact or not alike:
        return n - alike
    distinct, moves, place = n, 0, 1
    while place < n:
        if not repeats[place]:
            place += 1
            continue
        # A run with the same leading bits. Mostly its values are equal or in order already.
        first, previous, in_order = place, _key(bits[order[place - 1]], is_float), True
        while place < n and repeats[np.uint64(place)]:
            key = _key(bits[order[np.uint64(place)]], is_float)
            repeats[np.uint64(place)] = key == previous
            distinct -= key == previous
            in_order &= key >= previous
            previous, place = key, place + 1
        if in_order:
            continue
        for unsorted in range(first, place):
            row, slot = order[unsorted], unsorted
            while slot and _key(bits[order[slot - 1]], is_float) > _key(bits[row], is_float):
                order[slot] = order[slot - 1]
                slot -= 1
            order[slot] = row
            moves += unsorted - slot
            if moves > _MOVES_PER_ROW * n:
                return 0
        for at in range(first, place):
            same = _key(bits[order[at]], is_float) == _key(bits[order[at - 1]], is_float)
            distinct += int(repeats[at]) - int(same)
            repeats[at] = same
    return distinct


@jit
def _count_each(bits: Counts, orders: Rows, repeats: NDArray[np.bool_], distinct: Counts) -> None:
    for at in range(len(bits)):
        distinct[at] = _sort_by_counting(bits[at], at >= 0, orders[at], repeats[at])


@jit
def _pack_each(
    bits: Counts,
    chosen: Counts,
    row_bits: int,
    packed: NDArray[np.uint64],
    exact: NDArray[np.bool_],
) -> None:
    for line, at in enumerate(chosen):
        exact[line] = _pack(bits[at], row_bits > 0, row_bits, packed[line])


@jit
def _unpack_each(
    packed: NDArray[np.uint64],
    bits: Counts,
    chosen: Counts,
    exact: NDArray[np.bool_],
    row_bits: int,
    orders: Rows,
    repeats: NDArray[np.bool_],
    distinct: Counts,
) -> None:
    for line, at in enumerate(chosen):
        packing = row_bits > 0, exact[line], row_bits
        distinct[at] = _unpack(packed[line], bits[at], *packing, orders[at], repeats[at])


@jit
def _number_groups(order: Rows, repeats: NDArray[np.bool_], codes: NDArray[Any]) -> None:
    code = -1
    for place in range(len(order)):
        code += not repeats[place]
        codes[order[place]] = code
