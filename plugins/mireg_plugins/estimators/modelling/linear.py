"""Second-order statistics: whitening, canonical directions and the Gaussian formula for MI."""

import numpy as np
from scipy.special import digamma

from mireg_plugins.estimators.modelling import Floats

# A column counts as a combination of others if they leave less than this share of its variance.
COLLINEAR = 1e-12


def whiten(columns: Floats) -> Floats:
    """Uncorrelated unit-variance combinations of the columns, without the null directions."""
    centred = columns - columns.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    spanned = variances > COLLINEAR * variances.max(initial=0)
    white: Floats = centred @ (axes[:, spanned] / np.sqrt(variances[spanned]))
    return white


def residuals(columns: Floats, predictors: Floats) -> Floats:
    """What is left of the columns after least squares on the predictors."""
    basis = whiten(predictors)
    left: Floats = columns - basis @ (basis.T @ columns / len(columns))
    return left


def canonical_pairs(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Combinations of x and of y that correlate in pairs, best first, and their correlations."""
    x, y = whiten(x), whiten(y)
    x_axes, correlations, y_axes = np.linalg.svd(x.T @ y / len(x), full_matrices=False)
    return x @ x_axes, y @ y_axes.T, correlations


def gaussian_information(x: Floats, y: Floats, z: Floats) -> float:
    """The unbiased estimate of I(x; y | z) for jointly normal columns."""

    def entropy(*blocks: Floats) -> float:
        joined = np.hstack(blocks)
        joined -= joined.mean(axis=0)
        freedom = len(joined) - 1 - np.arange(joined.shape[1])
        return 0.5 * float(np.linalg.slogdet(joined.T @ joined)[1] - digamma(freedom / 2).sum())

    return entropy(x, z) + entropy(y, z) - entropy(x, y, z) - entropy(z)
