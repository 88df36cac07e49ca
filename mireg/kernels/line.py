"""Search and counts in one column, along its sorted values."""

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.arrays import Counts, Floats, Rows
from mireg.kernels.axis import FAN, FAN_BITS, Axis
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH
from mireg.kernels.norms import limit_of
from mireg.kernels.threads import run_chunks

# Rows descend the search tree in blocks, level by level, so that no step waits on the one before.
_BLOCK = 32


def kth_distance_on_line(axis: Axis, k: int) -> Floats:
    radii = np.empty(axis.n)
    padded = np.concatenate([np.full(k, -np.inf), axis.ladder.values, np.full(k + WIDTH, np.inf)])
    run_chunks(_kth_distance, axis.n, padded, axis.order, k, radii, nanoseconds=2 + k / 8)
    return radii


def count_on_line(axis: Axis, radii: Floats, strict: bool) -> Counts:
    counts = np.empty(axis.n, np.int64)
    _locate_all(axis, radii, strict, counts, np.empty((0, 2), np.uint32))
    return counts


def spans_on_line(axis: Axis, radii: Floats, strict: bool) -> Rows:
    """For each row, the first rank within its radius and the one after the last."""
    spans = np.empty((axis.n, 2), np.uint32)
    _locate_all(axis, radii, strict, np.empty(0, np.int64), spans)
    return spans


def _locate_all(axis: Axis, radii: Floats, strict: bool, counts: Counts, spans: Rows) -> None:
    arguments = (*axis.ladder.rungs, axis.order, radii, strict, counts, spans)
    run_chunks(_locate, axis.n, *arguments, nanoseconds=8)


@jit
def _kth_distance(
    start: int, stop: int, padded: Floats, order: Rows, k: int, radii: Floats
) -> None:
    """The k nearest are a run around the row: take the run of k + 1 that reaches least far."""
    found = np.empty(WIDTH)
    for first in range(start, stop, WIDTH):
        centre, least = lanes.load(padded, first + k), lanes.splat(np.inf)
        for left in range(first, first + k + 1):
            below, above = centre - lanes.load(padded, left), lanes.load(padded, left + k) - centre
            least = lanes.minimum(least, lanes.maximum(below, above))
        lanes.store(found, 0, abs(least))
        for lane in range(min(WIDTH, stop - first)):
            radii[order[first + lane]] = found[lane]


@inline
def _starting_level(rungs: Floats, n: int, first: int, last: int, reach: float) -> int:
    """The lowest level at which one window on each side spans all that the block can reach."""
    level = 0
    while True:
        shift = level * FAN_BITS
        high, low = ((first >> shift) + FAN) << shift, ((last >> shift) - FAN + 1) << shift
        if (high > n or rungs[high] - rungs[last] > reach) and (
            low <= 0 or rungs[first] - rungs[low] > reach
        ):
            return level
        level += 1


@jit
def _locate(
    start: int,
    stop: int,
    rungs: Floats,
    starts: Counts,
    order: Rows,
    radii: Floats,
    strict: bool,
    counts: Counts,
    spans: Rows,
) -> None:
    """Find the last value within reach above each row, and the last out of reach below it.

    Both tests use the difference from the row's value, computed as it was for the radius.
    Searching for value ± radius would round differently and miss the neighbour on the boundary.
    Whichever of ``counts`` and ``spans`` is not empty takes the answer.
    """
    limits, highs, lows = np.empty(_BLOCK), np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    for first in range(start, stop, _BLOCK):
        size, reach = min(_BLOCK, stop - first), 0.0
        rows = order[first : first + size]
        for i in range(size):
            limits[i] = limit_of(radii[rows[i]], strict, None)
            reach = max(reach, limits[i])
        top = _starting_level(rungs, len(order), first + 1, first + size, reach)
        for i in range(size):
            highs[i] = (first + 1) >> top * FAN_BITS
            lows[i] = max(0, ((first + size) >> top * FAN_BITS) - FAN + 1)
        for level in range(top, -1, -1):
            base, widen = starts[level], FAN_BITS if level else 0
            for i in range(size):
                centre = lanes.broadcast(rungs, first + 1 + i)
                limit = lanes.maximum(lanes.broadcast(limits, i), 0.0)
                high, low = highs[i], lows[i]
                up = lanes.count(lanes.load(rungs, base + high) - centre <= limit)
                up += lanes.count(lanes.load(rungs, base + high + WIDTH) - centre <= limit)
                down = lanes.count(centre - lanes.load(rungs, base + low) > limit)
                down += lanes.count(centre - lanes.load(rungs, base + low + WIDTH) > limit)
                highs[i], lows[i] = (high + up - 1) << widen, (low + down - 1) << widen
        for i in range(size):
            low, high = lows[i], highs[i] if limits[i] >= 0 else lows[i]
            if len(counts):
                counts[rows[i]] = max(0, high - low - 1)
            else:
                spans[rows[i], 0], spans[rows[i], 1] = low, high
