"""The description of a distribution, and the task that it builds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mireg.contracts.description import Description, FunctionRef


@dataclass(frozen=True, kw_only=True)
class Task:
    """A distribution with its parameters fixed: a sampler and its exact answer.

    Attributes:
        draw: ``f(n, generator)``, returning ``(x, y)``, or ``(x, y, z)`` for a conditional task.
        mutual_info: The exact I(x; y), or I(x; y | z), in nats.
    """

    draw: Callable[[int, np.random.Generator], tuple[Any, ...]]
    mutual_info: float

    def sample(self, n: int, rng: int | np.random.Generator | None = None) -> tuple[Any, ...]:
        """Draw ``n`` rows."""
        return self.draw(n, np.random.default_rng(rng))


@dataclass(frozen=True, kw_only=True, eq=False)
class Distribution(Description):
    """A family of tasks with known answers.

    Attributes:
        build: ``f(**params)``, returning a `Task`.
    """

    build: FunctionRef
