"""Neighbour search in the k-d tree, nearer child first."""

import numpy as np

from mireg.kernels import lanes
from mireg.kernels.answers import Request, report
from mireg.kernels.arrays import Floats, Rows
from mireg.kernels.compiler import jit
from mireg.kernels.lanes import WIDTH
from mireg.kernels.norms import Norm
from mireg.kernels.shortlist import (
    GROUP,
    clear,
    finish,
    make_shortlist,
    may_enter,
    offer,
    offer_one,
    store_group,
)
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
    lists = make_shortlist(slots, np.bool_(neighbours is not None))
    stack = np.empty(STACK, np.uint32)
    size, leaves = packets.shape[1] * WIDTH, len(boxes) // 2
    span, found = packets_per_leaf(len(packets), leaves), lanes.empty(GROUP * WIDTH)
    for packet in range(start, stop):
        query, filled = packet * size, min(WIDTH, n_queries - packet * WIDTH)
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
                        worst = offer(lists, group, rows, place, neighbours)
                continue
            waiting = lanes.flags(wanted)
            while waiting:
                lane, waiting = lanes.lowest_flag(waiting), waiting & waiting - 1
                for other in range(first, end, GROUP):
                    group = totals_of_one(queries, query + lane, packets, other, norm)
                    hits = flags_within(group, lanes.broadcast(lists.bounds, lane))
                    if hits:
                        store_group(found, 0, group)
                    while hits:
                        hit, hits = np.uint32(lanes.lowest_flag(hits)), hits & hits - 1
                        row = rows[np.uint64(other * WIDTH + hit)]
                        offer_one(lists, lane, found[hit], row, neighbours)
            worst = lanes.load(lists.bounds, 0)
        finish(lists, neighbours)
        for lane in range(filled):
            row = query_rows[packet * WIDTH + lane]
            report(lists.totals, lists.ids, lane, WIDTH, row, norm, distances, neighbours)
