"""A balanced k-d tree in flat arrays, built from the columns' sort orders.

Rows are stored in *packets* of eight, column by column, so that a packet loads straight into
lanes. Nodes are numbered as in a heap, from 1, and each covers a run of whole packets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mireg.kernels import lanes
from mireg.kernels.arrays import Floats, Rows
from mireg.kernels.axis import Axis
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH
from mireg.kernels.threads import map_if_worthwhile, run_chunks

# Beyond this many columns, a packet's rows are far apart however they are grouped.
_WIDEST_SORTED_INTO_PACKETS = 16


class Tree(NamedTuple):
    """The packed rows and the nodes over them.

    Attributes:
        packets: Coordinates by packet, column and lane. Spare lanes hold infinity.
        rows: The row number at each place.
        boxes: For each node, its lowest and then its highest value in each column.
        splits: For each node, the column that its children divide.
        first_rows: For each node, its lowest row number.
    """

    packets: Floats
    rows: Rows
    boxes: Floats
    splits: Rows
    first_rows: Rows


def build_tree(axes: Sequence[Axis]) -> Tree:
    n, width = axes[0].n, len(axes)
    packet_depth = (-(-n // WIDTH)).bit_length() - 1
    # Boxes prune less as columns are added, so leaves grow.
    leaf_levels = 1 if width <= 3 else 2 if width <= 6 else 3 if width <= 12 else 4
    leaf_depth = max(0, packet_depth - leaf_levels + 1)
    depth = packet_depth + 1 if width <= _WIDEST_SORTED_INTO_PACKETS else leaf_depth
    sorted_axes = map_if_worthwhile(lambda a: (a.order, a.ranks, a.values), axes, 8 * n)
    lists, ranks, values = (np.stack(arrays) for arrays in zip(*sorted_axes, strict=True))
    spare, splits = np.empty_like(lists), np.zeros(2 << depth, np.uint32)
    for level in range(depth):
        arguments = (level, lists, spare, ranks, values, splits)
        run_chunks(_split, 1 << level, *arguments, nanoseconds=1 + n * width / (1 << level))
        lists, spare = spare, lists
    return pack(values, lists[0], splits[: 2 << leaf_depth])


def flat_tree(values: Floats) -> Tree:
    """A tree of one leaf, for brute force. ``values`` holds one column in each of its rows."""
    return pack(values, np.arange(values.shape[1], dtype=np.uint32), np.zeros(2, np.uint32))


def pack(values: Floats, order: Rows, splits: Rows) -> Tree:
    width, packets, nodes = len(values), -(-len(order) // WIDTH), len(splits)
    tree = Tree(
        lanes.empty(packets * width * WIDTH).reshape(packets, width, WIDTH),
        np.empty(packets * WIDTH, np.uint32),
        np.empty((nodes, 2, width)),
        splits,
        np.empty(nodes, np.uint32),
    )
    arguments = (values, order, tree.packets, tree.rows, tree.boxes, tree.first_rows)
    run_chunks(_pack_leaves, nodes // 2, *arguments, nanoseconds=6 * width * len(order) / nodes)
    _merge_boxes(tree.boxes, tree.first_rows)
    return tree


@inline
def packet_range(node: int, level: int, packets: int) -> tuple[int, int]:
    """The first packet under a node, and the one after its last."""
    across = node - (1 << level)
    return across * packets >> level, (across + 1) * packets >> level


@inline
def level_of_leaves(nodes: int) -> int:
    level = 0
    while 2 << level < nodes:
        level += 1
    return level


@jit
def _split(
    start: int,
    stop: int,
    level: int,
    lists: NDArray[np.uint32],
    divided: NDArray[np.uint32],
    ranks: NDArray[np.uint32],
    values: Floats,
    splits: Rows,
) -> None:
    """Halve one level's nodes across their widest columns, keeping every column's list sorted."""
    width, n = lists.shape
    packets = (n + WIDTH - 1) // WIDTH
    for node in range((1 << level) + start, (1 << level) + stop):
        first, end = packet_range(node, level, packets)
        low, high = np.uint32(first * WIDTH), np.uint32(min(end * WIDTH, n))
        middle = np.uint32(packet_range(2 * node, level + 1, packets)[1] * WIDTH)
        widest, extent = 0, -1.0
        for column in range(width):
            span = values[column, lists[column, high - 1]] - values[column, lists[column, low]]
            if span > extent:
                widest, extent = column, span
        splits[node] = widest
        rank = ranks[widest]
        pivot = rank[lists[widest, min(middle, np.uint32(high - 1))]]
        for column in range(width):
            source, target = lists[column], divided[column]
            if column == widest or not low < middle < high:
                for place in range(low, high):
                    target[place] = source[place]
                continue
            left, right = np.uint64(low), np.uint64(middle)
            for place in range(low, high):
                row = source[place]
                is_left = np.uint64(rank[row] < pivot)
                # Arithmetic in place of a branch, which would be a coin toss.
                target[right + (left - right) * is_left] = row
                left, right = left + is_left, right + np.uint64(1) - is_left


@jit
def _pack_leaves(
    start: int,
    stop: int,
    values: Floats,
    order: Rows,
    packets: Floats,
    rows: Rows,
    boxes: Floats,
    first_rows: Rows,
) -> None:
    n, leaves = len(order), len(boxes) // 2
    level = level_of_leaves(len(boxes))
    for node in range(leaves + start, leaves + stop):
        first, end = packet_range(node, level, len(packets))
        first_row = order[first * WIDTH]
        for column in range(len(values)):
            boxes[node, 0, column], boxes[node, 1, column] = np.inf, -np.inf
        for packet in range(first, end):
            filled = min(WIDTH, n - packet * WIDTH)
            for lane in range(WIDTH):
                rows[packet * WIDTH + lane] = order[packet * WIDTH + min(lane, filled - 1)]
                first_row = min(first_row, rows[packet * WIDTH + lane])
            for column in range(len(values)):
                low, high = boxes[node, 0, column], boxes[node, 1, column]
                for lane in range(WIDTH):
                    value = values[column, rows[packet * WIDTH + lane]]
                    low, high = min(low, value), max(high, value)
                    packets[packet, column, lane] = value if lane < filled else np.inf
                boxes[node, 0, column], boxes[node, 1, column] = low, high
        first_rows[node] = first_row


@jit
def _merge_boxes(boxes: Floats, first_rows: Rows) -> None:
    for node in range(len(boxes) // 2 - 1, 0, -1):
        left, right = 2 * node, 2 * node + 1
        first_rows[node] = min(first_rows[left], first_rows[right])
        for column in range(boxes.shape[2]):
            boxes[node, 0, column] = min(boxes[left, 0, column], boxes[right, 0, column])
            boxes[node, 1, column] = max(boxes[left, 1, column], boxes[right, 1, column])
