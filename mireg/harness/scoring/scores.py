"""Scores each contestant against a fixed reference on the same samples.

On one task at one N, a contestant's ratio is its mean loss over the reference's. Its score is the
geometric mean of its ratios, so a task is no bargain for being easy. Any missing answer costs as
much as an answer ever can, and so does every task for a contestant that has not passed the
controls. No smaller charge could keep a declared limit from paying.
"""

from collections.abc import Collection
from itertools import permutations

import numpy as np
import pandas as pd

from mireg.harness.scoring import controls, intervals
from mireg.harness.scoring.divisions import placed
from mireg.harness.scoring.intervals import mean_of_present
from mireg.harness.scoring.losses import TIE_DECIMALS
from mireg.harness.scoring.strata import WORST_RATIO, strata_of
from mireg.harness.scoring.summary import Floats

LEADERBOARD_COLUMNS = [
    "estimator",
    *(figure + end for figure in ("score", "mean_rank", "mae") for end in ("", "_low", "_high")),
    *("coverage", "tasks", "declined", "failed", "seconds", "pareto", "preparation"),
    *("division", "place", "league", "own_score", "own_score_low", "own_score_high"),
    *("guarded_mae", "developed"),
]
HEAD_TO_HEAD_COLUMNS = ["estimator", "opponent", "wins", "ties", "losses"]


def _mean_over(tables: list[Floats]) -> Floats:
    """Every task at every N weighs the same."""
    return mean_of_present(np.array([mean_of_present(table) for table in tables]))


def leaderboard(trials: pd.DataFrame, verdicts: "pd.Series[str] | None" = None) -> pd.DataFrame:
    """One row for each contestant, from trials `with_losses`, by division and then by score.

    ``verdicts`` says who passes the controls, where that is judged on a wider set of trials.
    """
    if trials.empty:
        return pd.DataFrame(columns=LEADERBOARD_COLUMNS)
    names, strata = strata_of(trials)
    verdicts = controls.verdicts(trials) if verdicts is None else verdicts
    board = pd.DataFrame({"estimator": names}).join(verdicts.rename("verdict"), on="estimator")
    unproven = ~board["verdict"].isin(["passed", "unchecked"])
    disproved = (board["verdict"] == "failed controls").to_numpy()
    score = intervals.pooled([stratum.ratios() for stratum in strata])
    own_score = intervals.pooled([stratum.own_ratios() for stratum in strata])
    rank = intervals.pooled([intervals.of_mean(s.forfeited_by(disproved).ranks) for s in strata])
    error = intervals.pooled([intervals.of_mean(stratum.error) for stratum in strata])
    for index, end in enumerate(("", "_low", "_high")):
        board[f"score{end}"] = _as_score(score[index])
        board[f"own_score{end}"] = _as_score(own_score[index])
        board[f"mean_rank{end}"] = rank[index].clip(1, len(names))
        board[f"mae{end}"] = error[index].clip(min=0)
    board.loc[unproven, ["score", "score_low", "score_high"]] = WORST_RATIO, np.nan, np.nan
    board["guarded_mae"] = _mean_over(
        [np.where(np.isfinite(s.losses), s.loss, np.nan) for s in strata]
    )
    board["coverage"] = _mean_over(
        [np.where(s.entered, np.isfinite(s.loss), np.nan) for s in strata]
    )
    board["seconds"] = _mean_over([s.seconds for s in strata])
    by_name = trials.assign(task=trials["task"].mask(trials["excused"])).groupby("estimator")
    counts = by_name.agg(
        tasks=("task", "nunique"),
        declined=("declined", "sum"),
        failed=("failed", "sum"),
        preparation=("preparation", distinct),
        developed=("developed", "any"),
    )
    board = placed(board.join(counts, on="estimator"), strata)
    return board.assign(pareto=_on_pareto_front)[LEADERBOARD_COLUMNS]


def _as_score(logs: Floats) -> Floats:
    scores: Floats = np.exp(logs.clip(max=np.log(WORST_RATIO)))
    return scores.round(TIE_DECIMALS)


def distinct(texts: "pd.Series[str]") -> str:
    return ", ".join(texts.dropna().unique())


def _on_pareto_front(board: pd.DataFrame) -> "pd.Series[bool]":
    """Whether no other is both quicker and better, among those that answered everything."""
    complete = board[(board["coverage"] == 1) & (board["division"] == "ranked")]
    complete = complete.sort_values(["seconds", "score"])
    best_before = complete["score"].cummin().shift(fill_value=np.inf)
    return (complete["score"] < best_before).reindex(board.index, fill_value=False)


def head_to_head(trials: pd.DataFrame, disproved: Collection[str] = ()) -> pd.DataFrame:
    """For each ordered pair, how often the first lost less, on samples within both's limits.

    The ``disproved`` failed the controls, and lose to any answer.
    """
    if trials.empty:
        return pd.DataFrame(columns=HEAD_TO_HEAD_COLUMNS)
    names, strata = strata_of(trials)
    losses = np.vstack(
        [s.forfeited_by([name in disproved for name in names]).losses for s in strata]
    )
    wins = np.array([(column[:, None] < losses).sum(axis=0) for column in losses.T])
    ties = np.array([(column[:, None] == losses).sum(axis=0) for column in losses.T])
    rows = [
        (names[a], names[b], wins[a, b], ties[a, b], wins[b, a])
        for a, b in permutations(range(len(names)), 2)
    ]
    return pd.DataFrame(rows, columns=HEAD_TO_HEAD_COLUMNS)
