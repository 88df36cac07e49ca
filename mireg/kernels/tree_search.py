"""Neighbour search in the k-d tree, nearer child first."""

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.answers import Request, report
from mireg.kernels.arrays import Floats, Rows
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH, Mask
from mireg.kernels.norms import LARGEST, Norm
from mireg.kernels.shortlist import (
    GROUP,
    Shortlist,
    clear,
    finish,
    make_shortlist,
    may_enter,
    offer,
    offer_one,
    store_group,
)
from mireg.kernels.sketch import NO_SKETCH, SHEET, Codes, build_sketch, code_of, packets_in_reach
from mireg.kernels.threads import run_chunks
from mireg.kernels.tree import Tree, packets_per_leaf
from mireg.kernels.tree_walk import (
    CROWD,
    STACK,
    box_totals,
    flags_within,
    packet_nanoseconds,
    totals_of_eight,
    totals_of_one,
    totals_of_packet,
)

_FEWEST_SKETCHED_COLUMNS = 4
# In this many columns, boxes prune so little that the walk is better cut short.
_MANY_COLUMNS, _SHEETS_PER_LEAF_IN_MANY = 16, 4
_EVERY_FOURTH_PACKET = 0x1111


def search_tree(tree: Tree, queries: Tree, n_queries: int, request: Request) -> None:
    packets, width, _ = tree.packets.shape
    sketch, leaves, cost = NO_SKETCH, len(tree.boxes) // 2, packet_nanoseconds(tree)
    if request.norm is None and width >= _FEWEST_SKETCHED_COLUMNS and packets > 2 * SHEET:
        sketch = build_sketch(tree)
        # Rows are ruled out a sheet at a time, so the walk takes larger nodes for its leaves.
        span = SHEET * (_SHEETS_PER_LEAF_IN_MANY if width > _MANY_COLUMNS else 1)
        leaves = max(1, min(leaves, leaves * packets_per_leaf(packets, leaves) // span))
    arguments = (queries.packets, queries.rows, n_queries, *tree, leaves, *sketch, *request)
    run_chunks(_search, -(-n_queries // WIDTH), *arguments, nanoseconds=cost + 100 * request.slots)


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
    leaves: int,
    codes: Codes,
    scale: float,
    slots: int,
    slack: float,
    norm: Norm,
    distances: Floats,
    neighbours: Rows | None,
) -> None:
    lists = make_shortlist(slots, neighbours is not None)
    stack, found = np.empty(STACK, np.uint32), lanes.empty(GROUP * WIDTH)
    query_codes = np.empty((WIDTH, codes.shape[1]), np.uint16)
    size, span = packets.shape[1] * WIDTH, packets_per_leaf(len(packets), leaves)
    sketched = norm is None and len(codes) > 0
    for packet in range(start, stop):
        query, filled = packet * size, min(WIDTH, n_queries - packet * WIDTH)
        for lane in range(WIDTH):
            for column in range(codes.shape[1]):
                query_codes[lane, column] = code_of(queries[packet, column, lane], scale)
        worst = clear(lists, neighbours)
        stack[0], top = 1, 1
        while top:
            top -= 1
            node = stack[np.uint32(top)]
            near = box_totals(queries, query, boxes, node, norm)[0] * slack
            wanted = may_enter(lists, near, first_rows[node], worst, neighbours)
            if not lanes.any_of(wanted):
                continue
            if node < leaves:
                split, left = splits[node], np.uint32(2 * node)
                nearer = queries[packet, split, np.uint32(filled // 2)] > boxes[left, 1, split]
                stack[np.uint32(top)], stack[np.uint32(top + 1)] = left + 1 - nearer, left + nearer
                top += 2
                continue
            leaf_end = min((node - leaves + 1) * span, len(packets))
            for first in range((node - leaves) * span, leaf_end, SHEET):
                end = min(first + SHEET, leaf_end)
                if _is_crowded(wanted, worst == LARGEST, sketched):
                    for place in range(first * WIDTH, end * WIDTH, GROUP):
                        group = totals_of_eight(queries, query, packets, place, norm)
                        a, b, c, d = group
                        least = lanes.minimum(lanes.minimum(a, b), lanes.minimum(c, d))
                        if lanes.any_of(least <= worst):
                            worst = offer(lists, group, rows, place, neighbours)
                    continue
                waiting = lanes.flags(wanted)
                while waiting:
                    lane, waiting = lanes.lowest_flag(waiting), waiting & waiting - 1
                    chosen = _EVERY_FOURTH_PACKET
                    if sketched:
                        bound, sheet = lists.bounds[np.uint64(lane)], first // SHEET
                        chosen = packets_in_reach(codes, scale, sheet, query_codes, lane, bound)
                    chosen &= (1 << end - first) - 1
                    while chosen:
                        other, chosen = first + lanes.lowest_flag(chosen), chosen & chosen - 1
                        hits = _look(
                            lists,
                            queries,
                            query,
                            lane,
                            packets,
                            other,
                            norm,
                            sketched,
                            found,
                            neighbours,
                        )
                        while hits:
                            hit, hits = np.uint32(lanes.lowest_flag(hits)), hits & hits - 1
                            row = rows[np.uint64(other * WIDTH + hit)]
                            offer_one(lists, lane, found[hit], row, neighbours)
                worst = lanes.load(lists.bounds, 0)
        finish(lists, neighbours)
        for lane in range(filled):
            row = query_rows[packet * WIDTH + lane]
            report(lists.totals, lists.ids, lane, row, norm, distances, neighbours)


@inline
def _is_crowded(wanted: Mask, unbounded: Mask, sketched: bool) -> bool:
    """Whether to serve all eight queries together. A sketch beats that once it has a radius."""
    return lanes.any_of(wanted & unbounded) if sketched else lanes.count(wanted) >= CROWD


@inline
def _look(
    lists: Shortlist,
    queries: Floats,
    query: int,
    lane: int,
    packets: Floats,
    first: int,
    norm: Norm,
    sketched: bool,
    found: Floats,
    neighbours: Rows | None,
) -> int:
    """Measure from one query to a packet that the sketch chose, or else to four from there.

    The totals go into ``found``. Returns a bit for each that is within the query's bound.
    """
    bound = lanes.broadcast(lists.bounds, lane)
    if sketched:
        totals = totals_of_packet(queries, query + lane, packets, first)
        lanes.store(found, 0, totals)
        return lanes.flags(totals < bound if neighbours is None else totals <= bound)
    group = totals_of_one(queries, query + lane, packets, first, norm)
    hits = flags_within(group, bound)
    if hits:
        store_group(found, 0, group)
    return hits
