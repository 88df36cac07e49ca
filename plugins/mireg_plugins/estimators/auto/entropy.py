"""The rule for H(x): count what is discrete, and give the rest a differential entropy."""

import math
from dataclasses import replace

import numpy as np

from mireg import Result
from mireg.data import Column, Variable
from mireg_plugins.estimators.auto import discrete, information
from mireg_plugins.estimators.auto.delegate import Delegate

FEW_LEVELS = 20


def entropy(x: Variable, *, k: int | None, rng: int) -> Result:
    delegate = Delegate("entropy", k, rng)
    counted = _counted_columns(x)
    measured = [column for column in x.columns if column not in counted]
    if not counted:
        return _differential(x, delegate)
    classes = discrete.as_label(Variable(counted))
    of_classes = delegate.run("empirical", [classes], "The values are discrete.")
    if not measured:
        return of_classes
    numbers = Variable(measured)
    of_numbers = _differential(numbers, delegate)
    shared = information.mutual_info(classes, numbers, k=k, rng=rng)
    local = None
    if not (of_classes.local is None or of_numbers.local is None or shared.local is None):
        local = (
            of_classes.local
            + of_numbers.local
            - (shared.local - shared.local.mean() + shared.value)
        )
    return replace(
        of_numbers,
        value=of_classes.value + of_numbers.value - shared.value,
        local=local,
        reason=f"The discrete columns were counted, and {shared.method} took off what they share with the others.",
    )


def _differential(x: Variable, delegate: Delegate) -> Result:
    return delegate.search("kl", [x], "The values are measurements.")


def _counted_columns(x: Variable) -> list[Column]:
    """The labels, and the whole numbers with few levels unless they make the table sparse."""
    labels = [column for column in x.columns if column.is_label]
    counted = labels + [column for column in x.columns if _has_few_whole_values(column)]
    if len(counted) > max(1, len(labels)):
        cells = Variable(counted).as_one_label.distinct
        if cells > max(FEW_LEVELS, x.n / 10):
            return labels
    return counted


def _has_few_whole_values(column: Column) -> bool:
    few = column.has_ties and column.distinct <= max(FEW_LEVELS, math.sqrt(column.n))
    return few and not column.is_label and bool(np.all(column.values % 1 == 0))
