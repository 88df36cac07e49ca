"""The pair behind the Pareto, logistic and Burr distributions.

(T1, T2) has the density a (a + 1) (1 + t1 + t2)^-(a + 2) on t >= 0.
"""

import math
from collections.abc import Callable

import numpy as np

from mireg import Parameter, Task
from mireg_plugins.distributions.parts import Floats, Sample, split_columns

# Below this shape the largest draws overflow a float.
SHAPE = Parameter("a", 1.0, "shape; smaller has heavier tails and more MI", minimum=0.05)
REFERENCE = "Darbellay and Vajda (2000)"


def margin_entropy(a: float) -> float:
    """h(T)."""
    return 1 + 1 / a - math.log(a)


def mean_log(a: float) -> float:
    """E log T."""
    from scipy.special import digamma

    return -np.euler_gamma - float(digamma(a))


def lomax_task(a: float, transform: Callable[[Floats], Floats], entropies: Floats) -> Task:
    """The pair after a monotone map of each column, which leaves them with these entropies."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        pair = rng.standard_exponential((n, 2)) / rng.standard_gamma(a, (n, 1))
        return split_columns(transform(pair), 1)

    information = math.log1p(1 / a) - 1 / (a + 1)
    h_x, h_y = entropies.tolist()
    return Task(
        draw=draw,
        mutual_info=information,
        entropy_x=h_x,
        entropy_y=h_y,
        joint_entropy=h_x + h_y - information,
    )
