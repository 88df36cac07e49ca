"""Max-norm neighbour search in many columns, where a tree prunes nothing.

The k-th neighbour among a small subsample bounds each row's radius. Whatever the distribution,
that ball holds only a few dozen rows, which the sieve lists for an exact look.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mireg.kernels import lanes
from mireg.kernels.answers import Request, insert_row, insert_total, report
from mireg.kernels.arrays import Floats, Rows
from mireg.kernels.axis import gather
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH
from mireg.kernels.norms import LARGEST
from mireg.kernels.points import Points
from mireg.kernels.sieve import (
    BLOCK,
    build_slabs,
    empty_tables,
    index_block,
    list_queries,
    rows_within,
)
from mireg.kernels.threads import run_chunks
from mireg.kernels.tree_search import search_tree

_FEWEST_COLUMNS, _FEWEST_ROWS = 16, 1000
# Each tile of queries indexes every block again, so tiles must be large to repay that.
_TILE = 6000


def search_sieve(points: Points, request: Request) -> bool:
    """Answer the request for every row, or return False if a tree would be quicker."""
    n, width, slots = points.n, points.width, request.slots
    # This size balances brute force on the subsample against the exact looks that it leaves.
    size = int(math.sqrt(n * slots * (175 / width + 2)))
    if width < _FEWEST_COLUMNS or not _FEWEST_ROWS <= n <= 8 << width or size > n // 2:
        return False
    subsample = points.take(np.random.default_rng(0).choice(n, size, replace=False))
    bounds = np.empty((n, 1))
    search_tree(subsample.unsorted, points.unsorted, n, Request(slots, 1.0, None, bounds, None))
    # Rows on the boundary change no distance, but may change which rows are named.
    strict = request.neighbours is None
    slabs, order, _ = build_slabs(points.axes, bounds[:, 0], strict)
    table = lanes.empty(n * -(-width // WIDTH) * WIDTH).reshape(n, -1)
    table[:, :width], table[:, width:] = points.values[order], 0
    worst = gather(bounds[:, 0], order) if strict else np.full(n, LARGEST)
    tiles = 2 * -(-n // (2 * _TILE))
    finished = np.zeros(tiles, np.bool_)
    arguments = (*slabs, order, table, worst, slots, request.distances, request.neighbours)
    # A mass of equal rows on the boundary would take far more looks than expected.
    looks = 8 * slots * n // size
    run_chunks(_search, tiles, looks, finished, *arguments, nanoseconds=n * n * width / tiles / 200)
    return bool(finished.all())


@inline
def _gap(table: Floats, first: int, second: int, at_most: float, scratch: Floats) -> float:
    """The max-norm distance between two rows of the table, or infinity if it is too large."""
    size, widest = table.shape[1], lanes.splat(0.0)
    for offset in range(0, size, WIDTH):
        gaps = lanes.load(table, first * size + offset) - lanes.load(table, second * size + offset)
        widest = lanes.maximum(widest, abs(gaps))
    if lanes.any_of(widest > at_most):
        return math.inf
    lanes.store(scratch, 0, widest)
    gap = 0.0
    for lane in range(WIDTH):
        gap = max(gap, scratch[lane])
    return gap


@jit
def _search(
    start: int,
    stop: int,
    looks_per_query: int,
    finished: NDArray[np.bool_],
    ranks: Rows,
    spans: Rows,
    reaches: Rows,
    order: Rows,
    table: Floats,
    worst: Floats,
    slots: int,
    distances: Floats,
    neighbours: Rows | None,
) -> None:
    n, width = ranks.shape
    directory, below = empty_tables(n, width)
    words, scratch = np.empty(WIDTH, np.uint64), np.empty(WIDTH)
    for tile in range(start, stop):
        low, high = tile * n // len(finished), (tile + 1) * n // len(finished)
        stride = high - low
        totals, ids = np.empty(slots * stride), np.empty(slots * stride)
        for slot in range(slots * stride):
            totals[slot], ids[slot] = worst[low + slot % stride], LARGEST
        queries, looks = np.empty(stride + 1, np.uint32), looks_per_query * stride
        for first in range(0, n, BLOCK):
            met = list_queries(spans, reaches, low, high, first, min(n, first + BLOCK), queries)
            if met:
                index_block(ranks, first, min(n, first + BLOCK), directory, below)
            for index in range(met):
                query = queries[index]
                lanes.store_bits(words, 0, rows_within(spans, query, directory, below))
                for word in range(WIDTH):
                    flags = np.int64(words[word])
                    while flags:
                        other = first + 64 * word + lanes.lowest_flag(int(flags))
                        flags, looks, lane = flags & flags - 1, looks - 1, query - low
                        last = totals[np.uint64((slots - 1) * stride + lane)]
                        gap = _gap(table, query, other, last, scratch)
                        if gap <= last and neighbours is None:
                            insert_total(totals, lane, stride, gap)
                        elif gap <= last:
                            insert_row(totals, ids, lane, stride, gap, float(order[other]))
            if looks < 0:
                return
        for lane in range(stride):
            report(totals, ids, lane, stride, order[low + lane], None, distances, neighbours)
        finished[tile] = True
