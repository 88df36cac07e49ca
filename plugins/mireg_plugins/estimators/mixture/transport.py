"""Read some columns through a mixture's conditional distribution, given others."""

import math

import numpy as np

from mireg import kernels
from mireg_plugins.estimators.mixture.em import Mixture
from mireg_plugins.estimators.modelling import VECTOR_MATH, Floats, Rows
from mireg_plugins.estimators.modelling.exponential import decay

NEGLIGIBLE = 1e-6  # a component's weight, below which its CDF is not worth computing


def transport(
    mixture: Mixture, rows: Floats, given: Rows, target: Rows, n_cdfs: int
) -> tuple[Floats, Floats]:
    """Each row's log q(target | given), and successive conditional CDFs for the first rows.

    This is the Rosenblatt transform. Where the mixture q is right, the CDFs are uniform on the
    unit cube and independent of the given columns.
    """
    order = np.concatenate([given, target])
    whiteners = np.linalg.inv(np.linalg.cholesky(mixture.covariances[:, order][:, :, order]))
    offsets = np.einsum("kij,kj->ik", whiteners, mixture.means[:, order])
    log_heights = np.log(np.einsum("kii->ik", whiteners) / math.sqrt(2 * math.pi))
    log_densities, cdfs = np.empty(len(rows)), np.empty((n_cdfs, len(target)))
    # Components come last, so that the loops over them vectorise.
    inputs = (
        rows[:, order],
        np.log(mixture.weights),
        whiteners.transpose(1, 2, 0),
        offsets,
        log_heights,
    )
    kernels.run_chunks(
        _transport,
        len(rows),
        *(np.ascontiguousarray(array) for array in inputs),
        log_densities,
        cdfs,
        nanoseconds=10 * mixture.size * len(order),
    )
    return log_densities, cdfs


@kernels.jit(fastmath=VECTOR_MATH)
def _transport(
    start: int,
    stop: int,
    rows: Floats,
    log_weights: Floats,
    whiteners: Floats,
    offsets: Floats,
    log_heights: Floats,
    log_densities: Floats,
    cdfs: Floats,
) -> None:
    size, width = len(log_weights), rows.shape[1]
    n_given = width - cdfs.shape[1]
    log_joint, weights, deviations = np.empty(size), np.empty(size), np.empty(size)
    for row in range(start, stop):
        for k in range(size):
            log_joint[k] = log_weights[k]
        log_given = 0.0
        for column in range(width):
            for k in range(size):
                deviations[k] = -offsets[column, k]
            for earlier in range(column + 1):
                for k in range(size):
                    deviations[k] += whiteners[column, earlier, k] * rows[row, earlier]
            if column == n_given:
                log_given = _normalise(log_joint, weights)
            if column >= n_given and row < len(cdfs):
                _normalise(log_joint, weights)
                below = 0.0
                for k in range(size):
                    if weights[k] > NEGLIGIBLE:
                        below += weights[k] * 0.5 * math.erfc(-deviations[k] * math.sqrt(0.5))
                cdfs[row, column - n_given] = min(below, 1.0)
            for k in range(size):
                log_joint[k] += log_heights[column, k] - 0.5 * deviations[k] * deviations[k]
        log_densities[row] = _normalise(log_joint, weights) - log_given


@kernels.jit(fastmath=VECTOR_MATH)
def _normalise(log_weights: Floats, weights: Floats) -> float:
    """Fill in the weights, scaled to sum to 1, and return the log of their sum before that."""
    peak, total = log_weights[0], 0.0
    for k in range(len(weights)):
        peak = max(peak, log_weights[k])
    for k in range(len(weights)):
        weights[k] = decay(np.float32(peak - log_weights[k]))
    for k in range(len(weights)):  # a loop of its own, so that the one above vectorises
        total += weights[k]
    for k in range(len(weights)):
        weights[k] /= total
    return float(peak) + math.log(total)
