"""The engine's kernels, for the quick loop: ``pytest benchmarks --benchmark-enable``.

Without that flag each runs once, as a smoke test.
"""

import math

import numpy as np
import pytest

from benchmarks import workloads
from mireg import kernels

K = 3
# Rows, and columns on each side: one size for each of the engine's methods.
SIZES = [(100_000, 1), (20_000, 2), (5000, 5), (2000, 25)]
sizes = pytest.mark.parametrize(("n", "width"), SIZES)
norms = pytest.mark.parametrize("p", [math.inf, 2])


@pytest.fixture
def timed(benchmark, request):
    """Time a call on one thread, after a first call has compiled it."""
    benchmark.group = request.node.originalname

    def run(function, *args, **kwargs):
        with kernels.use_workers(1):
            if benchmark.enabled:
                function(*args, **kwargs)
            return benchmark(function, *args, **kwargs)

    return run


@sizes
@norms
def test_kth_distance(timed, n, width, p):
    radii = timed(kernels.kth_distance, np.hstack(workloads.pair(n, width)), K, p=p)
    assert radii.min() > 0


@pytest.mark.parametrize("shape", workloads.SHAPES)
def test_kth_distance_by_shape(timed, shape):
    radii = timed(kernels.kth_distance, np.hstack(workloads.pair(100_000, shape=shape)), K)
    assert radii.shape == (100_000,)


@sizes
def test_nearest(timed, n, width):
    distances, _ = timed(kernels.nearest, np.hstack(workloads.pair(n, width)), 20, p=2)
    assert np.all(np.diff(distances) >= 0)


@sizes
@norms
def test_count_within(timed, n, width, p):
    x, y = workloads.pair(n, width)
    radii = kernels.kth_distance(np.hstack([x, y]), K, p=p)
    assert timed(kernels.count_within, x, radii, p=p, strict=False).min() >= K


def test_joint_codes(timed):
    columns = np.hstack(workloads.pair(100_000, shape="tied")).T
    assert timed(kernels.joint_codes, columns).max() + 1 == len(np.unique(columns.T, axis=0))
