"""Reorders y while keeping its link with a condition (Runge 2018)."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mireg import kernels
from mireg.analysis import serial
from mireg.analysis.regression import predictions
from mireg.data import Variable, prepare

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]

NEIGHBOURS = 5
PREDICTION_WEIGHT = 12.0


class Condition:
    """A condition, and the ways in which y may be reordered under it.

    Its strata are the groups of rows with the same labels. If every value repeats often enough,
    numbers count as labels too.
    """

    def __init__(self, given: Variable, y: Variable, seed: int) -> None:
        self.y, self.seed = y, seed
        labels = [column for column in given.columns if column.is_label]
        numbers = [column for column in given.columns if not column.is_label]
        if np.bincount(given.as_one_label.codes).min() >= NEIGHBOURS:
            labels, numbers = list(given.columns), []
        self.strata = Variable(labels).as_one_label.codes if labels else np.zeros(y.n, np.int64)
        self.scores = prepare(Variable(numbers), "ranks", "given", seed) if numbers else None

    def shuffle(self, rng: np.random.Generator) -> Rows:
        """For each row, a row like it. Strata alone allow an exact permutation."""
        chosen = np.empty(self.y.n, np.int64)
        order = rng.permutation(self.y.n)
        if self.scores is None:
            chosen[self._by_stratum] = order[np.argsort(self.strata[order], kind="stable")]
        else:
            _choose_unused(rng.permuted(self._neighbours, axis=1), order, chosen)
        return chosen

    @property
    def has_ordered_y(self) -> bool:
        """Whether y is one number or one two-valued label, and so has residuals."""
        column = self.y.columns[0]
        return self.y.width == 1 and (not column.is_label or column.distinct == 2)

    def move_residuals(self, moved: Rows) -> Rows:
        """The rows of y that come closest to its predicted part plus its moved residuals.

        Moving all of y can hide the residuals' memory behind the condition's own variation.
        """
        [column] = self.y.columns
        level, predicted = self._y_signals[0], self._predicted[0]
        chosen = np.empty(self.y.n, np.int64)
        chosen[np.argsort(predicted + (level - predicted)[moved], kind="stable")] = column.order
        return chosen

    def residuals(self, signals: Floats) -> Floats:
        """Each signal less its mean over the rows that are alike."""
        if self.scores is None:
            return signals - self._stratum_means(signals)
        return np.asarray(signals - signals[:, self._neighbours].mean(axis=2))

    def _stratum_means(self, signals: Floats) -> Floats:
        sizes = np.bincount(self.strata)
        return np.array([(np.bincount(self.strata, each) / sizes)[self.strata] for each in signals])

    @cached_property
    def _by_stratum(self) -> Rows:
        return np.argsort(self.strata, kind="stable")

    @cached_property
    def _y_signals(self) -> Floats:
        return serial.signals(self.y)

    @cached_property
    def _predicted(self) -> Floats:
        means = self._stratum_means(self._y_signals)
        if self.scores is None:
            return means
        return means + predictions(self.scores.values, self._y_signals - means, self.seed)

    @cached_property
    def _neighbours(self) -> Rows:
        """For each row, itself and the few that are nearest to it in its stratum."""
        assert self.scores is not None
        coordinates = self.scores.values
        if self.scores.width > 1:
            # In several dimensions even the nearest rows are far apart. Swapping them would weaken
            # y's link with the condition, and raise false alarms, unless they predict the same y.
            noise = np.maximum((self._y_signals - self._predicted).std(axis=1), 0.01)
            coordinates = np.hstack([coordinates, PREDICTION_WEIGHT * self._predicted.T / noise])
        if self.strata.any():
            apart = 2 * np.ptp(coordinates) * self.strata
            coordinates = np.column_stack([coordinates, apart])
        own = np.arange(self.y.n)[:, None]
        others = kernels.nearest(coordinates, min(NEIGHBOURS, self.y.n) - 1)[1].astype(np.int64)
        # A small stratum has too few rows, and those of other strata are no stand-ins.
        return np.hstack([own, np.where(self.strata[others] == self.strata[own], others, own)])


@kernels.jit
def _choose_unused(candidates: Rows, order: Rows, chosen: Rows) -> None:
    """Give each row in turn its first candidate that is still free, or else its last."""
    used = np.zeros(len(order), np.bool_)
    for row in order:
        for candidate in candidates[row]:
            chosen[row] = candidate
            if not used[candidate]:
                break
        used[chosen[row]] = True
