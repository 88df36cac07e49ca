"""Two contestants' absolute errors on the same samples, task by task and across tasks."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mireg.errors import InputError, unknown_name
from mireg.harness.scoring import intervals
from mireg.harness.scoring.losses import CELL, SAMPLE, TIE_DECIMALS, absolute_error, floored
from mireg.harness.scoring.summary import Floats

SIGNIFICANCE = 0.05


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """Contestant ``a`` against ``b``. ``str(comparison)`` is its `sentence`.

    Attributes:
        tasks: For each task and N: both mean absolute errors on its own samples, their
            ``difference`` (a minus b) with a 95% interval, its ``pvalue``, and that ``adjusted``
            by Holm's method.
        ratio: The geometric mean over tasks of a's loss divided by b's, controls included. If
            both answered everything, it is the ratio of their scores.
        interval: The 95% interval of ``ratio``, over other samples of these tasks.
        pvalue: For the hypothesis that ``ratio`` is 1 on these tasks. This and the intervals
            need five samples of every task.
        pvalue_other_tasks: Wilcoxon's, with the tasks taken as a sample of their kind.
        unanswered: How many shared samples a, and b, left unanswered. None of those is compared.
        failed: How many of those lay within its declared limits, and the other answered. With
            any, it is not called the more accurate: it may have skipped its worst.
        disproved: Whether a, and b, failed the controls. Then it is not called so either.
    """

    a: str
    b: str
    tasks: pd.DataFrame
    ratio: float
    interval: tuple[float, float]
    pvalue: float
    pvalue_other_tasks: float
    unanswered: tuple[int, int] = (0, 0)
    failed: tuple[int, int] = (0, 0)
    disproved: tuple[bool, bool] = (False, False)

    @property
    def sentence(self) -> str:
        """The verdict in plain words."""
        gaps = " and ".join(
            f"the {count:,} that {name} did not answer"
            for name, count in zip((self.a, self.b), self.unanswered, strict=True)
            if count
        )
        scope = f", on all shared samples but {gaps}" * bool(gaps)
        if math.isnan(self.pvalue):
            return (
                f"The error of {self.a} is {self.ratio:.3g} times that of {self.b}{scope}, but"
                f" fewer than {intervals.FEWEST_SAMPLES} samples of a task are too few for a test."
            )
        clear = self.tasks.loc[self.tasks["adjusted"] <= SIGNIFICANCE, "difference"]
        pvalue = "p < 0.001" if self.pvalue < 0.001 else f"p = {self.pvalue:.2g}"
        low, high = self.interval
        return (
            f"{self.a} {self._verdict}: its error is"
            f" {self.ratio:.3g} times as large (95% interval {low:.3g} to {high:.3g}, {pvalue}),"
            f" clearly smaller in {(clear < 0).sum()} and clearly larger in {(clear > 0).sum()}"
            f" of {len(self.tasks)} cases{scope}."
        )

    @property
    def _verdict(self) -> str:
        ahead = 0 if self.ratio < 1 else 1
        how = ("more", "less")[ahead]
        errors = self.tasks[["error_a", "error_b"]].mean().tolist()
        if self.disproved[ahead]:
            return (
                f"cannot be ranked against {self.b}, as {(self.a, self.b)[ahead]} failed"
                " the controls"
            )
        if self.pvalue > SIGNIFICANCE:
            how = "not clearly more or less"
        elif self.failed[ahead]:
            return (
                f"cannot be ranked against {self.b}, as {(self.a, self.b)[ahead]} failed or refused"
                " within its declared limits"
            )
        elif errors[ahead] > errors[1 - ahead]:
            return (
                f"cannot be ranked against {self.b}, as {(self.a, self.b)[ahead]} has the better"
                f" score but the larger mean error ({errors[ahead]:.3g} against"
                f" {errors[1 - ahead]:.3g} nats)"
            )
        return f"is {how} accurate than {self.b} on these tasks"

    def __repr__(self) -> str:
        return self.sentence


def compare(trials: pd.DataFrame, a: str, b: str, disproved: Collection[str] = ()) -> Comparison:
    """Compare two of the contestants in some accuracy trials `with_losses`."""
    sides = []
    for name in (a, b):
        if not (own := trials["estimator"] == name).any():
            raise unknown_name("contestant", name, trials["estimator"].unique())
        sides.append(trials[own])
    if a == b:
        raise InputError(f"Name two different contestants, not {a} twice.")
    pairs = paired(*sides)
    no_a, no_b = np.isinf(pairs["loss_a"]), np.isinf(pairs["loss_b"])
    answered = pairs[~no_a & ~no_b]
    if answered.empty:
        raise InputError(f"{a} and {b} have answered no sample in common.")
    failed_a, failed_b = no_a & ~no_b & ~pairs["excused_a"], no_b & ~no_a & ~pairs["excused_b"]
    return Comparison(
        a=a,
        b=b,
        unanswered=(int(no_a.sum()), int(no_b.sum())),
        failed=(int(failed_a.sum()), int(failed_b.sum())),
        disproved=(a in disproved, b in disproved),
        **figures_of(answered),
    )


def paired(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """A row for each shared sample."""
    pairs = first.merge(second, on=[*SAMPLE, "seed"], suffixes=("_a", "_b"))
    # If one was stored without controls, the task's own sample is all that they share.
    alike = pairs["arms_a"] == pairs["arms_b"]
    for side in "ab":
        error = absolute_error(pairs[f"value_{side}"], pairs[f"truth_{side}"])
        pairs[f"error_{side}"] = error
        pairs[f"loss_{side}"] = pairs[f"loss_{side}"].where(alike, error.fillna(np.inf))
    return pairs


def figures_of(pairs: pd.DataFrame) -> dict[str, Any]:
    """The figures of a `Comparison`, from pairs in which both answered."""
    from scipy import stats

    cells = pairs.groupby(CELL, sort=False)
    tasks = cells.size().reset_index(name="samples")
    counts, n = tasks["samples"].to_numpy(), tasks["n"].to_numpy()
    # Each is samples by tasks.
    columns = ["truth_a", "error_a", "error_b", "loss_a", "loss_b"]
    truth, error_a, error_b, *losses = grids = np.full((5, counts.max(), len(tasks)), np.nan)
    grids[:, cells.cumcount(), cells.ngroup()] = pairs[columns].to_numpy(float).T

    def log_ratios(a: Floats, b: Floats) -> intervals.CellMeans:
        return intervals.of_log_ratio(floored(a, truth, n), floored(b, truth, n))

    difference = intervals.of_mean((error_a - error_b).round(TIE_DECIMALS))
    pvalue, reach = intervals.student(difference.plain, difference.variance, counts - 1)
    reach = np.where(counts < intervals.FEWEST_SAMPLES, np.nan, reach)
    # A few errors that happen to be small also look steady, which misleads a test of the
    # difference and not one of the ratio. Both have to agree.
    ratio = log_ratios(error_a, error_b)
    pvalue = np.maximum(pvalue, intervals.student(ratio.unbiased, ratio.variance, counts - 1)[0])
    by_cell = log_ratios(*losses)
    across = intervals.pooled([intervals.CellMeans(*cell) for cell in zip(*by_cell, strict=True)])
    by_task = pd.Series(by_cell.plain).groupby(tasks["task"]).mean().to_numpy()
    return {
        "tasks": tasks.assign(
            error_a=intervals.mean_of_present(error_a),
            error_b=intervals.mean_of_present(error_b),
            difference=difference.plain,
            difference_low=difference.plain - reach,
            difference_high=difference.plain + reach,
            pvalue=pvalue,
            adjusted=_holm(pvalue),
        ),
        "ratio": float(np.exp(across.value)),
        "interval": tuple(np.exp([across.low, across.high]).tolist()),
        "pvalue": float(across.pvalue),
        "pvalue_other_tasks": float(stats.wilcoxon(by_task).pvalue) if by_task.any() else 1.0,
    }


def _holm(pvalues: Floats) -> Floats:
    order = np.argsort(pvalues)  # NaN comes last, and stays NaN.
    factors = (~np.isnan(pvalues)).sum() - np.arange(len(pvalues))
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * factors).clip(max=1)
    return adjusted
