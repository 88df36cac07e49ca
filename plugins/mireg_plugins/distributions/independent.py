"""Independent x and y, with margins that tempt an estimator to invent dependence."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mireg import Distribution, Parameter, Task, hookimpl
from mireg_plugins.distributions.parts import Sample, as_text

MARGINS: dict[str, Callable[[np.random.Generator, tuple[int, ...]], Any]] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "ratings": lambda rng, shape: rng.integers(1, 6, shape),
    "zero_inflated": lambda rng, shape: rng.lognormal(size=shape) * (rng.random(shape) < 0.4),
    "labels": lambda rng, shape: as_text(rng.integers(40, size=shape), 40),
}


def build(margin: str, d: int) -> Task:
    def draw(n: int, rng: np.random.Generator) -> Sample:
        return tuple(MARGINS[margin](rng, (2, n) if d == 1 else (2, n, d)))

    return Task(draw=draw, mutual_info=0.0)


@hookimpl
def mireg_distributions() -> list[Distribution]:
    return [
        Distribution(
            name="independent",
            summary="Independent columns: normal, heavy-tailed, tied or labels",
            build=build,
            parameters=[
                Parameter("margin", "normal", "kind of column", choices=tuple(MARGINS)),
                Parameter("d", 1, "columns on each side", minimum=1, maximum=1000),
            ],
        )
    ]
