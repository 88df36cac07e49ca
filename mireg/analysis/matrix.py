"""The MI of every pair of a table's columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import entr

from mireg import kernels
from mireg.analysis.progress import track
from mireg.analysis.settings import Settings, report_failures
from mireg.analysis.table import Table
from mireg.data import Variable
from mireg.data.rows import require_paired
from mireg.errors import InputError, MiregError
from mireg.execution import Scheduler, spread
from mireg.measures import Estimate, as_seed
from mireg.measures.options import Seed

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 5000


def mi_matrix(
    table: Any,
    *,
    given: Any = None,
    method: str = "auto",
    preprocess: str = "auto",
    base: float = math.e,
    nan_policy: str = "omit",
    rng: Seed = 0,
    workers: int = -1,
    scheduler: Scheduler = None,
    progress: bool | None = None,
    **params: Any,
) -> pd.DataFrame:
    """Estimate the MI of every pair of columns, each on the rows where both are present.

    The arguments are those of `rank_features`.

    Returns:
        A symmetric, labelled table. Its diagonal is each column's entropy by counting, which is
        log N if all values differ. A pair that allows no estimate is missing, with a warning.
        ``attrs["deterministic"]`` lists the pairs of which one is an exact function of the other.
    """
    import pandas as pd

    settings = Settings(method, params, preprocess, base, nan_policy, as_seed(rng))
    source = Table(table)
    condition = None if given is None else source.take_out(given, "given")
    if not 2 <= len(source) <= MAX_COLUMNS:
        raise InputError(f"A matrix needs 2 to {MAX_COLUMNS:,} columns, not {len(source):,}.")
    columns = list(source)
    names = [column.names[0] for column in columns]
    paired = {f"Column {name!r}": column for name, column in zip(names, columns, strict=True)}
    require_paired(paired if condition is None else {**paired, "given": condition})
    keys = [source.key(name) for name in names]

    # Ties are broken differently in x and y, so the names, not the order, decide which is which.
    pairs = list(combinations(sorted(range(len(names)), key=names.__getitem__), 2))
    values = np.diag([_counted_entropy(column) / settings.unit for column in columns])
    deterministic, failures = [], []
    with kernels.use_workers(workers):
        score = partial(_score, settings, columns, condition)
        work = spread(score, pairs, scheduler=scheduler, estimators=[method])
        for outcome, (i, j) in zip(track(work, len(pairs), "Pairs", progress), pairs, strict=True):
            if isinstance(outcome, MiregError):
                values[i, j] = values[j, i] = math.nan
                failures.append((f"{names[i]!r} with {names[j]!r}", outcome))
                continue
            values[i, j] = values[j, i] = outcome.value
            if outcome.deterministic:
                deterministic.append((keys[i], keys[j]))
    report_failures(failures, len(pairs))
    labels = pd.Index(keys, tupleize_cols=False)
    matrix = pd.DataFrame(values, index=labels, columns=labels)
    matrix.attrs["deterministic"] = deterministic
    return matrix


def _score(
    settings: Settings, columns: Sequence[Variable], given: Variable | None, pair: tuple[int, int]
) -> Estimate | MiregError:
    return settings.attempt(columns[pair[0]], columns[pair[1]], given)


def _counted_entropy(variable: Variable) -> float:
    [column] = variable.columns
    present = column.without_gaps()
    return float(entr(np.bincount(present.codes) / present.n).sum()) if present.n else math.nan
