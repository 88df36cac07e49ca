"""Runs another estimator by name, and records that it ran and why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mireg import DegenerateDataError, Result, UnsuitableDataError
from mireg.data import Variable
from mireg.measures import set_up
from mireg_plugins.estimators.modelling.halves import comes_first, searchable_rows, shuffled_rows

TAKES_K = frozenset({"ksg1", "ross", "kl", "wkv", "compressed"})


class Delegate(NamedTuple):
    """The measure that the caller asked for, with their ``k`` and seed."""

    measure: str
    k: int | None
    seed: int

    def run(
        self, method: str, variables: Sequence[Variable], why: str, weights: str = "equal"
    ) -> Result:
        params = {"k": self.k} if self.k and method in TAKES_K else None
        problem = set_up(
            self.measure, variables, method=method, rng=self.seed, params=params, weights=weights
        )
        result = problem.solve()
        reason = f"{why} {result.reason}" if result.reason else why
        return Result(result.value, result.local, method, result.params or problem.settings, reason)

    def attempt(self, method: str, variables: Sequence[Variable], why: str) -> Result | None:
        """The result, or None if the estimator declines these data."""
        try:
            return self.run(method, variables, why)
        except (DegenerateDataError, UnsuitableDataError):
            return None

    def search(
        self, method: str, variables: Sequence[Variable], why: str, most_rows: int | None = None
    ) -> Result:
        """Run a neighbour estimator, on a random part of the rows if all would take too long."""
        n = variables[0].n
        numeric = sum(not column.is_label for v in variables for column in v.columns)
        used = min(searchable_rows(n, numeric), most_rows or n)
        if used == n:
            return self.run(method, variables, why)
        x, y = variables[0].values(), variables[:2][-1].values()
        rows = shuffled_rows(x if comes_first(x, y) else y, np.random.default_rng(self.seed))[:used]
        part = self.run(method, [v.take(rows) for v in variables], f"{why} It read {used:,} rows.")
        return Result(part.value, None, method, part.params, part.reason)
