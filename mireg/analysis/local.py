"""Shuffles rows only among those that are alike in the condition (Runge 2018)."""

import numpy as np
from numpy.typing import NDArray

from mireg import kernels
from mireg.analysis.regression import predictions
from mireg.data import Variable, prepare

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]

NEIGHBOURS = 5
PREDICTION_WEIGHT = 12.0


class Neighbourhoods:
    """For each row, the few rows that are nearest to it in the condition, itself included.

    ``signals`` stand for the variable that will be shuffled.
    """

    def __init__(self, given: Variable, signals: Floats, seed: int) -> None:
        self.n = given.n
        self.groups = kernels.joint_codes([column.codes for column in given.columns])
        labels = [column.codes for column in given.columns if column.is_label]
        sizes = np.bincount(self.groups)
        self.is_discrete = len(labels) == given.width or sizes.min() >= NEIGHBOURS
        if self.is_discrete:
            self.grouped = np.argsort(self.groups, kind="stable")
            return
        own = np.arange(self.n)[:, None]
        numbers_first = Variable(sorted(given.columns, key=lambda column: column.is_label))
        points = prepare(numbers_first, "ranks", "given", seed)
        if (numeric := given.width - len(labels)) > 1:
            # In several dimensions even the nearest rows are far apart. Swapping them would weaken
            # y's link with the condition, and raise false alarms, unless they predict the same y.
            predicted = predictions(points.values[:, :numeric], signals, seed)
            points = kernels.join(points, PREDICTION_WEIGHT * predicted)
        others = kernels.nearest(points, min(NEIGHBOURS, self.n) - 1)[1].astype(np.int64)
        if labels:  # A rare label has too few rows, and those of other labels are no stand-ins.
            classes = kernels.joint_codes(labels)
            others = np.where(classes[others] == classes[own], others, own)
        self.rows = np.hstack([own, others])

    def shuffle(self, rng: np.random.Generator) -> Rows:
        """For each row, a row like it. Equal conditions allow an exact permutation."""
        chosen = np.empty(self.n, np.int64)
        order = rng.permutation(self.n)
        if self.is_discrete:
            chosen[self.grouped] = order[np.argsort(self.groups[order], kind="stable")]
        else:
            _choose_unused(rng.permuted(self.rows, axis=1), order, chosen)
        return chosen

    def residuals(self, series: Floats) -> Floats:
        """Each series, less what the condition predicts of it."""
        if self.is_discrete:
            sizes = np.bincount(self.groups)
            means = np.array([np.bincount(self.groups, each) / sizes for each in series])
            return np.asarray(series - means[:, self.groups])
        return np.asarray(series - series[:, self.rows].mean(axis=2))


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
