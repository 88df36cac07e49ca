"""Decides which rows and columns of the variables take part in an estimate."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from mireg.data.column import Column, Variable
from mireg.data.convert import require_same_index
from mireg.errors import DegenerateDataError, InputError

# In a handful of rows, labels may all differ by chance.
_FEWEST_ROWS_OF_AN_IDENTIFIER = 30


def require_paired(variables: Mapping[str, Variable]) -> None:
    """Refuse variables whose rows cannot be paired by position."""
    (first_role, first), *others = variables.items()
    for role, variable in others:
        if variable.n != first.n:
            turned = variable.width == first.n or first.width == variable.n
            hint = " Samples go in rows: one of them may need transposing." if turned else ""
            raise InputError(f"{first_role} has {first.n} rows, but {role} has {variable.n}.{hint}")
    require_same_index({role: variable.index for role, variable in variables.items()})


def complete_rows(variables: Sequence[Variable], nan_policy: str) -> NDArray[np.bool_] | None:
    """Which rows have a value in every column, or None if all do."""
    gaps = {c: c.missing for v in variables for c in v.columns if c.missing is not None}
    if not gaps:
        return None
    for column, missing in gaps.items():
        if missing.all():
            raise DegenerateDataError(f"Column {column.name!r} is missing in every row.")
        if nan_policy == "raise":
            raise InputError(
                f"Column {column.name!r} is missing in row {missing.argmax()} (counting from 0), "
                "and nan_policy is 'raise'."
            )
    complete: NDArray[np.bool_] = ~np.logical_or.reduce(list(gaps.values()))
    if not complete.any():
        names = ", ".join(repr(column.name) for column in gaps)
        raise DegenerateDataError(f"No rows are left: each lacks a value in one of {names}.")
    return complete


def informative(
    variable: Variable, notes: list[str], *, for_mi: bool, known: Sequence[Column] = ()
) -> Variable | None:
    """The variable without the columns that add nothing, or None if that is all of them.

    ``known`` holds the columns of a condition.
    """
    kept: list[Column] = []
    for column in variable.columns:
        if column.distinct == 1:
            notes.append(f"{column.name!r} is constant.")
        elif for_mi and _is_identifier(column):
            notes.append(f"{column.name!r} is a different label in every row, so it tells nothing.")
        elif for_mi and (
            twin := next((c for c in (*known, *kept) if _same_ranks(c, column)), None)
        ):
            notes.append(f"{column.name!r} adds nothing to {twin.name!r}.")
        else:
            kept.append(column)
    if len(kept) == variable.width:
        return variable
    return Variable(kept) if kept else None


def _is_identifier(column: Column) -> bool:
    return column.is_label and not column.has_ties and column.n >= _FEWEST_ROWS_OF_AN_IDENTIFIER


def _same_ranks(first: Column, second: Column) -> bool:
    """Whether each column is an increasing, or a decreasing, function of the other."""
    if first.distinct != second.distinct or first.is_label != second.is_label:
        return False
    # A look at the lowest row rules out nearly every pair at no cost.
    lowest = second.values[first.order[0]]
    if lowest == second.values[second.order[0]]:
        return np.array_equal(first.codes, second.codes)
    if lowest == second.values[second.order[-1]]:
        return np.array_equal(first.codes, second.distinct - 1 - second.codes)
    return False
