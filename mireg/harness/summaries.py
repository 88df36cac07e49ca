"""Sums up each cell's repetitions, in the way that suits its kind of round."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from mireg.harness.bootstrap import Floats, interval, resampled_means

CELL_COLUMNS = ["round", "task", "estimator", "n", "truth", "method", "panel", "series", "x"]
Z_95 = 1.959964

Summary = dict[str, Any]


class _Answers:
    """The trials of one cell that gave an answer."""

    def __init__(self, values: Floats, seconds: Floats, details: Any, truth: float) -> None:
        self.values, self.seconds, self.truth = values, seconds, truth
        self._details = details

    def detail(self, name: str) -> Any:
        return np.array([json.loads(text)[name] for text in self._details])


def summarise(trials: pd.DataFrame, rounds: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """One row for each cell of these rounds. Figures are over the trials that gave an answer."""
    options = {round_["name"]: round_ for round_ in rounds}
    trials = trials[trials["round"].isin(options)]
    values, seconds, details = (trials[name].to_numpy() for name in ("value", "seconds", "details"))
    cells = trials.groupby(["round", "task", "estimator", "n"], sort=False).indices.values()
    members = sorted(map(np.asarray, cells), key=lambda rows: rows[0])
    firsts = trials.iloc[[rows[0] for rows in members]][CELL_COLUMNS].to_dict("records")
    summaries = []
    for cell, rows in zip(firsts, members, strict=True):
        answered = rows[~np.isnan(values[rows])]
        summary: dict[Any, Any] = cell | {"trials": len(rows), "answered": len(answered)}
        if len(answered):
            round_ = options[cell["round"]]
            answers = _Answers(
                values[answered], seconds[answered], details[answered], cell["truth"]
            )
            with np.errstate(all="ignore"):
                summary |= SUMMARIES[round_["kind"]](answers, round_)
        summaries.append(summary)
    return pd.DataFrame(summaries, columns=None if summaries else CELL_COLUMNS)


def roc_curve(ranking: str) -> tuple[Floats, Floats]:
    """The shares of irrelevant and of relevant columns among the top 0, 1, 2, ... of a ranking."""
    relevant = np.array([place == "1" for place in ranking])
    false, true = (np.append(0, np.cumsum(kept)) / kept.sum() for kept in (~relevant, relevant))
    return false, true


def _banded(name: str, value: float, low: float, high: float) -> Summary:
    return {name: float(value), f"{name}_low": float(low), f"{name}_high": float(high)}


def _means(**samples: Any) -> Summary:
    """The mean of each sample, with a bootstrap interval."""
    columns = np.column_stack(list(samples.values()))
    bounds = interval(resampled_means(columns, "")) * (1 if len(columns) > 1 else np.nan)
    summary: Summary = {}
    for name, mean, low, high in zip(samples, columns.mean(axis=0), *bounds, strict=True):
        summary |= _banded(name, mean, low, high)
    return summary


def _rate(name: str, happened: Any) -> Summary:
    """A share, with Wilson's interval."""
    share, weight = happened.mean(), Z_95**2 / len(happened)
    centre = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return _banded(name, share, centre - reach, centre + reach)


def _accuracy(answers: _Answers, _: dict[str, Any]) -> Summary:
    values, count = answers.values, len(answers.values)
    errors = values - answers.truth
    variances = (values - values.mean()) ** 2 * (count / (count - 1) if count > 1 else np.nan)
    means = _means(estimate=values, bias=errors, spread=variances, rmse=errors**2)
    roots = {
        name: math.sqrt(mean) for name, mean in means.items() if name.startswith(("spread", "rmse"))
    }
    return means | roots | {"mae": np.abs(errors).mean(), "seconds": answers.seconds.mean()}


def _timing(answers: _Answers, _: dict[str, Any]) -> Summary:
    """The median, between the quickest and the slowest."""
    return _banded("seconds", *np.quantile(answers.seconds, [0.5, 0, 1]))


def _bias_correlation(answers: _Answers, _: dict[str, Any]) -> Summary:
    """Pearson's correlation, with Fisher's interval."""
    if (count := len(answers.values)) <= 3:
        return {}
    correlation = np.corrcoef(answers.detail("bias_x"), answers.detail("bias_xy"))[0, 1]
    reach = np.array([-Z_95, Z_95]) / math.sqrt(count - 3)
    return _banded("correlation", correlation, *np.tanh(np.arctanh(correlation) + reach))


def _feature_recovery(answers: _Answers, _: dict[str, Any]) -> Summary:
    curves = map(roc_curve, answers.detail("ranking"))
    return _means(
        precision=answers.values, auc=[np.trapezoid(true, false) for false, true in curves]
    )


def _independence_test(answers: _Answers, round_: dict[str, Any]) -> Summary:
    nulls = Counter(answers.detail("null").tolist()).most_common()
    used = ", ".join(f"{null} ({count})" for null, count in nulls)
    return _rate("rejected", answers.detail("pvalue") <= round_["level"]) | {"nulls": used}


def _interval_coverage(answers: _Answers, _: dict[str, Any]) -> Summary:
    low, high = answers.detail("low"), answers.detail("high")
    covered = (low <= answers.truth) & (answers.truth <= high)
    return _rate("covered", covered) | {"width": (high - low).mean()}


SUMMARIES: dict[str, Callable[[_Answers, dict[str, Any]], Summary]] = {
    "accuracy": _accuracy,
    "timing": _timing,
    "bias_correlation": _bias_correlation,
    "feature_recovery": _feature_recovery,
    "independence_test": _independence_test,
    "interval_coverage": _interval_coverage,
}
