"""Compares contestants on the samples that they all met.

Contestants are ranked on each sample by absolute error. One that failed or declined takes the
last place there, so that giving no answer is never better than giving the worst.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from mireg.harness.bootstrap import Floats, interval, mean_of_present, resampled_means

# Two forms of one formula differ by rounding, which should decide nothing.
TIE_DECIMALS = 9

LEADERBOARD_COLUMNS = [
    "estimator",
    "mean_rank",
    "mean_rank_low",
    "mean_rank_high",
    "mae",
    "mae_low",
    "mae_high",
    "coverage",
    "declined",
    "failed",
    "seconds",
    "pareto",
]
HEAD_TO_HEAD_COLUMNS = ["estimator", "opponent", "wins", "ties", "losses"]


@dataclass(frozen=True)
class _Stratum:
    """One task at one N, as repetitions by contestants. NaN stands for no answer."""

    name: str
    errors: Floats
    seconds: Floats

    @property
    def losses(self) -> Floats:
        return np.where(
            np.isnan(self.errors), np.inf, self.errors.clip(max=1e99).round(TIE_DECIMALS)
        )

    @property
    def ranks(self) -> Floats:
        places = pd.DataFrame(self.losses).rank(axis=1).to_numpy()
        return np.where(np.isnan(self.errors), self.errors.shape[1], places)


def _strata(trials: pd.DataFrame) -> tuple[list[str], list[_Stratum]]:
    columns, names = pd.factorize(trials["estimator"])
    errors = (trials["value"] - trials["truth"]).abs().to_numpy()
    seconds = np.where(np.isnan(errors), np.nan, trials["seconds"])
    repetitions = trials["repetition"].to_numpy()
    strata = []
    for name, rows in trials.groupby(["round", "task", "n"], sort=False).indices.items():
        distinct, places = np.unique(repetitions[rows], return_inverse=True)
        grid = np.full((2, len(distinct), len(names)), np.nan)
        grid[:, places, columns[rows]] = errors[rows], seconds[rows]
        strata.append(_Stratum(str(name), *grid))
    return list(names), strata


def leaderboard(trials: pd.DataFrame) -> pd.DataFrame:
    """One row for each contestant, best mean rank first. Every task at every N weighs the same."""
    if trials.empty:
        return pd.DataFrame(columns=LEADERBOARD_COLUMNS)
    names, strata = _strata(trials)
    scores = [np.hstack([stratum.ranks, stratum.errors]) for stratum in strata]
    means = mean_of_present(np.array([mean_of_present(score) for score in scores]))
    resampled = [resampled_means(score, s.name) for score, s in zip(scores, strata, strict=True)]
    low, high = interval(mean_of_present(np.array(resampled)))
    if any(len(score) < 2 for score in scores):
        low = high = np.full_like(means, np.nan)  # One sample says nothing about the spread.

    board = pd.DataFrame({"estimator": names})
    for suffix, values in (("", means), ("_low", low), ("_high", high)):
        board[f"mean_rank{suffix}"], board[f"mae{suffix}"] = np.split(values, 2)
    board["coverage"] = np.mean([(~np.isnan(s.errors)).mean(axis=0) for s in strata], axis=0)
    board["seconds"] = mean_of_present(np.array([mean_of_present(s.seconds) for s in strata]))
    for column, counted in (
        ("declined", trials["status"] == "declined"),
        ("failed", ~trials["status"].isin(["ok", "declined"])),
    ):
        board[column] = board["estimator"].map(counted.groupby(trials["estimator"]).sum())
    board["pareto"] = _on_pareto_front(board)
    return board[LEADERBOARD_COLUMNS].sort_values(["mean_rank", "estimator"], ignore_index=True)


def _on_pareto_front(board: pd.DataFrame) -> "pd.Series[bool]":
    """Whether no other is both quicker and more accurate, among those that answered everything."""
    complete = board[board["coverage"] == 1].sort_values(["seconds", "mae"])
    best_before = complete["mae"].cummin().shift(fill_value=np.inf)
    return (complete["mae"] < best_before).reindex(board.index, fill_value=False)


def head_to_head(trials: pd.DataFrame) -> pd.DataFrame:
    """For each ordered pair, on how many samples the first came closer, level, or further off."""
    if trials.empty:
        return pd.DataFrame(columns=HEAD_TO_HEAD_COLUMNS)
    names, strata = _strata(trials)
    losses = np.vstack([stratum.losses for stratum in strata])
    wins = np.array([(column[:, None] < losses).sum(axis=0) for column in losses.T])
    rows = [
        (names[a], names[b], wins[a, b], len(losses) - wins[a, b] - wins[b, a], wins[b, a])
        for a, b in permutations(range(len(names)), 2)
    ]
    return pd.DataFrame(rows, columns=HEAD_TO_HEAD_COLUMNS)
