"""What both sets of held-out tasks are built from."""

import numpy as np

from mireg import Task
from mireg_plugins.distributions.parts import Sample
from mireg_plugins.distributions.parts.exact import table_information


def gamma_entropy(shape: float) -> float:
    from scipy import stats

    return float(stats.gamma(shape).entropy())


def dirichlet_entropy(*shapes: float) -> float:
    from scipy import stats

    return float(stats.dirichlet(shapes).entropy())


def shares_information(seen: float, unseen: float) -> float:
    """The MI of two Dirichlet shares of shape ``seen``, whose whole has one more part."""
    return 2 * dirichlet_entropy(seen, seen + unseen) - dirichlet_entropy(seen, seen, unseen)


def noisy_copy(classes: int, kept: float) -> float:
    """The MI of a uniform class and a copy that is redrawn with probability 1 - kept."""
    return table_information((kept * np.eye(classes) + (1 - kept) / classes) / classes)


def padded(task: Task, x_extra: int, y_extra: int) -> Task:
    """The task with irrelevant, skewed columns after its own."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        sides = zip(task.draw(n, rng), (x_extra, y_extra), strict=True)
        return tuple(
            np.column_stack([side, rng.gumbel(size=(n, extra))]) if extra else side
            for side, extra in sides
        )

    return Task(draw=draw, mutual_info=task.mutual_info)
