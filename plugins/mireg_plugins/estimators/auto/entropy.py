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
ROWS_PER_COLUMN = 30  # that a mixture needs


def entropy(x: Variable, *, k: int | None, rng: int) -> Result:
    """H(classes, numbers) = H(classes) + H(numbers) - I(classes; numbers)."""
    delegate = Delegate("entropy", k, rng)
    counted = _counted_columns(x)
    measured = [column for column in x.columns if column not in counted]
    if not counted:
        return _within_range(_differential(x, delegate), x)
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
    if x.width == 2:
        return _of_a_pair(x, delegate)
    if x.width > 2 and x.n >= ROWS_PER_COLUMN * x.width:
        model = delegate.attempt("mixture", [x], "Neighbours are biased in so many columns.")
        if model:
            return model
    return delegate.search("kl", [x], "The values are measurements.")


def _of_a_pair(x: Variable, delegate: Delegate) -> Result:
    """H(a) + H(b) - I(a; b). Neighbours in the plane read high on thin or skewed clouds."""
    a, b = (Variable([column]) for column in x.columns)
    parts = [_differential(a, delegate), _differential(b, delegate)]
    shared = information.unbounded(a, b, delegate._replace(measure="mutual_info"))
    terms = [part.local for part in (*parts, shared) if part.local is not None]
    return replace(
        parts[0],
        value=parts[0].value + parts[1].value - shared.value,
        local=terms[0] + terms[1] - terms[2] if len(terms) == 3 else None,
        reason=f"The columns' entropies were added, less what {shared.method} found them to share.",
    )


def _within_range(result: Result, x: Variable) -> Result:
    """Whole numbers have at most the entropy of an even spread over their range."""
    ends = [column.floats[column.order[[0, -1]]].tolist() for column in x.columns]
    most = sum(math.log(high - low + 1) for low, high in ends)
    is_above = result.value > most and all(column.is_whole for column in x.columns)
    return replace(result, value=most) if is_above else result


def _counted_columns(x: Variable) -> list[Column]:
    """Labels, scattered values, and few whole numbers. In a sparse table, order helps more."""
    unordered = [column for column in x.columns if column.is_label or _is_scattered(column)]

    def with_levels(most: float) -> list[Column]:
        return [
            c
            for c in x.columns
            if c in unordered or (c.distinct <= most and c.has_ties and c.is_whole)
        ]

    counted = with_levels(max(FEW_LEVELS, math.sqrt(x.n)))
    if len(counted) > 1 and _is_sparse(Variable(counted)):
        return with_levels(FEW_LEVELS / 2)
    return counted


def _is_sparse(table: Variable) -> bool:
    return table.as_one_label.distinct > max(FEW_LEVELS, table.n / 20)


def _is_scattered(column: Column) -> bool:
    """Whether its values are frequent, and too unevenly spaced to come from rounding."""
    if column.distinct * FEWEST_ROWS_OF_A_LEVEL > column.n:
        return False
    starts = column.sorting.group_starts()
    levels = column.distinct_values()
    gaps = np.diff(levels)
    is_real = gaps > 1e-12 * np.abs(levels[1:])  # 0.3 and 0.1 + 0.2 are one reading.
    is_uneven = np.abs(np.diff(np.log(gaps[is_real]))) > math.log(1.5)
    rows = np.diff(starts[1:-1][is_real])
    return bool(2 * rows[is_uneven].sum() >= rows.sum())
