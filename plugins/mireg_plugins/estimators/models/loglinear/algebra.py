"""Arithmetic on small matrices whose rows are padded with zeros to a whole number of lanes.

Explicit lanes fix the order of every sum, so the bits do not depend on the compiler.
"""

import numpy as np

from mireg import kernels
from mireg.kernels import lanes
from mireg.stats import Floats

WIDTH = lanes.WIDTH


@kernels.helper
def blank(rows: int, columns: int) -> Floats:
    return np.zeros((rows, (columns + WIDTH - 1) // WIDTH * WIDTH))


@kernels.helper
def transposed(matrix: Floats) -> Floats:
    flipped = blank(matrix.shape[1], len(matrix))
    for i in range(len(matrix)):
        for j in range(matrix.shape[1]):
            flipped[j, i] = matrix[i, j]
    return flipped


@kernels.helper
def squared(matrix: Floats) -> Floats:
    squares = blank(len(matrix), matrix.shape[1])
    for at in range(0, matrix.size, WIDTH):
        lanes.store(squares, at, lanes.load(matrix, at) * lanes.load(matrix, at))
    return squares


@kernels.helper
def product(left: Floats, right: Floats) -> Floats:
    """``left @ right``. Whichever is longer along the shared axis is cut to the other."""
    (height, stride), width = left.shape, right.shape[1]
    result = np.empty((height, width))
    # Four rows at a time keep four sums in flight. Past the end, the last row is done again.
    for a in range(0, height, 4):
        b, c, d = min(a + 1, height - 1), min(a + 2, height - 1), min(a + 3, height - 1)
        for j in range(0, width, WIDTH):
            of_a = of_b = of_c = of_d = lanes.splat(0.0)
            for k in range(min(stride, len(right))):
                along = lanes.load(right, k * width + j)
                of_a += lanes.broadcast(left, a * stride + k) * along
                of_b += lanes.broadcast(left, b * stride + k) * along
                of_c += lanes.broadcast(left, c * stride + k) * along
                of_d += lanes.broadcast(left, d * stride + k) * along
            lanes.store(result, a * width + j, of_a)
            lanes.store(result, b * width + j, of_b)
            lanes.store(result, c * width + j, of_c)
            lanes.store(result, d * width + j, of_d)
    return result


@kernels.inline
def dot(first: Floats, second: Floats) -> float:
    """The sum of the products of two matrices' cells."""
    total = lanes.splat(0.0)
    for at in range(0, first.size, WIDTH):
        total += lanes.load(first, at) * lanes.load(second, at)
    return lanes.total(total)


@kernels.inline
def exp(power: lanes.Lanes) -> lanes.Lanes:
    """A short series at power / 64, squared six times: good to 1e-7 of any ratio in a table."""
    t = lanes.minimum(lanes.maximum(power, -40.0), 40.0) * (1 / 64)
    square = t * t  # By Estrin's scheme, fewer steps wait for each other than by Horner's.
    higher = (1 / 24 + t * (1 / 120)) + square * (1 / 720)
    result = (1.0 + t) + square * (1 / 2 + t * (1 / 6)) + square * square * higher
    for _ in range(6):
        result = result * result
    return result
