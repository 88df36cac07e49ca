"""A smooth regression that tells which directions of a condition matter."""

import numpy as np
from numpy.typing import NDArray

from mireg.blas import single_threaded_blas

Floats = NDArray[np.float64]

BUMPS = 150
FITTED_ROWS = 4000
PENALTIES = np.logspace(-4, 3, 15)


@single_threaded_blas()
def predictions(scores: Floats, signals: Floats, seed: int) -> Floats:
    """What N rows of normal scores predict of each signal, in the shape of ``signals``.

    The model is a plane plus Gaussian bumps on random rows. Generalised cross-validation sets its
    ridge penalty, so it stays a plane unless the data call for more.
    """
    n, width = scores.shape
    rows = np.random.default_rng(seed).choice(n, min(n, FITTED_ROWS), replace=False)
    centres = scores[rows[:BUMPS]]

    def design(part: Floats) -> Floats:
        squares = (part**2).sum(axis=1)[:, None] - 2 * part @ centres.T + (centres**2).sum(axis=1)
        # Large columns all but escape the penalty.
        return np.hstack([np.full((len(part), 1), 30.0), 30 * part, np.exp(-squares / width)])

    targets = signals.T[rows]
    left, singular, right = np.linalg.svd(design(scores[rows]), full_matrices=False)
    projected = left.T @ targets
    kept = singular**2 / (singular**2 + PENALTIES[:, None])
    errors = (targets**2).sum(axis=0) - (kept * (2 - kept)) @ projected**2
    freedom = np.maximum(len(rows) - kept.sum(axis=1, keepdims=True), 1)
    best = np.argmin(errors / freedom**2, axis=0)
    weights = right.T @ (singular[:, None] / (singular[:, None] ** 2 + PENALTIES[best]) * projected)
    parts = np.array_split(scores, n // FITTED_ROWS + 1)
    return np.vstack([design(part) @ weights for part in parts]).T
