"""100 independent normal features, and a target that is the sum of 20 of them or their squares."""

import math

import numpy as np

from mireg import Distribution, InputError, Parameter, Task, hookimpl
from mireg_plugins.distributions.parts import NI, Sample
from mireg_plugins.distributions.parts.exact import discrete_entropy

FEATURES = 100
RELEVANT = np.arange(0, FEATURES, 5)
LINEAR_TERMS = {"linear": 20, "mixed": 10, "quadratic": 0}


def build(target: str, feature: str) -> Task:
    linear, squared = np.split(RELEVANT, [LINEAR_TERMS[target]])
    # Knowing a feature takes its term out of the sum.
    whole = _entropy_of_sum(len(linear), len(squared))
    informations = np.zeros(FEATURES)
    if len(linear):
        informations[linear] = whole - _entropy_of_sum(len(linear) - 1, len(squared))
    if len(squared):
        informations[squared] = whole - _entropy_of_sum(len(linear), len(squared) - 1)

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_normal((FEATURES, n)).T
        return x, x[:, linear].sum(axis=1) + (x[:, squared] ** 2).sum(axis=1)

    if feature == "all":
        # The target has no noise, so all the features together determine it.
        return Task(
            draw=draw, mutual_info=math.inf, column_mutual_info=tuple(informations.tolist())
        )
    columns = linear if feature == "linear" else squared
    if not len(columns):
        raise InputError(f"The {target} target of feature_selection has no {feature} feature.")
    # The other features are independent of this one, and only add noise to the target.
    task = Task(draw=draw, mutual_info=float(informations[columns[0]]))
    return task.mapped(x=lambda x: x[:, columns[0]].copy())


def _entropy_of_sum(normals: int, squares: int) -> float:
    """The entropy of N(0, normals) + χ²(squares), by inverting its characteristic function."""
    points, step = 2**13, 0.04
    t = 2 * np.pi * np.fft.rfftfreq(points, step)
    masses = np.fft.irfft(np.exp(-normals * t**2 / 2) * (1 + 2j * t) ** (-squares / 2))
    return discrete_entropy(masses) + math.log(step)


@hookimpl
def mireg_distributions() -> list[Distribution]:
    return [
        Distribution(
            name="feature_selection",
            summary="100 features, of which 20 make up the target",
            build=build,
            parameters=[
                Parameter("target", "mixed", "how the 20 enter", choices=tuple(LINEAR_TERMS)),
                Parameter(
                    "feature",
                    "all",
                    "x is every feature, or one that enters in this way",
                    choices=("all", "linear", "squared"),
                ),
            ],
            reference=NI,
        )
    ]
