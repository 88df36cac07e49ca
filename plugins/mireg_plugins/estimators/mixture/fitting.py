"""Grow a Gaussian mixture, doubling its components for as long as held-out rows gain by it."""

from dataclasses import dataclass

import numpy as np

from mireg_plugins.estimators.mixture.em import Mixture, expect, maximise, products
from mireg_plugins.estimators.modelling import Floats

MAX_STEPS = 40
MIN_STEPS = 12
# The estimate is read on training and held-out rows alike, so a little overfitting does it less
# harm than a mixture that is too simple. Training rows get this much say in a fit's rating.
TRAINING_SAY = 0.2


@dataclass(frozen=True)
class Fit:
    """A mixture, and its mean log density, mostly on held-out rows."""

    mixture: Mixture
    rating: float


def grow(train: Floats, test: Floats, max_size: int, rng: np.random.Generator) -> Fit:
    """The best-rated of the mixtures with 1, 2, 4, ... components."""
    n, width = train.shape
    # Fitting whitened rows keeps the products of a thin distribution from cancelling.
    centre = train.mean(axis=0)
    root = np.linalg.cholesky((train - centre).T @ (train - centre) / n + 1e-13 * np.eye(width))
    whitener = np.linalg.inv(root).T
    seen, unseen = products((train - centre) @ whitener), products((test - centre) @ whitener)

    def rate(mixture: Mixture) -> Fit:
        on_seen = expect(mixture, seen)[0]
        # One stray held-out row must not decide the size.
        on_unseen = np.maximum(expect(mixture, unseen)[0], on_seen.min() - 5)
        return Fit(mixture, TRAINING_SAY * on_seen.mean() + (1 - TRAINING_SAY) * on_unseen.mean())

    mixture = Mixture(np.ones(1), np.zeros((1, width)), np.eye(width)[None])
    best, best_size, size = rate(mixture), 1, 1
    # Rings and waves gain nothing from the first few splits; in few columns, more are cheap.
    always_tried = 32 if width <= 3 else 8
    while size < min(max_size, max(always_tried, 4 * best_size)):
        size *= 2
        mixture = _refine(_split(mixture, n, rng), seen)
        fit = rate(mixture)
        if fit.rating > best.rating + 10 / n:
            best, best_size = fit, size
    chosen = best.mixture
    return Fit(
        Mixture(chosen.weights, chosen.means @ root.T + centre, root @ chosen.covariances @ root.T),
        best.rating - float(np.log(np.diag(root)).sum()),
    )


def _split(mixture: Mixture, n: int, rng: np.random.Generator) -> Mixture:
    """Halve every component that has rows to spare, roughly along its longest axis.

    One half is narrower and the other wider, so that EM can also find a heavy tail.
    """
    weights, means, covariances = mixture.weights, mixture.means, mixture.covariances
    large = weights * n > 6 * (means.shape[1] + 2)
    variances, axes = np.linalg.eigh(covariances[large])
    direction = rng.standard_normal(variances.shape) * variances
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    step = 0.6 * np.einsum("kij,kj->ki", axes, direction * np.sqrt(variances))
    halves = covariances[large] - step[:, :, None] * step[:, None, :]
    return Mixture(
        np.concatenate([weights[~large], weights[large] / 2, weights[large] / 2]),
        np.concatenate([means[~large], means[large] + step, means[large] - step]),
        np.concatenate([covariances[~large], 0.8 * halves, 1.2 * halves]),
    )


def _refine(mixture: Mixture, row_products: Floats) -> Mixture:
    """Run EM until a step gains less than one nat over all rows."""
    previous = -np.inf
    for step in range(MAX_STEPS):
        log_densities, sums = expect(mixture, row_products)
        size, total = mixture.size, log_densities.sum()
        mixture = maximise(sums, mixture.means.shape[1])
        if step >= MIN_STEPS and mixture.size == size and total - previous < 1:
            break
        previous = total
    return mixture
