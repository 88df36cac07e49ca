"""Neighbour search in two columns, with no sort beyond those of the columns themselves.

One column (*across*) is cut into strips about as wide as a neighbourhood. Filling them in the
order of the other (*along*) leaves each strip sorted. Eight consecutive rows of a strip then scan
their own strip and those beside it, up and down, until nothing nearer can follow.
"""

from typing import NamedTuple

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.arrays import Counts, Floats, Rows
from mireg.kernels.axis import Axis
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH, Lanes
from mireg.kernels.norms import Norm, grow
from mireg.kernels.shortlist import GROUP, Request, clear, offer, report
from mireg.kernels.threads import run_chunks

# A strip ends when its width times its rows reaches this many times (k + 1) lengths of a strip.
_STRIP_AREA = 1.3
# No one width suits data whose density varies wildly, so a sample of the rows is tried first.
_SMALLEST_PROBED = 1500
_PROBE_STRIDE = 97
_PROBE_STEPS, _PROBE_STEPS_PER_SLOT = 40, 6


class Strips(NamedTuple):
    """The rows strip by strip, with a group of infinitely distant padding around each strip.

    Attributes:
        across: Each place's coordinate in the column that was cut.
        along: Its coordinate in the other column.
        rows: Its row number.
        blocks: Which block of the along order it is in.
        cuts: The rank at which each strip starts.
        ordered: The across column, sorted.
        entries: For each block and strip, the strip's first place in or after that block.
    """

    across: Floats
    along: Floats
    rows: Rows
    blocks: Rows
    cuts: Counts
    ordered: Floats
    entries: Rows


def search_strips(first: Axis, second: Axis, request: Request) -> bool:
    """Answer the request for every row, or return False if a tree would be quicker."""
    if first.n < 2 * WIDTH:
        return False
    across, along = first, second
    if second.ladder.spread[1] > 4 * first.ladder.spread[1]:
        across, along = second, first
    strips = _build(across, along, _STRIP_AREA * request.slots * along.ladder.spread[0])
    n, arguments = first.n, (*strips, *request)
    if n >= _SMALLEST_PROBED:
        probed = n // (WIDTH * _PROBE_STRIDE) + 1
        budget = probed * (_PROBE_STEPS + _PROBE_STEPS_PER_SLOT * request.slots)
        if not _search(0, n, _PROBE_STRIDE, budget, *arguments):
            return False
    run_chunks(_search, n, 1, 2**62, *arguments, nanoseconds=4 * request.slots)
    return True


