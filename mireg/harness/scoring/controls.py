"""Whether a contestant reads the data: a randomisation test on tasks and their controls.

A task and its control have one shape and one seed, and come in an order drawn by lot. So to a
contestant that ignores the values, whatever it remembers or draws, the difference between its two
answers is as likely to be negative as positive. The sum of such differences over the root of their
sum of squares then has tails no heavier than about the normal's.
"""

from typing import Any

import numpy as np
import pandas as pd

from mireg.harness.scoring.losses import SAMPLE
from mireg.harness.scoring.summary import Floats

# In standard errors: a guesser gets this far once in 30,000 tournaments.
CONVINCING = 4.0
# Few samples or faint links let nobody get that far. The bar is then this share of what the
# reference reaches beyond one standard error, which an honest contestant clears with room to spare.
SHARE_OF_THE_REFERENCE = 0.85
# Differences well below this share of the exact one count for little, however steady they are.
# Otherwise a constant would pass once a millionth of the correlation is added to it.
FAINT = 0.1


def verdicts(trials: pd.DataFrame) -> "pd.Series[str]":
    """Each contestant's verdict, from trials `with_losses`.

    It is ``"passed"``, ``"failed controls"``, ``"too few samples"`` if it only keeps up with the
    reference on a few, or ``"unchecked"`` if it was stored without arms that others have.
    """
    names = trials["estimator"].unique()
    controlled = trials.dropna(subset="link_seen")
    if controlled.empty:
        return pd.Series("passed", names)
    table = controlled.assign(link_seen=controlled["link_seen"].mask(controlled["excused"]))
    table = table.pivot(index=SAMPLE, columns="estimator", values="link_seen")
    seen = table.reindex(columns=names).to_numpy()
    judged = ~np.isnan(seen)
    reference = controlled.groupby(SAMPLE)[["reference_link_seen"]].first().to_numpy()
    passed, kept_up = np.zeros((2, len(names)), bool)
    # Each is also tried on every narrower contestant's samples, so that nobody gains a better
    # verdict by declaring a limit.
    for samples in np.unique(judged.T, axis=0):
        z = np.where(judged[samples].all(axis=0), _z_score(seen[samples]), -np.inf)
        passed |= z > _bar(reference)
        kept_up |= z > _bar(reference[samples])
    most_arms = trials.groupby(SAMPLE)["arms"].transform("max")
    lacking: Any = (trials["arms"] < most_arms).groupby(trials["estimator"]).any()[names]
    outcomes = ["unchecked", "passed", "too few samples"]
    return pd.Series(np.select([lacking, passed, kept_up], outcomes, "failed controls"), names)


def _bar(reference: Floats) -> float:
    reached = max(float(_z_score(reference)[0]), 0)
    return min(CONVINCING, SHARE_OF_THE_REFERENCE * (reached - 1))


def _z_score(differences: Floats) -> Floats:
    """For each column. One that is all 0 has the lowest."""
    total = np.nansum(differences, axis=0)
    size = np.sqrt(np.nansum(differences**2 + FAINT**2, axis=0))
    moved = (np.abs(differences) > 0).any(axis=0)
    return np.asarray(np.divide(total, size, out=np.full_like(total, -np.inf), where=moved))
