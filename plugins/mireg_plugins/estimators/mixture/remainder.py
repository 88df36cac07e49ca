"""A neighbour estimate of what a fitted mixture missed.

Let V and W be y's conditional CDFs under q(y | x, z) and q(y | z). For any density q,

    I(x; y | z) = E log[q(y | x, z) / q(y | z)] + misfit(V | x, z) - misfit(W | z),

where a misfit is the KL divergence from uniform CDFs that ignore their condition. Neighbour
estimates are nearly unbiased on uniform data, so the better q fits, the better they measure it.
"""

import math

import numpy as np

from mireg import DegenerateDataError, kernels
from mireg_plugins.estimators.modelling import Floats

NEIGHBOURS = 10
MOST_SEARCHED_COLUMNS = 6  # in more, neighbours see too little of a misfit to repay their noise
MOST_MISFIT = 0.2


def misfit(cdfs: Floats, condition: Floats, fold: int) -> float:
    """KL(cdfs given condition ‖ uniform), averaged over one fold's share of the rows.

    This is KSG's formula, with the known volume of a box in place of the count in the CDFs.
    The condition's columns are normal scores.
    """
    queries = np.array_split(np.arange(len(cdfs)), 2)[fold]
    condition = condition[: len(cdfs)] / math.sqrt(12)  # the spread of a uniform column
    radii = kernels.kth_distance(np.hstack([condition, cdfs]), NEIGHBOURS, rows=queries)
    radii = np.maximum(radii, 1e-12)
    if condition.shape[1]:
        nearby = kernels.count_within(condition, radii, rows=queries)
    else:
        nearby = np.full(len(queries), len(cdfs) - 1)
    centres, reach = cdfs[queries], radii[:, None]
    sides = np.minimum(centres + reach, 1) - np.maximum(centres - reach, 0)
    terms = kernels.digamma(NEIGHBOURS) - kernels.digamma(nearby + 1) - np.log(sides).sum(axis=1)
    return float(terms.mean())


def require_fit(missed: float, n: int) -> None:
    """Refuse a mixture that misses so much that neighbours cannot measure the rest."""
    if missed > MOST_MISFIT + 2 / math.sqrt(n):
        raise DegenerateDataError(
            "mixture cannot follow these columns, which may lie on a curve or a surface. "
            "Try method='auto'."
        )
