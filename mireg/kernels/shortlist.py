"""The nearest candidates so far, for eight queries at once. Strips and tree share it.

``totals`` holds a sorted list in each lane. ``ids`` holds the matching row numbers, or is None
when only distances are wanted, which compiles to a bare chain of minima and maxima.
"""

from typing import NamedTuple

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.arrays import Floats, Rows
from mireg.kernels.compiler import inline
from mireg.kernels.lanes import WIDTH, Lanes, Mask
from mireg.kernels.norms import LARGEST, Norm, distance_of

GROUP = 4
"""Candidates are offered four at a time, which hides the wait on each slot's load and store."""

Group = tuple[Lanes, Lanes, Lanes, Lanes]


class Request(NamedTuple):
    """What a search should find.

    Attributes:
        slots: How many nearest rows to keep, the query's own row included if it is among them.
        slack: A box is passed over once this multiple of its total cannot beat the last slot.
        norm: The norm.
        distances: Output, one row per query: the last slot, or with ``neighbours`` all of them.
        neighbours: Output for the rows' numbers without the query's own, or None.
    """

    slots: int
    slack: float
    norm: Norm
    distances: Floats
    neighbours: Rows | None


@inline
def clear(totals: Floats, ids: Floats) -> Lanes:
    """Empty the lists, and return the total to beat."""
    for slot in range(0, len(totals), WIDTH):
        lanes.store(totals, slot, LARGEST)
        lanes.store(ids, slot, LARGEST)
    return lanes.splat(LARGEST)


@inline
def _exchange(kept: Lanes, offered: Lanes) -> tuple[Lanes, Lanes]:
    return lanes.minimum(kept, offered), lanes.maximum(kept, offered)


@inline
def precedes(total: Lanes, row: Lanes, other_total: Lanes, other_row: Lanes) -> Mask:
    """Where a candidate is nearer than another. Equal distances go to the lower row."""
    return (total < other_total) | ((total == other_total) & (row < other_row))


@inline
def _exchange_rows(
    kept: tuple[Lanes, Lanes], offered: tuple[Lanes, Lanes]
) -> tuple[tuple[Lanes, Lanes], tuple[Lanes, Lanes]]:
    swap = precedes(offered[0], offered[1], kept[0], kept[1])
    nearer, farther = _exchange(kept[0], offered[0])
    return (
        (nearer, lanes.where(swap, offered[1], kept[1])),
        (farther, lanes.where(swap, kept[1], offered[1])),
    )


@inline
def offer(
    totals: Floats, ids: Floats, group: Group, rows: Rows, first: int, neighbours: Rows | None
) -> Lanes:
    """Merge in the totals of ``rows[first : first + 4]``, and return the new total to beat."""
    a, b, c, d = group
    if neighbours is None:
        kept = a
        for slot in range(0, len(totals), WIDTH):
            kept, a = _exchange(lanes.load(totals, slot), a)
            kept, b = _exchange(kept, b)
            kept, c = _exchange(kept, c)
            kept, d = _exchange(kept, d)
            lanes.store(totals, slot, kept)
        return kept
    worst = lanes.load(totals, len(totals) - WIDTH)
    if not lanes.any_of(lanes.minimum(lanes.minimum(a, b), lanes.minimum(c, d)) <= worst):
        return worst
    e, f = (a, lanes.splat(rows[first])), (b, lanes.splat(rows[first + 1]))
    g, h = (c, lanes.splat(rows[first + 2])), (d, lanes.splat(rows[first + 3]))
    held = e
    for slot in range(0, len(totals), WIDTH):
        held, e = _exchange_rows((lanes.load(totals, slot), lanes.load(ids, slot)), e)
        held, f = _exchange_rows(held, f)
        held, g = _exchange_rows(held, g)
        held, h = _exchange_rows(held, h)
        lanes.store(totals, slot, held[0])
        lanes.store(ids, slot, held[1])
    return held[0]


@inline
def insert(
    totals: Floats,
    ids: Floats,
    lane: int,
    stride: int,
    total: float,
    row: float,
    neighbours: Rows | None,
) -> None:
    """Offer one candidate to one lane's list. ``stride`` is the number of lanes."""
    if neighbours is None:
        for slot in range(np.uint64(lane), np.uint64(len(totals)), np.uint64(stride)):
            totals[slot], total = min(totals[slot], total), max(totals[slot], total)
        return
    place = len(totals) + lane
    while place >= stride:
        before = np.uint64(place - stride)
        if not precedes(total, row, totals[before], ids[before]):
            break
        if place < len(totals):
            totals[np.uint64(place)], ids[np.uint64(place)] = totals[before], ids[before]
        place -= stride
    if place < len(totals):
        totals[np.uint64(place)], ids[np.uint64(place)] = total, row


@inline
def report(
    totals: Floats,
    ids: Floats,
    lane: int,
    stride: int,
    row: np.uint32,
    norm: Norm,
    distances: Floats,
    neighbours: Rows | None,
) -> None:
    """Write one lane's answer for the query ``row``."""
    if neighbours is None:
        distances[row, 0] = distance_of(totals[len(totals) - stride + lane], norm)
        return
    slot = lane
    for place in range(neighbours.shape[1]):
        slot += stride * (ids[slot] == row)
        distances[row, place] = distance_of(totals[slot], norm)
        neighbours[row, place] = np.uint32(ids[slot])
        slot += stride
