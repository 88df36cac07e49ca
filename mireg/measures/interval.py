"""An interval for the sampling error, from disjoint subsamples (Holmes and Nemenman 2019)."""

import numpy as np
from scipy.special import stdtrit

from mireg.measures.problem import Problem
from mireg.measures.setting_up import with_variables

_PARTS = (2, 3, 4, 5, 6)


def sampling_interval(
    problem: Problem, value: float, level: float, seed: int
) -> tuple[float, float]:
    """The interval around ``value``, in nats. Variance falls as 1/N, so parts predict the whole."""
    rng = np.random.default_rng(seed)
    squares = 0.0
    for parts in _PARTS:
        splits = [np.array_split(rng.permutation(v.n), parts) for v in problem.variables]
        if not problem.has_two_samples:
            splits = [splits[0]] * len(splits)
        values = [
            with_variables(
                problem, [v.take(s[part]) for v, s in zip(problem.variables, splits, strict=True)]
            )
            .solve()
            .value
            for part in range(parts)
        ]
        squares += float(np.var(values))
    freedom = sum(_PARTS) - len(_PARTS)
    reach = float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(squares / freedom))
    return value - reach, value + reach
