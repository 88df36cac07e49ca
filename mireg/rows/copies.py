"""Finds rows that were entered more than once, as after a join or resampling.

A row's copy is its nearest neighbour in every column, which reads as a dense, thin cloud. Rows
also coincide by chance, but then others all but coincide: one step, or one column, apart.
"""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np
from numpy.typing import NDArray

from mireg.data.coincidences import Coincidences, cells_and_atoms, condensed
from mireg.data.column import Column, Variable
from mireg.data.gaps import gaps_as_a_value
from mireg.data.profile import FEW, ROWS_PER_CODE, STANDARD_ERRORS, stand_out
from mireg.kernels.arrays import MIXER, Counts, Rows
from mireg.kernels.compiling.decorators import jit

# Each copy adds about 1 / N to an estimate. So many times √N of them stay within its noise.
HARMLESS_COPIES = 0.5
# A label's dummy columns change two at a time, so rows that differ in two are still neighbours.
FEWEST_COLUMNS_APART = 3
_WIDE = 6
_ATOM_RATIO = 4
_PROBED_ROWS = 15


def groups_of_copies(columns: Sequence[Column]) -> Counts | None:
    """A code for each row that it shares with just its copies, or None if there are no copies."""
    # Row IDs may have been handed out after the copying.
    columns = [c for c in columns if c.has_ties or not c.is_label]
    if not columns or any(map(_hardly_repeats, columns)):
        return None
    columns = [gaps_as_a_value(column) for column in columns]
    if not _may_have_copies(columns) or (rows := _repeated_rows(columns)) is None:
        return None
    if (groups := _of_a_repeated_table(rows)) is not None:
        return groups
    if len(columns) >= FEWEST_COLUMNS_APART and _repeats_stand_alone(columns, rows):
        return _apart_from_atoms(rows.codes, stand_out(rows.profile.sizes)[rows.codes])
    return _of_repeated_readings(columns, rows)


def _hardly_repeats(column: Column) -> bool:
    return column.missing is None and column.n - column.distinct <= HARMLESS_COPIES * math.sqrt(
        column.n
    )


def _may_have_copies(columns: Sequence[Column]) -> bool:
    """A quick no for most pairs of rounded columns, before their rows are numbered."""
    if len(columns) != 2 or all(np.gcd.reduce(column.profile.sizes) > 1 for column in columns):
        return True
    fine, other = sorted(columns, key=lambda column: (column.is_label, -column.distinct))
    if fine.is_label:
        return False
    gaps = fine.profile.gaps
    if not len(gaps) or gaps.mean() > 1.5 * gaps.min():  # The next rank is not the next step.
        return True
    scratch = np.zeros((3, other.distinct), np.int64)
    pairs = _pairs_by_rank(fine.order, fine.sorting.repeats, other.codes, scratch)
    return Coincidences(*pairs).are_beyond_rounding


@jit
def _pairs_by_rank(
    order: Rows, repeats: NDArray[np.bool_], codes: Counts, scratch: Counts
) -> tuple[int, int]:
    """Of the pairs of rows with one code, how many have the same rank, and how many the next."""
    last_rank, at_last, at_previous = scratch[0], scratch[1], scratch[2]
    rank = equal = adjacent = 0
    for place in range(len(order)):
        rank += not repeats[place]
        code = codes[order[place]]
        behind = rank - last_rank[code]
        at_previous[code] = at_previous[code] * (behind == 0) + at_last[code] * (behind == 1)
        at_last[code] *= behind == 0
        equal += 2 * at_last[code]
        adjacent += at_previous[code]
        at_last[code] += 1
        last_rank[code] = rank
    return equal, adjacent


def _repeated_rows(columns: Sequence[Column]) -> Column | None:
    """A label for each distinct row, unless too few repeat to matter. Mostly a few columns tell."""
    hashes = np.zeros(columns[0].n, np.int64)
    harmless = int(HARMLESS_COPIES * math.sqrt(len(hashes)))
    for count, column in enumerate(sorted(columns, key=lambda column: -column.distinct), 1):
        hashes += column.codes
        hashes *= MIXER
        is_checked = count == len(columns) or (count > 1 and count.bit_count() == 1)
        if is_checked and not _has_more_repeats(hashes, harmless):
            return None
    return Column("row", hashes, is_label=True)


@jit
def _has_more_repeats(hashes: Counts, limit: int) -> bool:
    """Whether over ``limit`` hashes equal an earlier one. Mostly the first few rows settle it."""
    bits = int(math.log2(len(hashes))) + 3
    holders, repeats = np.zeros(1 << bits, np.uint32), 0  # Each slot's row, counted from 1.
    for row, own in enumerate(hashes):
        slot = np.int64(np.uint64(own) >> np.uint64(64 - bits))
        while holders[slot] and hashes[holders[slot] - 1] != own:
            slot = (slot + 1) & (len(holders) - 1)
        repeats += holders[slot] > 0
        holders[slot] = row + 1
        if repeats > limit:
            return True
    return False


