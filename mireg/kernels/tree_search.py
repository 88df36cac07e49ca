"""Search and counts in a k-d tree. Eight nearby queries walk it together, one in each lane."""

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.arrays import Counts, Floats, Rows
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH, Lanes
from mireg.kernels.norms import Norm, grow, limit_of
from mireg.kernels.shortlist import GROUP, Group, Request, clear, offer, precedes, report
from mireg.kernels.threads import run_chunks
from mireg.kernels.tree import Tree, level_of_leaves, packet_range

_STACK = 40


def search_tree(tree: Tree, queries: Tree, n_queries: int, request: Request) -> None:
    arguments = (queries.packets, queries.rows, n_queries, *tree, *request)
    cost = _packet_nanoseconds(tree) + 100 * request.slots
    run_chunks(_search, len(queries.packets), *arguments, nanoseconds=cost)


def count_in_tree(
    tree: Tree, n: int, queries: Tree, radii: Floats, strict: bool, norm: Norm
) -> Counts:
    """How many of the tree's ``n`` rows lie within each radius, less one for the query itself."""
    counts = np.empty(len(radii), np.int64)
    arguments = (queries.packets, queries.rows, tree.packets, tree.boxes, n, radii, strict, norm)
    cost = _packet_nanoseconds(tree)
    run_chunks(_count, len(queries.packets), *arguments, counts, nanoseconds=cost)
    return counts


def _packet_nanoseconds(tree: Tree) -> float:
    packets, width, _ = tree.packets.shape
    visited = packets if len(tree.boxes) == 2 else min(packets, 25 * 2 ** min(width, 30) // width)
    return float(2 * width * visited + 100)


@inline
def _totals(queries: Floats, query: int, packets: Floats, first: int, norm: Norm) -> Group:
    """The totals from a packet of queries to four rows, given their first flat positions."""
    a = b = c = d = lanes.splat(0.0)
    for offset in range(0, packets.shape[1] * WIDTH, WIDTH):
        x = lanes.load(queries, query + offset)
        a = grow(a, abs(lanes.broadcast(packets, first + offset) - x), norm)
        b = grow(b, abs(lanes.broadcast(packets, first + offset + 1) - x), norm)
        c = grow(c, abs(lanes.broadcast(packets, first + offset + 2) - x), norm)
        d = grow(d, abs(lanes.broadcast(packets, first + offset + 3) - x), norm)
    return a, b, c, d


@inline
def _box_totals(
    queries: Floats, query: int, boxes: Floats, node: int, norm: Norm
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
    level = level_of_leaves(len(boxes))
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
            first, end = packet_range(node, level, len(packets))
            for place in range(first * WIDTH, end * WIDTH, GROUP):
                group = _totals(queries, query, packets, (place >> 3) * size + (place & 7), norm)
                a, b, c, d = group
                least = lanes.minimum(lanes.minimum(a, b), lanes.minimum(c, d))
                if lanes.any_of(least <= worst):
                    worst = offer(totals, ids, group, rows, place, neighbours)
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
    stack, levels = np.empty(_STACK, np.uint32), np.empty(_STACK, np.uint32)
    limits = lanes.empty(_STACK * WIDTH)
    size, leaves = packets.shape[1] * WIDTH, len(boxes) // 2
    for packet in range(start, stop):
        query, filled = packet * size, min(WIDTH, len(radii) - packet * WIDTH)
        lanes.store(limits, 0, -1.0)
        for lane in range(filled):
            limits[lane] = limit_of(radii[query_rows[packet * WIDTH + lane]], strict, norm)
        found = lanes.splat(0.0)
        stack[0], levels[0], top = 1, 0, 1
        while top:
            top -= 1
            node, level = stack[np.uint32(top)], levels[np.uint32(top)]
            limit = lanes.load(limits, top * WIDTH)
            near, far = _box_totals(queries, query, boxes, node, norm)
            first, end = packet_range(node, level, len(packets))
            inside = far <= limit
            found = lanes.where(inside, found + (min(end * WIDTH, n) - first * WIDTH), found)
            limit = lanes.where(inside, -1.0, limit)
            if not lanes.any_of(near <= limit):
                continue
            if node < leaves:
                for child in range(2):
                    stack[np.uint32(top)], levels[np.uint32(top)] = 2 * node + 1 - child, level + 1
                    lanes.store(limits, top * WIDTH, limit)
                    top += 1
                continue
            other = lanes.splat(0.0)
            for place in range(first * WIDTH, end * WIDTH, GROUP):
                a, b, c, d = _totals(
                    queries, query, packets, (place >> 3) * size + (place & 7), norm
                )
                found = lanes.where(a <= limit, found + 1.0, found)
                other = lanes.where(b <= limit, other + 1.0, other)
                found = lanes.where(c <= limit, found + 1.0, found)
                other = lanes.where(d <= limit, other + 1.0, other)
            found += other
        lanes.store(limits, 0, found)
        for lane in range(filled):
            counts[query_rows[packet * WIDTH + lane]] = max(0, int(limits[lane]) - 1)
