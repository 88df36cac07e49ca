"""Joins two samples into one, so that a divergence can prepare both with the same map."""

import math
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mireg.data.column import Column, Variable
from mireg.errors import InputError
from mireg.kernels.arrays import Floats

_FEWEST_LEVELS_OF_A_GRID = 10
_GRID_TOLERANCE = 0.01  # in steps; readings may have passed through float32


def pooled(first: Variable, second: Variable) -> Variable:
    """The rows of two samples, one after the other, on common scales and with common labels."""
    if first.width != second.width:
        raise InputError(f"The samples have {first.width} and {second.width} columns.")
    return Variable(
        [_pool(*pair) for pair in zip(first.columns, _counterparts(first, second), strict=True)]
    )


def _counterparts(first: Variable, second: Variable) -> Sequence[Column]:
    """The second sample's columns, matched by name if the names allow it, else by position."""
    for spell in (str, lambda name: name.strip().casefold()):
        ours, theirs = ([spell(name) for name in sample.names] for sample in (first, second))
        if set(ours) == set(theirs) and len(set(ours)) == first.width:
            return [second.columns[theirs.index(name)] for name in ours]
    for name, ours_here, theirs_here in zip(first.names, ours, theirs, strict=True):
        if ours_here != theirs_here and ours_here in theirs:
            raise InputError(
                f"Column {name!r} is at different positions in the two samples, whose other names "
                "differ. Give the columns the same names, or the same order."
            )
    return second.columns


def on_one_grid(column: Column, n_first: int, notes: list[str]) -> Column:
    """A pooled column, with the finer sample rounded as the coarser one was.

    Otherwise the last digit would tell the samples apart, however alike their distributions.
    """
    if column.is_label or column.values.dtype.kind != "f" or not column.has_ties:
        return column
    column = _without_float_noise(column)
    values = column.floats
    fine, coarse = sorted(map(np.unique, np.split(values, [n_first])), key=_smallest_gap)
    # Between whole numbers, a value that one sample skips is a true difference.
    if len(coarse) < _FEWEST_LEVELS_OF_A_GRID or not (fine % 1).any():
        return column
    origin, span = coarse[0], coarse[-1] - coarse[0]
    step = span / np.round(span / _smallest_gap(coarse))

    def off_grid(levels: Floats) -> NDArray[np.bool_]:
        steps = (levels - origin) / step
        return np.asarray(np.abs(steps - np.round(steps)) > _GRID_TOLERANCE)

    if off_grid(coarse).any() or off_grid(fine).mean() < 0.25:
        return column
    notes.append(f"{column.name!r} is rounded to {step:.3g} in one sample, so both were.")
    return Column(column.name, origin + step * np.round((values - origin) / step))


def _without_float_noise(column: Column) -> Column:
    """0.3 and 0.1 + 0.2 are one reading."""
    levels = column.distinct_values()
    last_bits = np.minimum(4 * np.spacing(np.abs(levels[1:])), 1e-9 * levels[-1] - 1e-9 * levels[0])
    is_new = np.append(True, levels[1:] > levels[:-1] + last_bits)
    if is_new.all():
        return column
    return Column(column.name, levels[is_new][np.cumsum(is_new) - 1][column.codes])


def _smallest_gap(levels: Floats) -> float:
    return float(np.diff(levels).min()) if len(levels) > 1 else 0.0


def _pool(first: Column, second: Column) -> Column:
    is_label = first.is_label or second.is_label
    if first.levels is None and second.levels is None:
        if first.tick != second.tick:
            first, second = _on_one_clock(first, second)
        return Column(first.name, _at_one_precision(first.values, second.values), is_label=is_label)
    if first.is_label != second.is_label:
        raise InputError(
            f"Column {first.name!r} of the first sample is {first.kind}, "
            f"but {second.name!r} of the second is {second.kind}."
        )
    numbering: dict[Hashable, int] = {}
    parts = []
    for column in (first, second):
        levels, codes = column.levels, column.values
        if levels is None:
            levels, codes = np.unique(column.values).tolist(), column.codes
        numbers = [numbering.setdefault(_spelt(level), len(numbering)) for level in levels]
        parts.append(np.array(numbers)[codes])
    return Column(first.name, np.concatenate(parts), is_label=True, levels=list(numbering))


def _spelt(level: Hashable) -> Hashable:
    """Category 1 in one sample is category "1" in the other."""
    return str(math.floor(level)) if isinstance(level, Real) and level % 1 == 0 else level


def _at_one_precision(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """0.1 in single precision is not 0.1 in double, so the coarser type holds both if it can."""
    both = np.concatenate([first, second])
    coarser = min(first.dtype, second.dtype, key=lambda dtype: dtype.itemsize)
    if first.dtype.kind == second.dtype.kind == "f" and coarser != both.dtype:
        return both.astype(coarser) if np.abs(both).max() <= np.finfo(coarser).max else both
    return both


def _on_one_clock(first: Column, second: Column) -> tuple[Column, Column]:
    """Times that were recorded in different units, in the finer of the two."""
    if first.tick is None or second.tick is None or first.tick.kind != second.tick.kind:
        raise InputError(f"Column {first.name!r} holds times in one sample but not in the other.")
    tick = np.result_type(first.tick, second.tick)
    return (
        Column(first.name, first.values.view(first.tick).astype(tick).view(np.int64)),
        Column(second.name, second.values.view(second.tick).astype(tick).view(np.int64)),
    )