def _apart_from_atoms(codes: Counts, is_atom: NDArray[np.bool_]) -> Counts | None:
    """A few very frequent rows, such as zeros in an outage, belong to the distribution."""
    sizes = np.bincount(codes)[codes]
    # The most copied of a few dozen rows can stand out too, but not by this much.
    is_atom = is_atom & (sizes > _ATOM_RATIO * np.median(sizes[~is_atom]))
    groups = np.where(is_atom, codes.max() + np.cumsum(is_atom), codes)
    return None if _hardly_repeats(Column("group", groups)) else groups


def _of_a_repeated_table(rows: Column) -> Counts | None:
    """If every count in a sparse table is a multiple of m, then each row was entered m times."""
    sizes = rows.profile.sizes
    times = np.gcd.reduce(sizes)
    # Equal counts throughout are a balanced design, and a few round ones may be percentages.
    if times == 1 or not FEW <= np.count_nonzero(sizes == times) < len(sizes):
        return None
    groups = np.empty(rows.n, np.int64)
    groups[rows.order] = np.arange(rows.n) // times
    return groups


def _repeats_stand_alone(columns: Sequence[Column], rows: Column) -> bool:
    """Whether a typical repeated row differs from every other in a good share of the columns."""
    if rows.distinct < FEW:
        return False
    is_keyed = any(column.distinct == rows.distinct for column in columns)
    if is_keyed and len(columns) >= _WIDE and ROWS_PER_CODE * rows.distinct > rows.n:
        return True  # An ID that was copied with its row fixes every other column.
    firsts = rows.order[~rows.sorting.repeats]
    repeated = np.flatnonzero(rows.profile.sizes > 1)[:_PROBED_ROWS]  # In the order of hashes.
    apart = np.zeros((len(repeated), len(firsts)), np.min_scalar_type(len(columns)))
    for column in columns:
        _count_differences(column.codes, firsts, repeated, apart)
    usual = apart.sum() / apart.size
    apart[np.arange(len(repeated)), repeated] = len(columns)
    return bool(median(apart.min(axis=1).tolist()) >= max(FEWEST_COLUMNS_APART, usual / 4))


@jit
def _count_differences(
    all_codes: Counts, firsts: Rows, probed: Counts, apart: NDArray[np.unsignedinteger]
) -> None:
    codes = np.empty(len(firsts), np.uint32)  # Narrow, like the counts, to fill the vector lanes.
    for at, row in enumerate(firsts):
        codes[at] = all_codes[row]
    for probe in range(len(probed)):
        own, differences = codes[probed[probe]], apart[probe]
        for at in range(len(codes)):
            differences[at] += codes[at] != own


def _of_repeated_readings(columns: Sequence[Column], rows: Column) -> Counts | None:
    numbers = [column for column in columns if not column.is_label]
    if not numbers:
        return None
    # Measurements tell more than whole numbers, which may only number the rows.
    finest = max(numbers, key=lambda column: (not column.profile.is_countable, column.distinct))
    if _may_truly_recur(len(columns), numbers, finest, rows):
        return None
    columns = condensed(columns)
    if not Coincidences.among(columns).are_beyond_rounding:
        return None
    codes, is_atom = cells_and_atoms(columns)
    if len(columns) > 1:
        smooth = ~(is_atom | cells_and_atoms([finest])[1])
        if not _shows_the_same_excess(finest.take(smooth), Variable(columns).take(smooth)):
            return None
    return _apart_from_atoms(codes, is_atom)


def _may_truly_recur(width: int, numbers: list[Column], finest: Column, rows: Column) -> bool:
    """Among codes, list prices and a few values, one value can truly go with one other."""
    recurs_often = ROWS_PER_CODE * finest.distinct <= finest.n
    if (recurs_often or width == 1) and all(column.profile.is_whole for column in numbers):
        return True
    # Two unrelated columns of readings would not both be as fine as their pairs.
    is_only_fine_one = sum(2 * column.distinct > rows.distinct for column in numbers) < 2
    if recurs_often and width > 1 and is_only_fine_one and _is_a_price_list(finest):
        return True
    fewest = max(2 * FEW, finest.n / ROWS_PER_CODE)
    return finest.profile.has_few_values and (len(numbers) == 1 or rows.distinct <= fewest)


def _is_a_price_list(column: Column) -> bool:
    """Whether it has round numbers far apart, of which some are far more popular than others."""
    sizes, step = column.profile.sizes, column.profile.step
    return bool(0 < step < np.median(column.profile.gaps) / 2 and sizes.var() > 2 * sizes.mean())


def _shows_the_same_excess(column: Column, table: Variable) -> bool:
    """Copies add as many equal pairs to each column as to the table.

    A link between codes adds them to the table alone, and favourite values to a column alone.
    """
    own, joint = Coincidences.among([column]), Coincidences.among(table.columns)
    excess = joint.equal - joint.adjacent
    # Pairs that differ elsewhere are no copies, and show how far the column's values are heaped.
    heaping = (1 + max(own.equal - joint.equal, 0)) / (1 + max(own.adjacent - joint.adjacent, 0))
    if not Coincidences(joint.equal, round(heaping * (1 + joint.adjacent))).are_beyond_rounding:
        return False
    times = 1 + excess / column.n  # One chance tie between two rows recurs among all their copies.
    noise = times * math.sqrt(3 * (own.adjacent + times**2))
    allowed = joint.adjacent + excess / 10 + STANDARD_ERRORS * noise
    return abs(own.equal - own.adjacent - excess) <= allowed
