"""Two independent normal samples with different means and scales, for divergences."""

import math

import numpy as np

from mireg import Distribution, Parameter, Task, hookimpl
from mireg_plugins.distributions.parts import Sample, split_columns


def build(shift: float, scale: float, d: int) -> Task:
    def draw(n: int, rng: np.random.Generator) -> Sample:
        x, y = split_columns(rng.standard_normal((n, 2 * d)), d)
        return x, shift + scale * y

    divergence = d * (math.log(scale) + (1 + shift**2) / (2 * scale**2) - 0.5)
    return Task(draw=draw, mutual_info=0.0, kl_divergence=divergence)


@hookimpl
def mireg_distributions() -> list[Distribution]:
    return [
        Distribution(
            name="shifted_gaussians",
            summary="A standard normal sample and a shifted, scaled one",
            build=build,
            parameters=[
                Parameter("shift", 1.0, "mean of each column of y"),
                Parameter("scale", 1.5, "standard deviation of each column of y", above=0),
                Parameter("d", 1, "columns on each side", minimum=1, maximum=1000),
            ],
        )
    ]
