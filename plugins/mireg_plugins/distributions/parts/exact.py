"""Exact entropies and informations that several distributions share."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mireg_plugins.distributions.parts import Floats

LOG_2_PI_E = math.log(2 * math.pi * math.e)


def discrete_entropy(probabilities: ArrayLike) -> float:
    cells = np.asarray(probabilities, dtype=float)
    occupied = cells[cells > 0]
    return float(-(occupied * np.log(occupied)).sum())


def table_information(table: Floats) -> float:
    """The MI between the row and the column of a table of probabilities."""
    margins = discrete_entropy(table.sum(axis=1)) + discrete_entropy(table.sum(axis=0))
    return max(0.0, margins - discrete_entropy(table))


def correlation_information(r: float) -> float:
    """The MI of a normal pair with correlation r."""
    return abs(0.5 * math.log1p(-r * r))


def symbol_information(points: Floats, variance: float) -> float:
    """The MI between a uniform choice among points (M x 1 or 2) and that point plus normal noise.

    The expectation over the noise is a trapezoid rule out to 9 standard deviations.
    """
    width = points.shape[1]
    axes = np.meshgrid(*[np.linspace(-9, 9, 181)] * width)
    noise = np.stack([axis.ravel() for axis in axes], axis=1)
    weights = np.exp(-0.5 * (noise**2).sum(axis=1))
    weights /= weights.sum()
    confusion = 0.0
    for sent in points:
        gaps = (sent - points) / math.sqrt(variance)
        log_odds = -(noise @ gaps.T) - 0.5 * (gaps**2).sum(axis=1)
        confusion += weights @ np.log(np.exp(log_odds).sum(axis=1))
    return max(0.0, math.log(len(points)) - float(confusion) / len(points))
