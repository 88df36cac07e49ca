"""Expectation-maximisation for a Gaussian mixture with full covariances.

A component's log density is linear in the products of pairs of (1, row), and so are the moments
that fit it. Both halves of a step are therefore one matrix product with those products.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from mireg import kernels
from mireg_plugins.estimators.modelling import VECTOR_MATH, Floats, Rows
from mireg_plugins.estimators.modelling.exponential import decay

# How many products and responsibilities to handle at a time, so that they stay in the cache.
BLOCK = 65_536


@dataclass(frozen=True)
class Mixture:
    """K weights, K x d means and K x d x d covariances."""

    weights: Floats
    means: Floats
    covariances: Floats

    @property
    def size(self) -> int:
        return len(self.weights)


@cache
def _pairs(width: int) -> tuple[Rows, ...]:
    return np.triu_indices(width + 1)


def products(rows: Floats) -> Floats:
    """For each row, the product of every pair of its entries and 1."""
    first, second = _pairs(rows.shape[1])
    padded = np.column_stack([np.ones(len(rows)), rows])
    return np.ascontiguousarray(padded.take(first, axis=1) * padded.take(second, axis=1))


def expect(mixture: Mixture, row_products: Floats) -> tuple[Floats, Floats]:
    """Each row's log density, and each component's sums of the products over its rows."""
    size, width = mixture.means.shape
    precisions = np.linalg.inv(mixture.covariances)
    pulls = (precisions @ mixture.means[:, :, None])[:, :, 0]
    log_volumes = np.linalg.slogdet(mixture.covariances)[1] + width * math.log(2 * math.pi)
    forms = np.empty((size, width + 1, width + 1))
    forms[:, 0, 0] = (pulls * mixture.means).sum(axis=1) + log_volumes - 2 * np.log(mixture.weights)
    forms[:, 0, 1:] = -pulls
    forms[:, 1:, 1:] = precisions
    first, second = _pairs(width)
    coefficients = np.ascontiguousarray(
        forms[:, first, second] * np.where(first == second, -0.5, -1)
    )
    peaks, totals = np.empty((2, len(row_products)))
    sums = np.zeros_like(coefficients)
    rows_per_block = max(256, BLOCK // (size + len(first)))
    for start in range(0, len(row_products), rows_per_block):
        block = slice(start, start + rows_per_block)
        shares = coefficients @ row_products[block].T
        _share_rows(shares, peaks[block], totals[block])
        sums += shares @ row_products[block]
    return peaks + np.log(totals), sums


def maximise(sums: Floats, width: int) -> Mixture:
    """The mixture with these sums, less the components that have too few rows for a covariance."""
    sums = sums[sums[:, 0] >= min(width + 3, sums[:, 0].max())]
    counts = sums[:, 0]
    first, second = _pairs(width)
    moments = np.empty((len(sums), width + 1, width + 1))
    moments[:, first, second] = moments[:, second, first] = sums / counts[:, None]
    means = moments[:, 0, 1:]
    covariances = moments[:, 1:, 1:] - means[:, :, None] * means[:, None, :]
    # New rows scatter more widely about a fitted component than the rows that it was fitted to.
    covariances *= (1 + (width + 1) / counts)[:, None, None]
    rounding = 1e-11 * np.einsum("kii->k", moments)
    return Mixture(
        counts / counts.sum(), means, covariances + rounding[:, None, None] * np.eye(width)
    )


@kernels.jit(fastmath=VECTOR_MATH)
def _share_rows(shares: Floats, peaks: Floats, totals: Floats) -> None:
    """Turn K x n log densities into responsibilities. A row's density is exp(peak) x total."""
    size, n = shares.shape
    for row in range(n):
        peaks[row], totals[row] = shares[0, row], 0
    for component in range(size):
        for row in range(n):
            peaks[row] = max(peaks[row], shares[component, row])
    for component in range(size):
        for row in range(n):
            shares[component, row] = decay(np.float32(peaks[row] - shares[component, row]))
            totals[row] += shares[component, row]
    for component in range(size):
        for row in range(n):
            shares[component, row] /= totals[row]
