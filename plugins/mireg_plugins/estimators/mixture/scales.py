"""The scales on which a mixture may be fitted. The right one needs far fewer components."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, ndtr, ndtri

from mireg import DegenerateDataError
from mireg_plugins.estimators.modelling import Floats, Rows
from mireg_plugins.estimators.modelling.linear import COLLINEAR


@dataclass(frozen=True)
class Scale:
    """All columns after an increasing map of each.

    Attributes:
        columns: Which columns belong to x, to y and to z.
        log_jacobian: What turns a mean log density on this scale into one on the original.
    """

    name: str
    rows: Floats
    columns: tuple[Rows, Rows, Rows]
    log_jacobian: float

    @property
    def blocks(self) -> tuple[Floats, Floats, Floats]:
        x, y, z = self.columns
        return self.rows[:, x], self.rows[:, y], self.rows[:, z]

    def normal_likelihood(self) -> float:
        """The mean log density of one normal component, up to a constant."""
        return self.log_jacobian - 0.5 * float(np.linalg.slogdet(np.cov(self.rows.T))[1])


def candidate_scales(x: Floats, y: Floats, z: Floats) -> list[Scale]:
    """Smooth normal scores, then standard units. Columns that add nothing are left out."""
    raw = np.hstack([z, x, y])
    if (raw == raw[0]).all(axis=0).any():
        raise DegenerateDataError(
            "mixture cannot fit a constant column. Keep the default preprocess."
        )
    (rows, log_units), (scores, log_slopes) = _standard_units(raw), smooth_scores(raw)
    in_z, in_x, in_y = np.split(np.arange(rows.shape[1]), [z.shape[1], z.shape[1] + x.shape[1]])

    def fresh(columns: Rows, known: Rows) -> Rows:
        for values in (rows, scores):
            columns = columns[
                _is_independent(values[:, np.concatenate([known, columns])])[len(known) :]
            ]
        return columns

    in_z = fresh(in_z, in_z[:0])
    in_x, in_y = fresh(in_x, in_z), fresh(in_y, in_z)
    is_empty = not len(in_x) or (y.shape[1] and not len(in_y))
    if is_empty or len(fresh(in_y, np.concatenate([in_z, in_x]))) < len(in_y):
        raise DegenerateDataError(
            "mixture has no finite value where the other variables determine a column of x or y. "
            "Try ksg1."
        )
    kept = np.concatenate([in_x, in_y, in_z])
    of_x, of_y, of_z = np.split(np.arange(len(kept)), [len(in_x), len(in_x) + len(in_y)])
    return [
        Scale("normal scores", scores[:, kept], (of_x, of_y, of_z), log_slopes[kept].sum()),
        Scale("the columns' own scales", rows[:, kept], (of_x, of_y, of_z), log_units[kept].sum()),
    ]


def _standard_units(columns: Floats) -> tuple[Floats, Floats]:
    """Standardised columns, and the log slope of each map."""
    largest = np.abs(columns).max(axis=0)
    bounded = columns / largest  # so that squares cannot overflow
    spread = bounded.std(axis=0)
    return (bounded - bounded.mean(axis=0)) / spread, -np.log(largest) - np.log(spread)


def _is_independent(columns: Floats) -> NDArray[np.bool_]:
    """For each column, whether it is more than a linear combination of those before it."""
    centred = columns - columns.mean(axis=0)
    unexplained = centred.T @ centred / len(centred)
    independent = np.zeros(columns.shape[1], bool)
    for column in range(len(independent)):
        variance = unexplained[column, column]
        if variance > COLLINEAR:
            independent[column] = True
            unexplained -= np.outer(unexplained[column], unexplained[column] / variance)
    return independent


def smooth_scores(columns: Floats) -> tuple[Floats, Floats]:
    """Roughly normal scores of tie-free columns, and the mean log slope of each map.

    Each column's map is a broken line through a few quantiles. Exact ranks would roughen a thin
    curve, and are too evenly spaced for a neighbour estimate of misfit.
    """
    n = len(columns)
    extreme = ndtri(1 - 0.5 / n)
    wanted = ndtr(np.linspace(-extreme, extreme, round(2 * min(n, 100_000) ** (1 / 3))))
    knots = np.unique(np.round(wanted * n - 0.5).astype(np.intp))
    scores, log_slopes = np.empty_like(columns), np.empty(columns.shape[1])
    for index, column in enumerate(columns.T):
        quantiles, first = np.unique(np.sort(column)[knots], return_index=True)
        ranks = knots[first]
        heights = ndtri((ranks + 0.5) / n)
        scores[:, index] = np.interp(column, quantiles, heights)
        # The log of a gap that spans few rows reads low by a known amount.
        spans = np.diff(ranks)
        log_gaps = np.log(np.diff(quantiles)) + np.log(spans) - digamma(spans)
        log_slopes[index] = spans @ (np.log(np.diff(heights)) - log_gaps) / (n - 1)
    return scores, log_slopes
