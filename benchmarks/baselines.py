"""The best that a careful user of SciPy and NumPy can write. They give mireg's values."""

import math
import time
from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import digamma, gammaln
from sklearn.neighbors import KDTree

from benchmarks.workloads import Table

Counter = Callable[[Table, Table], Table]


def count_by_searchsorted(points: Table, radii: Table) -> Table:
    """Search in sorted order, which is kinder to the cache, and then mend the rounded ends."""
    order = np.argsort(points[:, 0])
    values, reach = points[order, 0], radii[order]
    padded = np.concatenate([[-np.inf], values, [np.inf]])
    low, high = np.searchsorted(padded, values - reach), np.searchsorted(padded, values + reach)
    low += values - padded[low] >= reach
    low -= values - padded[low - 1] < reach
    high -= padded[high - 1] - values >= reach
    high += padded[high] - values < reach
    counts = np.empty(len(values))
    counts[order] = high - low - 1
    return counts


def count_by_scipy(points: Table, radii: Table) -> Table:
    reach = np.nextafter(radii, 0)
    return cKDTree(points).query_ball_point(points, reach, p=np.inf, return_length=True) - 1


def count_by_sklearn(points: Table, radii: Table) -> Table:
    tree = KDTree(points, metric="chebyshev")
    return tree.query_radius(points, np.nextafter(radii, 0), count_only=True) - 1


def kth_radii(joint: Table, k: int) -> Table:
    return cKDTree(joint).query(joint, [k + 1], p=np.inf)[0][:, 0]


def fastest_counter(x: Table, y: Table, k: int = 3) -> Counter:
    """The quickest way to count on this data. Finding it is not part of the baseline's time."""
    if x.shape[1] == 1:
        return count_by_searchsorted
    x, y = x[:10_000], y[:10_000]
    radii, seconds = kth_radii(np.hstack([x, y]), k), {}
    for counter in (count_by_scipy, count_by_sklearn):
        started = time.perf_counter()
        counter(x, radii)
        seconds[counter] = time.perf_counter() - started
    return min(seconds, key=seconds.__getitem__)


def careful_ksg(x: Table, y: Table, count: Counter, k: int = 3) -> float:
    """KSG-1 on the columns as they are given."""
    radii = kth_radii(np.hstack([x, y]), k)
    crowding = digamma(count(x, radii) + 1) + digamma(count(y, radii) + 1)
    return float(digamma(k) + digamma(len(x)) - crowding.mean())


def batched_gknn(x: Table, y: Table, k: int = 20) -> float:
    """G-knn with one batched SVD for each entropy."""
    return _gknn_entropy(x, k) + _gknn_entropy(y, k) - _gknn_entropy(np.hstack([x, y]), k)


def _gknn_entropy(points: Table, k: int) -> float:
    n, width = points.shape
    log_ball = width / 2 * math.log(math.pi) - gammaln(1 + width / 2)
    if width == 1:
        return float(math.log(n / (k + 1)) + log_ball + np.log(kth_radii(points, k)).mean())
    distances, rows = cKDTree(points).query(points, k + 1)
    offsets = points[rows] - points[:, None]
    _, sigma, axes = np.linalg.svd(offsets - offsets.mean(1, keepdims=True), full_matrices=False)
    semi_axes = distances[:, -1:] * sigma / sigma[:, :1]
    held = (((offsets @ axes.transpose(0, 2, 1) / semi_axes[:, None]) ** 2).sum(2) <= 1).sum(1)
    return float(math.log(n) + log_ball + (np.log(semi_axes).sum(1) - np.log(held)).mean())