def _build(across: Axis, along: Axis, area: float) -> Strips:
    n, ordered = across.n, across.ladder.values
    cuts = np.empty(n // WIDTH + 2, np.int64)
    count = _cut(ordered, area, cuts)
    size, block_bits = n + GROUP * (count + 1), count.bit_length()
    strips = Strips(
        np.empty(size),
        np.empty(size),
        np.empty(size, np.uint32),
        np.empty(size, np.uint32),
        cuts[: count + 1],
        ordered,
        np.empty(((n >> block_bits) + 1, count), np.uint32),
    )
    _fill(across.ranks, across.order, along.order, along.ladder.values, block_bits, *strips)
    return strips


@jit
def _cut(ordered: Floats, area: float, cuts: Counts) -> int:
    """Cut strips of at least eight rows, each as long as its area allows. Return their number."""
    n, count, first = len(ordered), 0, 0
    while first < n:
        cuts[count] = first
        count += 1
        low, high = first + WIDTH, n
        while low < high:
            middle = (low + high) // 2
            if (ordered[middle] - ordered[first]) * (middle - first) > area:
                high = middle
            else:
                low = middle + 1
        first = low if low + WIDTH <= n else n
    cuts[count] = n
    return count


@inline
def _place(rank: int, strip: int) -> int:
    return rank + GROUP * (strip + 1)


@jit
def _fill(
    across_ranks: Rows,
    across_order: Rows,
    along_order: Rows,
    along_ordered: Floats,
    block_bits: int,
    across: Floats,
    along: Floats,
    rows: Rows,
    blocks: Rows,
    cuts: Counts,
    ordered: Floats,
    entries: Rows,
) -> None:
    n, count = len(ordered), len(cuts) - 1
    # A strip has eight rows or more, so a rank's strip is that of its octet, or the next.
    octet_strip, free = np.empty(n // WIDTH + 1, np.uint32), np.empty(count, np.uint32)
    for strip in range(count):
        free[strip] = _place(cuts[strip], strip)
        for octet in range(-(-cuts[strip] // WIDTH), -(-cuts[strip + 1] // WIDTH)):
            octet_strip[octet] = strip
    for block in range(len(entries)):
        for strip in range(count):
            entries[block, strip] = free[strip]
        for index in range(block << block_bits, min(n, (block + 1) << block_bits)):
            along_rank = np.uint32(index)
            rank = across_ranks[along_order[along_rank]]
            home = octet_strip[np.uint32(rank >> 3)]
            home = np.uint32(home + (rank >= cuts[home + 1]))
            place = free[home]
            free[home] = place + 1
            rows[place], blocks[place] = rank, along_rank
    for strip in range(count + 1):
        first = _place(cuts[strip], strip)
        for pad in range(first - GROUP, first):
            across[pad], along[pad], rows[pad] = np.inf, np.inf, 0
        for index in range(first, _place(cuts[min(strip + 1, count)], strip)):
            place = np.uint32(index)
            across[place], along[place] = ordered[rows[place]], along_ordered[blocks[place]]
            rows[place], blocks[place] = across_order[rows[place]], blocks[place] >> block_bits


@inline
def _total(across: Floats, along: Floats, place: int, x: Lanes, y: Lanes, norm: Norm) -> Lanes:
    return _combine(
        abs(lanes.broadcast(across, place) - x), abs(lanes.broadcast(along, place) - y), norm
    )


@inline
def _combine(first_gap: Lanes, second_gap: Lanes, norm: Norm) -> Lanes:
    if norm is None:
        return lanes.maximum(first_gap, second_gap)
    return grow(grow(lanes.splat(0.0), first_gap, norm), second_gap, norm)


@inline
def _may_improve(least: Lanes, worst: Lanes, neighbours: Rows | None) -> bool:
    """An equal distance matters only when rows are named, since the lower row then wins."""
    return lanes.any_of(least < worst if neighbours is None else least <= worst)


@jit
def _search(
    start: int,
    stop: int,
    stride: int,
    budget: int,
    across: Floats,
    along: Floats,
    rows: Rows,
    blocks: Rows,
    cuts: Counts,
    ordered: Floats,
    entries: Rows,
    slots: int,
    slack: float,
    norm: Norm,
    distances: Floats,
    neighbours: Rows | None,
) -> bool:
    """Search for every ``stride``-th packet that starts among the given ranks, within budget."""
    totals, ids = lanes.empty(slots * WIDTH), lanes.empty(slots * WIDTH)
    home, rank = 0, start
    while True:
        while rank < stop and rank >= cuts[home + 1]:
            home += 1
        if rank >= stop:
            return True
        # Packets are counted from the strip's start, and the last one overlaps the one before.
        rank += (cuts[home] - rank) % WIDTH
        if rank >= min(stop, cuts[home + 1]):
            rank = min(stop, cuts[home + 1])
            continue
        overlap = max(0, rank + WIDTH - cuts[home + 1])
        packet = _place(rank - overlap, home)
        x, y = lanes.load(across, packet), lanes.load(along, packet)
        block = blocks[np.uint32(packet + WIDTH // 2)]
        worst = clear(totals, ids)
        strip, entry, gap, left, right = home, packet, lanes.splat(0.0), home - 1, home + 1
        while True:
            low, high = _place(cuts[strip], strip), _place(cuts[strip + 1], strip)
            for direction in (1, -1):
                edge = entry if direction > 0 else entry - 1  # The nearest place not yet seen.
                while low <= edge < high:
                    ahead = lanes.maximum((lanes.broadcast(along, edge) - y) * direction, 0.0)
                    if not _may_improve(_combine(gap, ahead, norm) * slack, worst, neighbours):
                        break
                    place = edge if direction > 0 else edge - GROUP + 1
                    group = (
                        _total(across, along, place, x, y, norm),
                        _total(across, along, place + 1, x, y, norm),
                        _total(across, along, place + 2, x, y, norm),
                        _total(across, along, place + 3, x, y, norm),
                    )
                    worst = offer(totals, ids, group, rows, place, neighbours)
                    edge += direction * GROUP
                    budget -= 1
            budget -= 1
            left_gap = x - (ordered[cuts[left + 1] - 1] if left >= 0 else -np.inf)
            right_gap = (ordered[cuts[right]] if right < len(cuts) - 1 else np.inf) - x
            zero = lanes.splat(0.0)
            go_left = _may_improve(_combine(left_gap, zero, norm) * slack, worst, neighbours)
            go_right = _may_improve(_combine(right_gap, zero, norm) * slack, worst, neighbours)
            if go_left and (not go_right or home - left <= right - home):
                strip, gap, left = left, left_gap, left - 1
            elif go_right:
                strip, gap, right = right, right_gap, right + 1
            else:
                break
            entry = entries[block, strip]
        for lane in range(overlap, WIDTH):
            report(totals, ids, lane, rows[np.uint32(packet + lane)], norm, distances, neighbours)
        if budget < 0:
            return False
        rank += stride * WIDTH - overlap
