"""KSG-2: I = ψ(k) − 1/k + ψ(N) − ⟨ψ(n_x) + ψ(n_y)⟩.

The k nearest joint neighbours span a box, and each n counts the rows within or on one side of it.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mireg import Estimator, hookimpl, kernels
from mireg_plugins.estimators.neighbours import KRASKOV, Floats, neighbour_count, positive


def mutual_info(x: kernels.Points, y: kernels.Points, *, k: int) -> Floats:
    return terms_and_neighbours(x, y, k)[0]


def terms_and_neighbours(
    x: kernels.Points, y: kernels.Points, k: int
) -> tuple[Floats, NDArray[np.uint32]]:
    distances, neighbours = kernels.nearest(kernels.join(x, y), k)
    positive(distances[:, -1])
    n_x = kernels.count_within(x, kernels.farthest(x, neighbours), strict=False)
    n_y = kernels.count_within(y, kernels.farthest(y, neighbours), strict=False)
    constant = kernels.digamma(k) - 1 / k + kernels.digamma(x.n)
    return constant - (kernels.digamma(n_x) + kernels.digamma(n_y)), neighbours


@hookimpl
def mireg_estimators() -> list[Estimator]:
    return [
        Estimator(
            name="ksg2",
            summary="Kraskov's second algorithm: a box fitted to the k neighbours",
            mutual_info=mutual_info,
            parameters=(neighbour_count(),),
            inputs="points",
            local=True,
            reference=KRASKOV,
        )
    ]
