"""Conditional MI when each value of the condition has only a few rows, as a subject's ID has.

Neighbours must share the condition, so they see little or nothing there. Deviations from each
stratum's mean can be pooled, and are uncorrelated wherever x and y are independent in each.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mireg import Result, kernels
from mireg.data import Variable, as_variable, prepare
from mireg_plugins.estimators.auto import discrete
from mireg_plugins.estimators.auto.delegate import Delegate

MOST_ROWS_PER_STRATUM = 50
FEWEST_DEVIATIONS = 30
FEWEST_LEVELS = 20  # with fewer, the Gaussian formula can read high
REASON = "The condition leaves few rows to each value, so their linear link was pooled."


def beyond_strata(
    found: Result, x: Variable, y: Variable, z: Variable, delegate: Delegate
) -> Result:
    """The estimate so far, unless the correlation within strata shows clearly more."""
    columns = x.columns + y.columns
    if not discrete.is_countable(z) or any(
        c.is_label or c.distinct < FEWEST_LEVELS for c in columns
    ):
        return found
    strata = z.as_one_label
    if x.n > MOST_ROWS_PER_STRATUM * strata.distinct:
        return found

    codes = strata.codes
    sizes = np.bincount(codes)
    # A stratum in which a column is constant carries nothing, and counts as 0.
    varies = np.logical_and.reduce([_varies(codes, column.codes) for column in columns])
    rows = varies[codes]
    freedom = int(rows.sum() - varies.sum())
    if freedom < FEWEST_DEVIATIONS * max(x.width, y.width):
        return found

    def deviations(side: Variable, role: str) -> Variable:
        scores = prepare(side, "midranks", role, delegate.seed).values
        means = np.stack([np.bincount(codes, column) / sizes for column in scores.T], axis=1)
        return as_variable((scores - means[codes])[rows], role)

    pooled = delegate.attempt("gaussian", [deviations(x, "x"), deviations(y, "y")], REASON)
    if pooled is None:
        return found
    bias = x.width * y.width / 2 * (1 / freedom - 1 / rows.sum())
    value = float((pooled.value - bias) * rows.sum() / sizes[sizes > 1].sum())
    is_clearly_more = value > max(found.value, 0) + 1 / math.sqrt(freedom)
    return replace(pooled, value=value) if is_clearly_more else found


def _varies(strata: discrete.Codes, codes: discrete.Codes) -> NDArray[np.bool_]:
    """For each stratum, whether it holds more than one value."""
    first_of_cell = np.unique(kernels.joint_codes([strata, codes]), return_index=True)[1]
    return np.bincount(strata[first_of_cell]) > 1
