"""Search and counts in a k-d tree.

Eight nearby queries walk it together, one in each lane. At a leaf that only a few of them need,
the lanes turn round: each of those queries meets the leaf's rows eight at a time.
"""

from typing import Any

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.arrays import Counts, Floats, Rows
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH, Lanes, Mask
from mireg.kernels.norms import Norm, grow, limit_of
from mireg.kernels.shortlist import GROUP, Group, Request, clear, insert, offer, precedes, report
from mireg.kernels.threads import run_chunks
from mireg.kernels.tree import Tree, packets_per_leaf

_STACK = 40
# With this many lanes wanting a leaf, it is quicker to serve all eight together.
_CROWD = 6


def search_tree(tree: Tree, queries: Tree, n_queries: int, request: Request) -> None:
    arguments = (queries.packets, queries.rows, n_queries, *tree, *request)
    cost = _packet_nanoseconds(tree) + 100 * request.slots
    run_chunks(_search, -(-n_queries // WIDTH), *arguments, nanoseconds=cost)


def count_in_tree(
    tree: Tree, n: int, queries: Tree, radii: Floats, strict: bool, norm: Norm
) -> Counts:
    """How many of the tree's ``n`` rows lie within each radius, less one for the query itself."""
    counts = np.empty(len(radii), np.int64)
    arguments = (queries.packets, queries.rows, tree.packets, tree.boxes, n, radii, strict, norm)
    cost = _packet_nanoseconds(tree)
    run_chunks(_count, -(-len(radii) // WIDTH), *arguments, counts, nanoseconds=cost)
    return counts


def _packet_nanoseconds(tree: Tree) -> float:
    packets, width, _ = tree.packets.shape
    visited = packets if len(tree.boxes) == 2 else min(packets, 25 * 2 ** min(width, 30) // width)
    return float(2 * width * visited + 100)


@inline
def _totals(queries: Floats, query: int, packets: Floats, place: int, norm: Norm) -> Group:
    """The totals from the packet of queries at a flat position to the four rows from a place."""
    first = (place >> 3) * packets.shape[1] * WIDTH + (place & 7)
    a = b = c = d = lanes.splat(0.0)
    for offset in range(0, packets.shape[1] * WIDTH, WIDTH):
        x = lanes.load(queries, query + offset)
        a = grow(a, abs(lanes.broadcast(packets, first + offset) - x), norm)
        b = grow(b, abs(lanes.broadcast(packets, first + offset + 1) - x), norm)
        c = grow(c, abs(lanes.broadcast(packets, first + offset + 2) - x), norm)
        d = grow(d, abs(lanes.broadcast(packets, first + offset + 3) - x), norm)
    return a, b, c, d


@inline
def _totals_of_one(queries: Floats, query: int, packets: Floats, packet: int, norm: Norm) -> Group:
    """The totals from the one query at a flat position to four packets of rows."""
    size = packets.shape[1] * WIDTH
    a = b = c = d = lanes.splat(0.0)
    for offset in range(0, size, WIDTH):
        x, first = lanes.broadcast(queries, query + offset), packet * size + offset
        a = grow(a, abs(lanes.load(packets, first) - x), norm)
        b = grow(b, abs(lanes.load(packets, first + size) - x), norm)
        c = grow(c, abs(lanes.load(packets, first + 2 * size) - x), norm)
        d = grow(d, abs(lanes.load(packets, first + 3 * size) - x), norm)
    return a, b, c, d


@inline
def _flags_within(group: Group, limit: Lanes) -> int:
    """One bit for each of a group's 32 totals that is at most the limit."""
    a, b, c, d = group
    low = lanes.flags(a <= limit) | lanes.flags(b <= limit) << WIDTH
    return low | (lanes.flags(c <= limit) | lanes.flags(d <= limit) << WIDTH) << 2 * WIDTH


@inline
def _one_if(mask: Mask) -> Lanes:
    return lanes.where(mask, 1.0, 0.0)


@inline
def _spill(group: Group, out: Floats) -> None:
    a, b, c, d = group
    lanes.store(out, 0, a)
    lanes.store(out, WIDTH, b)
    lanes.store(out, 2 * WIDTH, c)
    lanes.store(out, 3 * WIDTH, d)


@inline
def _box_totals(
    queries: Floats, query: int, boxes: Floats, node: Any, norm: Norm
) -> tuple[Lanes, Lanes]:
    """The least and the greatest total that any row in a node's box can have."""
    width = boxes.shape[2]
    near = far = lanes.splat(0.0)
    for column in range(width):
        x = lanes.load(queries, query + column * WIDTH)
        low = lanes.broadcast(boxes, 2 * node * width + column)
        high = lanes.broadcast(boxes, (2 * node + 1) * width + column)
        gap = lanes.maximum(low - x, x - high)
        near = grow(near, gap if norm is None else lanes.maximum(gap, 0.0), norm)
        far = grow(far, lanes.maximum(x - low, high - x), norm)
    return near, far


@jit
def _search(
    start: int,
    stop: int,
    queries: Floats,
    query_rows: Rows,
    n_queries: int,
    packets: Floats,
    rows: Rows,
    boxes: Floats,
    splits: Rows,
    first_rows: Rows,
    slots: int,
    slack: float,
    norm: Norm,
    distances: Floats,
    neighbours: Rows | None,
) -> None:
    totals, ids = lanes.empty(slots * WIDTH), lanes.empty(slots * WIDTH)
    stack = np.empty(_STACK, np.uint32)
    size, leaves, last = packets.shape[1] * WIDTH, len(boxes) // 2, (slots - 1) * WIDTH
    span, found = packets_per_leaf(len(packets), leaves), lanes.empty(GROUP * WIDTH)
    for packet in range(start, stop):
        query, filled = packet * size, min(WIDTH, n_queries - packet * WIDTH)
        worst = clear(totals, ids)
        stack[0], top = 1, 1
        while top:
            top -= 1
            node = stack[np.uint32(top)]
            near = _box_totals(queries, query, boxes, node, norm)[0] * slack
            # Asking for a strict improvement keeps masses of equal rows from being searched.
            if neighbours is None:
                wanted = near < worst
            else:
                wanted = precedes(near, lanes.splat(first_rows[node]), worst, lanes.load(ids, last))
            if not lanes.any_of(wanted):
                continue
            if node < leaves:
                column, left = splits[node], np.uint32(2 * node)
                nearer = queries[packet, column, np.uint32(filled // 2)] > boxes[left, 1, column]
                stack[np.uint32(top)], stack[np.uint32(top + 1)] = left + 1 - nearer, left + nearer
                top += 2
                continue
            first, end = (node - leaves) * span, min((node - leaves + 1) * span, len(packets))
            if lanes.count(wanted) >= _CROWD:
                for place in range(first * WIDTH, end * WIDTH, GROUP):
                    group = _totals(queries, query, packets, place, norm)
                    a, b, c, d = group
                    least = lanes.minimum(lanes.minimum(a, b), lanes.minimum(c, d))
                    if lanes.any_of(least <= worst):
                        worst = offer(totals, ids, group, rows, place, neighbours)
                continue
            waiting = lanes.flags(wanted)
            while waiting:
                lane, waiting = lanes.lowest_flag(waiting), waiting & waiting - 1
                for other in range(first, end, GROUP):
                    group = _totals_of_one(queries, query + lane, packets, other, norm)
                    hits = _flags_within(group, lanes.broadcast(totals, last + lane))
                    if hits:
                        _spill(group, found)
                    while hits:
                        hit, hits = np.uint32(lanes.lowest_flag(hits)), hits & hits - 1
                        row = float(rows[np.uint64(other * WIDTH + hit)])
                        insert(totals, ids, lane, found[hit], row, neighbours)
            worst = lanes.load(totals, last)
        for lane in range(filled):
            report(
                totals, ids, lane, query_rows[packet * WIDTH + lane], norm, distances, neighbours
            )


@jit
def _count(
    start: int,
    stop: int,
    queries: Floats,
    query_rows: Rows,
    packets: Floats,
    boxes: Floats,
    n: int,
    radii: Floats,
    strict: bool,
    norm: Norm,
    counts: Counts,
) -> None:
    # A lane that has counted a whole node goes on to its children with a limit that nothing meets.
    stack, spans = np.empty(_STACK, np.uint32), np.empty(_STACK, np.uint32)
    limits, tallies = lanes.empty(_STACK * WIDTH), lanes.empty(WIDTH)
    size, leaves = packets.shape[1] * WIDTH, len(boxes) // 2
    whole = packets_per_leaf(len(packets), leaves) * leaves
    for packet in range(start, stop):
        query, filled = packet * size, min(WIDTH, len(radii) - packet * WIDTH)
        lanes.store(limits, 0, -1.0)
        lanes.store(tallies, 0, 0.0)
        for lane in range(filled):
            limits[lane] = limit_of(radii[query_rows[packet * WIDTH + lane]], strict, norm)
        found = lanes.splat(0.0)
        stack[0], spans[0], top = 1, whole, 1
        while top:
            top -= 1
            node, span = np.int64(stack[np.uint32(top)]), np.int64(spans[np.uint32(top)])
            first, limit = node * span - whole, lanes.load(limits, top * WIDTH)
            near, far = _box_totals(queries, query, boxes, node, norm)
            inside, held = far <= limit, max(0, min(span * WIDTH, n - first * WIDTH))
            found = lanes.where(inside, found + held, found)
            wanted = (near <= limit) & (far > limit)
            if not lanes.any_of(wanted):
                continue
            if node < leaves:
                for child in range(2):
                    stack[np.uint32(top)], spans[np.uint32(top)] = 2 * node + 1 - child, span // 2
                    lanes.store(limits, top * WIDTH, lanes.where(wanted, limit, -1.0))
                    top += 1
                continue
            waiting, end = lanes.flags(wanted), min(first + span, len(packets))
            if lanes.count(wanted) >= _CROWD:
                waiting, limit = 0, lanes.where(wanted, limit, -1.0)
                for place in range(first * WIDTH, end * WIDTH, GROUP):
                    a, b, c, d = _totals(queries, query, packets, place, norm)
                    found += (_one_if(a <= limit) + _one_if(b <= limit)) + (
                        _one_if(c <= limit) + _one_if(d <= limit)
                    )
            while waiting:
                lane, waiting = lanes.lowest_flag(waiting), waiting & waiting - 1
                own_limit = lanes.broadcast(limits, top * WIDTH + lane)
                for other in range(first, end, GROUP):
                    group = _totals_of_one(queries, query + lane, packets, other, norm)
                    tallies[np.uint32(lane)] += lanes.count_ones(_flags_within(group, own_limit))
        lanes.store(tallies, 0, found + lanes.load(tallies, 0))
        for lane in range(filled):
            counts[query_rows[packet * WIDTH + lane]] = max(0, int(tallies[lane]) - 1)
