"""KSG-1: I = ψ(k) + ψ(N) − ⟨ψ(n_x + 1) + ψ(n_y + 1)⟩, and its conditional form.

ε is the max-norm distance to the k-th neighbour in the joint space, and each n counts the rows
strictly within ε in one part of it.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from mireg import Estimator, hookimpl, kernels
from mireg_plugins.estimators.kl import log_volumes
from mireg_plugins.estimators.neighbours import KRASKOV, Floats, neighbour_count, positive


def mutual_info(x: kernels.Points, y: kernels.Points, *, k: int) -> Floats:
    return terms_at(positive(kernels.kth_distance(kernels.join(x, y), k)), x, y, k)


def terms_at(
    radii: Floats, x: kernels.Points, y: kernels.Points, k: int, rows: ArrayLike | None = None
) -> Floats:
    """The formula's terms for given radii, around all rows or only ``rows``."""
    # Sides of unequal width would leave the narrower one's threads idle.
    cost = 10 * len(radii) if x.width == y.width else 0
    in_x, in_y = kernels.side_by_side(lambda side: _crowding(side, radii, rows), (x, y), cost)
    in_x += in_y
    return np.subtract(kernels.digamma(k) + kernels.digamma(x.n), in_x, out=in_x)


def conditional_mutual_info(
    x: kernels.Points, y: kernels.Points, z: kernels.Points, *, k: int
) -> Floats:
    """I = ψ(k) + ⟨ψ(n_z + 1) − ψ(n_xz + 1) − ψ(n_yz + 1)⟩ (Frenzel and Pompe 2007)."""
    radii = positive(kernels.kth_distance(kernels.join(x, y, z), k))
    in_both = _crowding(kernels.join(x, z), radii) + _crowding(kernels.join(y, z), radii)
    return kernels.digamma(k) + _crowding(z, radii) - in_both


def entropy_terms(x: kernels.Points, y: kernels.Points, *, k: int) -> list[float]:
    radii = positive(kernels.kth_distance(kernels.join(x, y), k))
    parts = [(side.width, _crowding(side, radii).mean()) for side in (x, y)]
    return [
        float((kernels.digamma(x.n) - crowding + log_volumes(radii, width, math.inf)).mean())
        for width, crowding in (*parts, (x.width + y.width, kernels.digamma(k)))
    ]


def _crowding(points: kernels.Points, radii: Floats, rows: ArrayLike | None = None) -> Floats:
    return kernels.digamma(kernels.count_within(points, radii, rows=rows), plus=1)


@hookimpl
def mireg_estimators() -> list[Estimator]:
    return [
        Estimator(
            name="ksg1",
            summary="Kraskov's first algorithm: the standard, also for conditional MI",
            mutual_info=mutual_info,
            conditional_mutual_info=conditional_mutual_info,
            entropy_terms=entropy_terms,
            parameters=(neighbour_count(),),
            accepts="any",
            inputs="points",
            local=True,
            reference=f"{KRASKOV}; Frenzel and Pompe (2007), Phys. Rev. Lett. 99, 204101",
        )
    ]
