"""A normal vector with covariance A Aᵀ, for a seeded standard normal matrix A."""

import numpy as np

from mireg import Distribution, Parameter, Task, hookimpl
from mireg_plugins.distributions.parts import NI
from mireg_plugins.distributions.parts.normal import normal_task


def build(columns: int, seed: int) -> Task:
    mixing = np.random.default_rng(seed).standard_normal((columns, columns))
    return normal_task(mixing @ mixing.T, columns // 2)


@hookimpl
def mireg_distributions() -> list[Distribution]:
    return [
        Distribution(
            name="gaussian_random",
            summary="Normal columns with a random covariance, half in x and half in y",
            build=build,
            parameters=[
                Parameter("columns", 4, "columns of x and y together", minimum=2, maximum=1000),
                Parameter("seed", 0, "which covariance", minimum=0),
            ],
            reference=NI,
        )
    ]
