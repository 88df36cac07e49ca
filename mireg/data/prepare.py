"""Turns a typed variable into the points that an estimator sees."""

import zlib
from functools import lru_cache

import numpy as np

from mireg.contracts import Preparation
from mireg.data import scaling, scores
from mireg.data.column import Column, Variable
from mireg.kernels.arrays import Floats
from mireg.kernels.axis import Axis
from mireg.kernels.points import Points

LABEL_SPACING = 2048.0
"""Farther than any two prepared numbers can be."""


def prepare(
    variable: Variable,
    preparation: Preparation,
    role: str,
    seed: int,
    label_spacing: float = LABEL_SPACING,
) -> Points:
    """The variable's points under a preparation. Each column keeps its part for the next call.

    Noise is seeded by ``role`` ("x", "y" or "given"). Seeded by content, two equal columns would
    share their noise, and with it several nats.
    """
    axes = []
    for position, column in enumerate(variable.with_labels_merged.columns):
        noisy = preparation in ("ranks", "smooth") and (column.is_label or column.has_ties)
        key = (preparation, label_spacing, (role, position, seed) if noisy else None)
        if key not in column.prepared:
            noise = noise_for(role, seed, position) if noisy else None
            column.prepared[key] = _prepare_column(column, preparation, label_spacing, noise)
        axes.append(column.prepared[key])
    if preparation in ("ranks", "midranks"):
        axes = scores.without_tied_distances(axes)
    return Points.from_axes(axes)


def prepare_for_entropy(variable: Variable, seed: int) -> tuple[Points, float]:
    """Scaled and dithered points, and what to add to their entropy to undo the scaling."""
    axes, log_scale = [], 0.0
    for position, column in enumerate(variable.columns):
        values, column_scale = scaling.scaled_for_entropy(column, noise_for("x", seed, position))
        axes.append(_rescaled(column, values))
        log_scale += column_scale
    return Points.from_axes(axes), log_scale


def as_codes(variable: Variable) -> Points:
    """Each column's distinct values numbered from 0."""
    return Points.from_axes(Axis.from_values(c.codes.astype(np.float64)) for c in variable.columns)


def _rescaled(column: Column, values: Floats) -> Axis:
    """An increasing map keeps the column's order, unless ties were dithered."""
    return Axis.from_values(values, None if column.has_ties else column.order)


def noise_for(role: str, seed: int, position: int = 0) -> np.random.Generator:
    """A stream of its own for each use. The bare seed may be the one that drew the data."""
    return np.random.Generator(np.random.PCG64(_seeds(role, seed, position)))


@lru_cache
def _seeds(role: str, seed: int, position: int) -> np.random.SeedSequence:
    """Mixing these takes as long as preparing a small subsample, of which there may be many."""
    return np.random.SeedSequence([seed, zlib.crc32(str(role).encode()), position])


def _prepare_column(
    column: Column, preparation: Preparation, spacing: float, noise: np.random.Generator | None
) -> Axis:
    if column.is_label:
        return scores.separated_labels(column, spacing, noise)
    if preparation == "none":
        return Axis.from_values(column.floats)
    if preparation == "smooth":
        return _rescaled(column, scaling.smooth(column, noise))
    return scores.normal_scores(column, noise)
