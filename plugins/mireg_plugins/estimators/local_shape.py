"""Jitted kernels that measure the shape of each row's neighbourhood."""

import math

import numpy as np
from numpy.typing import NDArray

from mireg import kernels
from mireg.kernels import lanes
from mireg.kernels.lanes import WIDTH
from mireg_plugins.estimators.neighbours import FLAT, Floats

Rows = NDArray[np.uint32]

_ORTHOGONAL = 1e-10
_MOST_SWEEPS = 40


def box_ratios(x: Floats, y: Floats, neighbours: Rows) -> Floats:
    """For each row, the rotated box's area over the upright box's. 0 if either has none."""
    ratios = np.empty(len(x))
    kernels.run_chunks(_box_ratios, len(x), x, y, neighbours, ratios, nanoseconds=15)
    return ratios


def ellipsoids(values: Floats, neighbours: Rows, radii: Floats) -> tuple[Floats, Floats]:
    """Fit an ellipsoid around each of the first ``len(radii)`` rows, with that longest semi-axis.

    Returns each one's semi-axes as shares of the longest, and how many neighbours it holds.
    """
    (n, k), width = neighbours.shape, values.shape[1]
    packets = -(-n // WIDTH)
    shares, inside = np.empty((width, packets * WIDTH)), np.empty(packets * WIDTH)
    arguments = (values, neighbours, radii, shares, inside)
    kernels.run_chunks(_ellipsoids, packets, *arguments, nanoseconds=4 * k * width**2)
    return shares[:, :n].T, inside[:n]


@kernels.jit
def _box_ratios(
    start: int, stop: int, x: Floats, y: Floats, neighbours: Rows, ratios: Floats
) -> None:
    k = neighbours.shape[1]
    u, v = np.empty(k), np.empty(k)
    for row in range(np.uint64(start), np.uint64(stop)):
        reach_x = reach_y = 0.0
        for j in range(k):
            u[j], v[j] = x[neighbours[row, j]] - x[row], y[neighbours[row, j]] - y[row]
            reach_x, reach_y = max(reach_x, abs(u[j])), max(reach_y, abs(v[j]))
        scale, uu, uv, vv = 1 / max(reach_x, reach_y), 0.0, 0.0, 0.0
        for j in range(k):
            u[j], v[j] = u[j] * scale, v[j] * scale
            uu, uv, vv = uu + u[j] * u[j], uv + u[j] * v[j], vv + v[j] * v[j]
        # (a, b) is an eigenvector of the scatter matrix, in the form that suffers no cancellation.
        half = (uu - vv) / 2
        a, b = half + math.copysign(math.sqrt(half * half + uv * uv), half), uv
        a = 1.0 if a == 0 else a
        along = across = 0.0
        for j in range(k):
            along = max(along, abs(a * u[j] + b * v[j]))
            across = max(across, abs(a * v[j] - b * u[j]))
        upright = (a * a + b * b) * (reach_x * scale) * (reach_y * scale)
        has_area = upright > 0 and min(along, across) > FLAT * max(along, across)
        ratios[row] = along * across / upright if has_area else 0.0


@kernels.inline
def _rotate(cloud: Floats, first: int, second: int, size: int) -> bool:
    """Turn two columns until they are orthogonal. Returns whether any lane needed it."""
    aa = bb = ab = lanes.splat(0.0)
    for j in range(0, size, WIDTH):
        a, b = lanes.load(cloud, first + j), lanes.load(cloud, second + j)
        aa, bb, ab = aa + a * a, bb + b * b, ab + a * b
    skewed = ab * ab > _ORTHOGONAL**2 * aa * bb
    if not lanes.any_of(skewed):
        return False
    half = (bb - aa) * 0.5
    root = lanes.sqrt(half * half + ab * ab)
    tangent = lanes.where(skewed, ab / lanes.where(half < 0.0, half - root, half + root), 0.0)
    cosine = 1.0 / lanes.sqrt(1.0 + tangent * tangent)
    sine = cosine * tangent
    for j in range(0, size, WIDTH):
        a, b = lanes.load(cloud, first + j), lanes.load(cloud, second + j)
        lanes.store(cloud, first + j, cosine * a - sine * b)
        lanes.store(cloud, second + j, sine * a + cosine * b)
    return True


@kernels.inline
def _centre(cloud: Floats, first: int, size: int, scale: lanes.Lanes) -> None:
    """Turn one column's coordinates into scaled offsets from their mean."""
    origin, total = lanes.load(cloud, first), lanes.splat(0.0)
    for j in range(first, first + size, WIDTH):
        offset = (lanes.load(cloud, j) - origin) * scale
        lanes.store(cloud, j, offset)
        total += offset
    mean = total / (size // WIDTH)
    for j in range(first, first + size, WIDTH):
        lanes.store(cloud, j, lanes.load(cloud, j) - mean)


@kernels.jit
def _ellipsoids(
    start: int,
    stop: int,
    values: Floats,
    neighbours: Rows,
    radii: Floats,
    shares: Floats,
    inside: Floats,
) -> None:
    """A one-sided Jacobi SVD for eight rows at once. It stays accurate on very thin clouds.

    ``cloud`` holds, column by column, the row and then its neighbours. Once its columns are
    orthogonal they are coordinates along the principal axes, and their lengths are the σ.
    """
    (n, k), width = neighbours.shape, values.shape[1]
    size = (k + 1) * WIDTH
    cloud, scratch = lanes.empty(width * size), lanes.empty(width * WIDTH)
    for packet in range(start, stop):
        for lane in range(WIDTH):
            row = np.uint32(min(packet * WIDTH + lane, n - 1))
            scratch[lane] = radii[row]
            for column in range(width):
                cloud[np.uint32(column * size + lane)] = values[row, column]
                for j in range(k):
                    place = np.uint32(column * size + (j + 1) * WIDTH + lane)
                    cloud[place] = values[neighbours[row, j], column]
        for column in range(width):
            _centre(cloud, column * size, size, 1.0 / lanes.load(scratch, 0))
        for _ in range(_MOST_SWEEPS):
            turned = False
            for first in range(width):
                for second in range(first + 1, width):
                    turned |= _rotate(cloud, first * size, second * size, size)
            if not turned:
                break
        longest = lanes.splat(0.0)
        for column in range(width):
            squares = lanes.splat(0.0)
            for j in range(column * size, (column + 1) * size, WIDTH):
                squares += lanes.load(cloud, j) * lanes.load(cloud, j)
            lanes.store(scratch, column * WIDTH, lanes.sqrt(squares))
            longest = lanes.maximum(longest, lanes.sqrt(squares))
        for column in range(width):
            share = lanes.load(scratch, column * WIDTH) / longest
            lanes.store(shares, column * shares.shape[1] + packet * WIDTH, share)
            lanes.store(scratch, column * WIDTH, 1.0 / share)
        held = lanes.splat(0.0)
        for j in range(WIDTH, size, WIDTH):
            squares = lanes.splat(0.0)
            for column in range(width):
                offset = lanes.load(cloud, column * size + j) - lanes.load(cloud, column * size)
                stretched = offset * lanes.load(scratch, column * WIDTH)
                squares += stretched * stretched
            held = lanes.where(squares <= 1.0, held + 1.0, held)
        lanes.store(inside, packet * WIDTH, held)
