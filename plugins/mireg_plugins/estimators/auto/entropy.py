"""The rule for H(x): count what is discrete, and give the rest a differential entropy."""

import math
from dataclasses import replace

import numpy as np

from mireg import Result
from mireg.data import Column, Variable
from mireg_plugins.estimators.auto import discrete, information
from mireg_plugins.estimators.auto.delegate import Delegate

FEW_LEVELS = 20
FEWEST_ROWS_OF_A_LEVEL = 5
MOST_COLUMNS_FOR_KL = 2
ROWS_PER_COLUMN = 30  # that a mixture needs


def entropy(x: Variable, *, k: int | None, rng: int) -> Result:
    """H(classes, numbers) = H(classes) + H(numbers) - I(classes; numbers)."""
    delegate = Delegate("entropy", k, rng)
    counted = _counted_columns(x)
    measured = [column for column in x.columns if column not in counted]
    if not counted:
        return _differential(x, delegate)
    classes = discrete.as_labels(Variable(counted))
    if classes.width > 1 and _is_sparse(classes):
        of_classes = delegate.run("debiased_counts", [classes], discrete.SPARSE)
    else:
        of_classes = delegate.run("empirical", [classes], "The values are discrete.")
    if not measured:
        return of_classes
    of_numbers = _differential(Variable(measured), delegate)
    shared = information.mutual_info(classes, Variable(measured), k=k, rng=rng)
    return replace(
        of_numbers,
        value=of_classes.value + of_numbers.value - shared.value,
        local=None,
        reason=f"The discrete columns were counted, less what {shared.method} found them to share.",
    )


def _differential(x: Variable, delegate: Delegate) -> Result:
    if x.width > MOST_COLUMNS_FOR_KL and x.n >= ROWS_PER_COLUMN * x.width:
        model = delegate.attempt("mixture", [x], "Neighbours are biased in so many columns.")
        if model:
            return model
    return delegate.search("kl", [x], "The values are measurements.")


def _counted_columns(x: Variable) -> list[Column]:
    """Labels, and discrete numbers with few levels. In a sparse table, order helps more."""

    def with_levels(most: float) -> list[Column]:
        return [c for c in x.columns if c.is_label or (c.distinct <= most and _is_discrete(c))]

    counted = with_levels(max(FEW_LEVELS, math.sqrt(x.n)))
    if len(counted) > 1 and _is_sparse(Variable(counted)):
        return with_levels(FEW_LEVELS / 2)
    return counted


def _is_sparse(table: Variable) -> bool:
    return table.as_one_label.distinct > max(FEW_LEVELS, table.n / 20)


def _is_discrete(column: Column) -> bool:
    """Whole numbers that repeat, or frequent values too unevenly spaced to come from rounding."""
    if not column.has_ties or np.all(column.values % 1 == 0):
        return column.has_ties
    levels, counts = np.unique(column.floats, return_counts=True)
    if len(levels) > FEW_LEVELS or counts.min() < FEWEST_ROWS_OF_A_LEVEL:
        return False
    gaps = np.diff(levels)
    return len(gaps) < 2 or bool(gaps.max() > 1.1 * gaps.min())
