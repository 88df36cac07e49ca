"""An interval for the sampling error, from disjoint subsamples (Holmes and Nemenman 2019).

A bootstrap would repeat rows, and repeated rows are each other's nearest neighbours.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from mireg import kernels
from mireg.contracts import Result
from mireg.data import Column, Variable
from mireg.errors import DegenerateDataError, UnsuitableDataError
from mireg.measures.problem import Problem
from mireg.measures.setting_up import with_variables
from mireg.registry import installed

SMALLEST_PART, LARGEST_PART = 100, 20_000
# Small samples vary less than 1/N predicts. On normal pairs of 25 to 5,000 rows, the variance of
# KSG follows 1 / (N + 25).
ROWS_OFFSET = 25
MOST_PARTS = 10
LARGEST_WHOLE_STRATUM = 20
DEGREES_OF_FREEDOM = 36


def sampling_interval(problem: Problem, result: Result, level: float) -> tuple[float, float]:
    """The interval around the result's value, in nats."""
    if not math.isfinite(result.value):
        raise DegenerateDataError("The estimate is infinite, so it has no interval.")
    try:
        error, freedom = _standard_error(_unclipped(problem, result))
    except (DegenerateDataError, UnsuitableDataError):
        try:
            error, freedom = _standard_error(problem)
        except (DegenerateDataError, UnsuitableDataError) as cause:
            raise DegenerateDataError(f"No interval: on a part of the rows: {cause}") from cause
    reach = float(stdtrit(freedom, (1 + level) / 2)) * error
    is_clipped = result.method is not None and not problem.measure.endswith("entropy")
    low = result.value - reach
    return max(low, min(result.value, 0.0)) if is_clipped else low, result.value + reach


def _unclipped(problem: Problem, result: Result) -> Problem:
    """The problem for the estimator that really ran. Clipped parts would vary too little."""
    delegate = installed().estimators.descriptions.get(result.method or "")
    if delegate is None:
        return problem
    declared = delegate.settings({})
    params = {name: value for name, value in (result.params or {}).items() if name in declared}
    return replace(problem, options=problem.options._replace(method=delegate.name, params=params))


def _standard_error(problem: Problem) -> tuple[float, int]:
    """The standard error of the whole, and its degrees of freedom."""
    n = min(variable.n for variable in problem.variables)
    parts = min(max(n // SMALLEST_PART, 2), MOST_PARTS)
    rounds = -(-DEGREES_OF_FREEDOM // (parts - 1))
    size = min(n // parts, LARGEST_PART)

    def estimate(variables: list[Variable]) -> float:
        return with_variables(problem, variables).solve().value

    values = np.array(list(kernels.thread_map(estimate, _parts(problem, rounds, parts, size / n))))
    if not np.isfinite(values).all():
        raise DegenerateDataError("The estimate is infinite.")
    variance = values.reshape(rounds, parts).var(axis=1, ddof=1).mean()
    return math.sqrt(variance * (size + ROWS_OFFSET) / (n + ROWS_OFFSET)), rounds * (parts - 1)


def _parts(problem: Problem, rounds: int, parts: int, share: float) -> Iterator[list[Variable]]:
    """For each round, disjoint parts that each hold ``share`` of the rows."""
    rng = np.random.default_rng(problem.options.seed)
    variables = problem.variables

    strata = _small_strata(problem)

    def deal(n: int) -> np.ndarray:
        size = min(round(n * share), n // parts)
        if strata is None:
            return rng.choice(n, (parts, size), replace=False)
        rows = np.argsort(rng.permutation(strata.distinct)[strata.codes], kind="stable")
        return rows[: parts * size].reshape(parts, size)

    for _ in range(rounds):
        if problem.has_two_samples:
            hands = [deal(variable.n) for variable in variables]
        else:
            hands = [deal(problem.n)] * len(variables)
        for part in range(parts):
            yield [v.take(hand[part]) for v, hand in zip(variables, hands, strict=True)]


def _small_strata(problem: Problem) -> Column | None:
    """The condition, if it has a few rows to each value. Dealt apart, they would show nothing."""
    if problem.measure != "conditional_mutual_info":
        return None
    strata = problem.variables[2].as_one_label
    return strata if 1.25 <= problem.n / strata.distinct <= LARGEST_WHOLE_STRATUM else None
