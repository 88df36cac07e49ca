"""Tasks whose columns are jointly normal."""

import math

import numpy as np

from mireg import Parameter, Task
from mireg_plugins.distributions.parts import Floats, Sample, split_columns
from mireg_plugins.distributions.parts.exact import LOG_2_PI_E


def correlation_parameter(default: float, summary: str = "correlation") -> Parameter:
    return Parameter("r", default, summary, above=-1, below=1)


def normal_pair(r: float, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Two standard normal columns with correlation r."""
    x, noise = rng.standard_normal((2, n))
    return x, r * x + math.sqrt(1 - r * r) * noise


def normal_task(covariance: Floats, width: int) -> Task:
    """A centred normal vector whose first ``width`` columns are x and whose others are y."""
    factor = np.linalg.cholesky(covariance)

    def draw(n: int, rng: np.random.Generator) -> Sample:
        return split_columns(rng.standard_normal((n, len(factor))) @ factor.T, width)

    h_x, h_y, h_xy = (
        0.5 * (len(block) * LOG_2_PI_E + float(np.linalg.slogdet(block).logabsdet))
        for block in (covariance[:width, :width], covariance[width:, width:], covariance)
    )
    information = max(0.0, h_x + h_y - h_xy)
    return Task(
        draw=draw, mutual_info=information, entropy_x=h_x, entropy_y=h_y, joint_entropy=h_xy
    )
