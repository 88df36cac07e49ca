"""The MI between one series and another, some steps later."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from mireg import kernels
from mireg.analysis.progress import track
from mireg.analysis.settings import Settings, as_row, report_failures
from mireg.data import as_variable
from mireg.data.rows import require_paired
from mireg.errors import InputError, MiregError
from mireg.measures import Estimate, as_seed
from mireg.measures.options import Seed

if TYPE_CHECKING:
    import pandas as pd


def lagged_mi(
    x: Any,
    y: Any,
    lags: int | Iterable[int],
    *,
    given: Any = None,
    method: str = "auto",
    preprocess: str = "auto",
    base: float = math.e,
    nan_policy: str = "omit",
    ci: float | None = None,
    rng: Seed = 0,
    workers: int = -1,
    progress: bool | None = None,
    **params: Any,
) -> pd.DataFrame:
    """Estimate I(x[t - lag]; y[t]) for each lag. At a positive lag, x leads y.

    Rows must be evenly spaced in time. Incomplete rows are dropped after the shift, so a gap
    does not move the rows behind it. The arguments not listed here are those of `mutual_info`.

    Args:
        lags: The lags, in rows. One number n stands for every lag from 0 to n.
        given: Columns to condition on, taken at y's time t.

    Returns:
        A row for each lag, with the columns of `rank_features`.
    """
    import pandas as pd

    settings = Settings(method, params, preprocess, base, nan_policy, as_seed(rng))
    data = {"x": x, "y": y} if given is None else {"x": x, "y": y, "given": given}
    variables = {role: as_variable(values, role) for role, values in data.items()}
    require_paired(variables)
    leader, *others = variables.values()
    steps = _checked(lags, leader.n)

    def score(lag: int) -> Estimate | MiregError:
        times = np.arange(max(lag, 0), leader.n + min(lag, 0))
        follower, *condition = (variable.take(times) for variable in others)
        return settings.attempt(leader.take(times - lag), follower, next(iter(condition), None), ci)

    with kernels.use_workers(workers):
        outcomes = list(track(kernels.thread_map(score, steps), len(steps), "Lags", progress))
    named = [(f"lag {lag}", outcome) for lag, outcome in zip(steps, outcomes, strict=True)]
    report_failures(named, len(steps))
    return pd.DataFrame(map(as_row, outcomes), index=pd.Index(steps, name="lag"))


def _checked(lags: Any, n: int) -> list[int]:
    if isinstance(lags, Integral):
        lags = range(min(int(lags), 0), max(int(lags), 0) + 1)
    steps = list(islice(lags, 2 * n + 1)) if isinstance(lags, Iterable) else [lags]
    if not steps:
        raise InputError("lags is empty.")
    for lag in steps:
        if not isinstance(lag, Integral):
            raise InputError(f"A lag must be a whole number of rows, not {lag!r}.")
        if abs(int(lag)) >= n:
            raise InputError(f"Lag {lag} leaves none of the {n} rows.")
    return [int(lag) for lag in steps]
