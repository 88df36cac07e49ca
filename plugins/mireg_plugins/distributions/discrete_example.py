"""Two labels drawn from a table of probabilities."""

import math

import numpy as np

from mireg import Distribution, InputError, Parameter, Task, hookimpl
from mireg_plugins.distributions.parts import NI, Sample, as_text, checked_array
from mireg_plugins.distributions.parts.exact import discrete_entropy, table_information


def build(pmf: object) -> Task:
    table = checked_array(pmf, "pmf of discrete_example", (None, None))
    if table.min() < 0 or not math.isclose(table.sum(), 1):
        raise InputError("Parameter pmf of discrete_example must be probabilities that sum to 1.")

    def draw(n: int, rng: np.random.Generator) -> Sample:
        rows, columns = np.divmod(rng.choice(table.size, n, p=table.ravel()), table.shape[1])
        return as_text(rows, table.shape[0]), as_text(columns, table.shape[1])

    return Task(
        draw=draw,
        mutual_info=table_information(table),
        entropy_x=discrete_entropy(table.sum(axis=1)),
        entropy_y=discrete_entropy(table.sum(axis=0)),
        joint_entropy=discrete_entropy(table),
    )


@hookimpl
def mireg_distributions() -> list[Distribution]:
    return [
        Distribution(
            name="discrete_example",
            summary="Two labels with a given table of probabilities",
            build=build,
            parameters=[Parameter("pmf", ((0.25, 0.25), (0.0, 0.5)), "P(x, y), x by row")],
            reference=NI,
        )
    ]
