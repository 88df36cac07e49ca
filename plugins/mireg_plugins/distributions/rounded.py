"""A normal pair with both columns rounded, as an instrument would record them."""

import math

import numpy as np

from mireg import Distribution, Parameter, Task, hookimpl
from mireg_plugins.distributions.parts import Floats, Sample, maps
from mireg_plugins.distributions.parts.exact import table_information
from mireg_plugins.distributions.parts.normal import normal_pair


def build(r: float, step: float) -> Task:
    def draw(n: int, rng: np.random.Generator) -> Sample:
        return tuple(step * np.round(column / step) for column in normal_pair(r, n, rng))

    return Task(draw=draw, mutual_info=table_information(_cell_probabilities(r, step)))


def _cell_probabilities(r: float, step: float) -> Floats:
    """Integrate P(y's cell | x) over each cell of x, by Gauss-Legendre quadrature."""
    reach = math.ceil(8 / step)
    centres = step * np.arange(-reach, reach + 1)
    edges = np.append(centres - step / 2, np.inf)
    spread = math.sqrt(1 - r * r)
    nodes, weights = np.polynomial.legendre.leggauss(8 + math.ceil(4 * step / spread))
    table = np.zeros((len(centres), len(centres)))
    for node, weight in zip(nodes, weights, strict=True):
        x = (centres + node * step / 2)[:, None]
        table += weight * np.exp(-x * x / 2) * np.diff(maps.normal_cdf((edges - r * x) / spread))
    return table / float(table.sum())


@hookimpl
def mireg_distributions() -> list[Distribution]:
    return [
        Distribution(
            name="rounded",
            summary="A normal pair rounded to a step, so full of ties",
            build=build,
            parameters=[
                Parameter("r", 0.6, "correlation before rounding", minimum=-0.999, maximum=0.999),
                Parameter("step", 0.5, "recording step", minimum=0.01, maximum=4),
            ],
        )
    ]
