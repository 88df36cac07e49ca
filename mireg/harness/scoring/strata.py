"""The trials of one task at one N, as arrays of repetitions by contestants."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mireg.harness.scoring import intervals
from mireg.harness.scoring.intervals import mean_of_present
from mireg.harness.scoring.losses import CELL, absolute_error, floored
from mireg.harness.scoring.summary import Floats

# The dearest answer, in units of the reference's loss. Real estimates stay far below it.
WORST_RATIO = 1000


@dataclass(frozen=True)
class Stratum:
    """One task at one N, as repetitions by contestants. NaN stands where there was no trial.

    Attributes:
        error: The absolute error on the task's own sample, or NaN for no answer.
    """

    n: int
    error: Floats
    seconds: Floats
    truth: Floats
    excused: Floats
    loss: Floats
    reference_loss: Floats

    @property
    def entered(self) -> Any:
        return ~np.isnan(self.excused)

    @property
    def judged(self) -> Any:
        """Whether the contestant had a trial within its declared limits."""
        return self.excused == 0

    @property
    def complete(self) -> Any:
        """Whether each contestant took part, with every sample within its limits."""
        return self.entered.any(axis=0) & (self.judged == self.entered).all(axis=0)

    @property
    def losses(self) -> Floats:
        """Infinite for a failure, and NaN for a trial that is not judged."""
        return np.where(self.judged, self.loss, np.nan)

    @property
    def charged(self) -> Floats:
        """Infinite also beyond a limit, and throughout a round that it did not enter."""
        missing = ~self.entered.any(axis=0) | (self.entered & ~self.judged)
        return np.where(missing, np.inf, self.loss)

    @property
    def ranks(self) -> Floats:
        """A missing answer takes the last place."""
        losses = self.charged
        places = pd.DataFrame(losses).rank(axis=1).to_numpy()
        return np.where(np.isinf(losses), (~np.isnan(losses)).sum(axis=1, keepdims=True), places)

    def forfeited_by(self, contestants: Any) -> "Stratum":
        """As if those whom this mask picks had failed every trial."""
        return replace(self, loss=np.where(self.entered & contestants, np.inf, self.loss))

    def own_ratios(self) -> intervals.CellMeans:
        """On the samples within each contestant's limits."""
        return self._ratios(self.losses, self.reference_loss)

    def ratios(self) -> intervals.CellMeans:
        reference = np.where(self.entered, self.reference_loss, _of_anyone(self.reference_loss))
        return self._ratios(self.charged, reference)

    def _ratios(self, losses: Floats, reference: Floats) -> intervals.CellMeans:
        truth = _of_anyone(self.truth)
        theirs = floored(np.where(np.isnan(losses), np.nan, reference), truth, self.n)
        own = np.minimum(floored(losses, truth, self.n), WORST_RATIO * mean_of_present(theirs))
        return intervals.of_log_ratio(own, theirs)


def _of_anyone(values: Floats) -> Floats:
    """What is the same for all contestants on a sample, in one column."""
    return np.fmax.reduce(values, axis=1, keepdims=True)


def strata_of(trials: pd.DataFrame) -> tuple[list[str], list[Stratum]]:
    columns, names = pd.factorize(trials["estimator"])
    error = absolute_error(trials["value"], trials["truth"])
    trials = trials.assign(error=error, seconds=trials["seconds"].where(error.notna()))
    figures = [field.name for field in fields(Stratum)[1:]]
    values = trials[figures].to_numpy(float).T
    repetitions, sizes = trials["repetition"].to_numpy(), trials["n"].to_numpy()
    strata = []
    for rows in trials.groupby(CELL, sort=False).indices.values():
        present, places = np.unique(repetitions[rows], return_inverse=True)
        grids = np.full((len(figures), len(present), len(names)), np.nan)
        grids[:, places, columns[rows]] = values[:, rows]
        strata.append(Stratum(sizes[rows[0]], *grids))
    return list(names), strata
