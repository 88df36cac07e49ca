"""A 16-bit copy of a tree's coordinates, which rules rows out of a max-norm ball cheaply.

A coordinate's *code* counts grid steps, modulo 65,536. Rows that are near have near codes, so a
row whose code is far in any column needs no exact look. Rounding and wrapping only let more
rows through: the grid decides the speed, never the answer.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types
from numpy.typing import NDArray

from mireg.kernels import vectors
from mireg.kernels.arrays import Floats
from mireg.kernels.compiler import inline, jit
from mireg.kernels.lanes import WIDTH
from mireg.kernels.threads import run_chunks
from mireg.kernels.tree import Tree

Codes = NDArray[np.uint16]

SHEET = 16
"""The packets that are tested together."""
_SIZE = SHEET * WIDTH
# A typical leaf spans up to 2¹⁴ steps: fine enough to see the jitter of tied values, while a
# radius of twice that still fits in a code.
_BITS_ACROSS_A_LEAF = 14
_LEAVES_SAMPLED = 32


class Sketch(NamedTuple):
    """The codes by sheet, column, lane and packet, and the grid's steps in one unit."""

    codes: Codes
    scale: float


NO_SKETCH = Sketch(np.empty((0, 0, WIDTH, SHEET), np.uint16), 1.0)


def build_sketch(tree: Tree) -> Sketch:
    packets, width, _ = tree.packets.shape
    leaves = len(tree.boxes) // 2
    boxes = tree.boxes[leaves :: 1 + leaves // _LEAVES_SAMPLED]
    extents = sorted(e for e in (boxes[:, 1] - boxes[:, 0]).max(axis=1).tolist() if e > 0) or [1.0]
    # A power of two scales every coordinate exactly.
    scale = 2.0 ** min(_BITS_ACROSS_A_LEAF - math.frexp(extents[len(extents) // 2])[1], 1000)
    codes = np.empty((-(-packets // SHEET), width, WIDTH, SHEET), np.uint16)
    run_chunks(_encode, len(codes), tree.packets, scale, codes, nanoseconds=_SIZE * width)
    return Sketch(codes, scale)


@inline
def code_of(value: float, scale: float) -> np.uint16:
    return np.uint16(np.int64(np.floor(max(-(2.0**62), min(value * scale, 2.0**62)))))


@inline
def packets_in_reach(
    codes: Codes, scale: float, sheet: int, queries: Codes, lane: int, radius: float
) -> int:
    """One bit for each of a sheet's packets that may hold a row within a query's radius."""
    width = codes.shape[1]
    # One step allows for the two floors, and one for a difference that was rounded down.
    steps = int(min(radius * scale, 2.0**15 - 2)) + 2
    first = sheet * width * _SIZE
    # Less the lowest code in reach, a code that lies below it wraps round to a large number.
    widest = _load(codes, first) - (np.int64(queries[lane, 0]) - steps)
    for column in range(1, width):
        lowest = np.int64(queries[lane, np.uint64(column)]) - steps
        widest = _maximum(widest, _load(codes, first + column * _SIZE) - lowest)
    return _packets_at_most(widest, min(2 * steps, 2**16 - 1))


@jit
def _encode(start: int, stop: int, packets: Floats, scale: float, codes: Codes) -> None:
    for packet in range(start * SHEET, stop * SHEET):
        source = min(packet, len(packets) - 1)
        sheet, place = np.uint64(packet) // np.uint64(SHEET), np.uint64(packet) % np.uint64(SHEET)
        for column in range(packets.shape[1]):
            for lane in range(WIDTH):
                codes[sheet, column, lane, place] = code_of(packets[source, column, lane], scale)


def _load(codes: Codes, start: int) -> Any:
    """One column of a sheet, as a single vector. As in `lanes`, the body gives the meaning."""
    return codes.ravel()[start : start + _SIZE]


def _maximum(a: Any, b: Any) -> Any:
    return np.maximum(a, b)


def _packets_at_most(column: Any, limit: int) -> int:
    return int((column.reshape(WIDTH, SHEET).min(axis=0) <= limit) @ 2 ** np.arange(SHEET))


def _emit_pick(builder: Any, symbol: str, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_unsigned(symbol, a, b), a, b)


def _emit_packets_at_most(builder: Any, column: Any, limit: Any) -> Any:
    while (half := column.type.count // 2) >= SHEET:
        halves = (vectors.shuffle(builder, column, [*range(at, at + half)]) for at in (0, half))
        column = _emit_pick(builder, "<", *halves)
    limits = vectors.repeat(builder, builder.trunc(limit, ir.IntType(16)), SHEET)
    return vectors.flags(builder, builder.icmp_unsigned("<=", column, limits))


_COLUMN = vectors.VectorType("sheet_column", ir.IntType(16), _SIZE, types.uint16)
vectors.define(
    _load,
    _COLUMN,
    (vectors.array_of(types.uint16), vectors.INDEX),
    lambda builder, data, start: builder.load(
        vectors.address(builder, data, start, _SIZE), align=2
    ),
)
vectors.define(operator.sub, _COLUMN, (_COLUMN, _COLUMN), ir.IRBuilder.sub)
vectors.define(_maximum, _COLUMN, (_COLUMN, _COLUMN), lambda b, *pair: _emit_pick(b, ">", *pair))
vectors.define(_packets_at_most, vectors.INDEX, (_COLUMN, vectors.INDEX), _emit_packets_at_most)
