"""Neighbour search in the k-d tree, nearer child first."""

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.arrays import Floats, Rows
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH
from mireg.kernels.norms import Norm
from mireg.kernels.shortlist import GROUP, Group, Request, clear, insert, offer, precedes, report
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
)


def search_tree(tree: Tree, queries: Tree, n_queries: int, request: Request) -> None:
    arguments = (queries.packets, queries.rows, n_queries, *tree, *request)
    cost = packet_nanoseconds(tree) + 100 * request.slots
    run_chunks(_search, -(-n_queries // WIDTH), *arguments, nanoseconds=cost)


@inline
def _spill(group: Group, out: Floats) -> None:
    a, b, c, d = group
    lanes.store(out, 0, a)
    lanes.store(out, WIDTH, b)
    lanes.store(out, 2 * WIDTH, c)
    lanes.store(out, 3 * WIDTH, d)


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
    stack = np.empty(STACK, np.uint32)
    size, leaves, last = packets.shape[1] * WIDTH, len(boxes) // 2, (slots - 1) * WIDTH
    span, found = packets_per_leaf(len(packets), leaves), lanes.empty(GROUP * WIDTH)
    for packet in range(start, stop):
        query, filled = packet * size, min(WIDTH, n_queries - packet * WIDTH)
        worst = clear(totals, ids)
        stack[0], top = 1, 1
        while top:
            top -= 1
            node = stack[np.uint32(top)]
            near = box_totals(queries, query, boxes, node, norm)[0] * slack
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
            if lanes.count(wanted) >= CROWD:
                for place in range(first * WIDTH, end * WIDTH, GROUP):
                    group = totals_of_eight(queries, query, packets, place, norm)
                    a, b, c, d = group
                    least = lanes.minimum(lanes.minimum(a, b), lanes.minimum(c, d))
                    if lanes.any_of(least <= worst):
                        worst = offer(totals, ids, group, rows, place, neighbours)
                continue
            waiting = lanes.flags(wanted)
            while waiting:
                lane, waiting = lanes.lowest_flag(waiting), waiting & waiting - 1
                for other in range(first, end, GROUP):
                    group = totals_of_one(queries, query + lane, packets, other, norm)
                    hits = flags_within(group, lanes.broadcast(totals, last + lane))
                    if hits:
                        _spill(group, found)
                    while hits:
                        hit, hits = np.uint32(lanes.lowest_flag(hits)), hits & hits - 1
                        row = float(rows[np.uint64(other * WIDTH + hit)])
                        insert(totals, ids, lane, WIDTH, found[hit], row, neighbours)
            worst = lanes.load(totals, last)
        for lane in range(filled):
            report(
                totals,
                ids,
                lane,
                WIDTH,
                query_rows[packet * WIDTH + lane],
                norm,
                distances,
                neighbours,
            )
