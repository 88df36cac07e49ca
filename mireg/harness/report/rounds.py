"""The charts and tables that show one round."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from mireg.harness.report import charts
from mireg.harness.report.looks import Look, Looks
from mireg.harness.report.tables import Table, accuracy_table, number, round_tables
from mireg.harness.summaries import roc_curve

if TYPE_CHECKING:
    from mireg.harness.results import Tournament

MOST_SCATTERED = 1000
MOST_PANELS = 60
AXIS_LABELS = {
    "rmse": "RMS error, nats",
    "bias": "mean error, nats",
    "spread": "standard deviation, nats",
    "estimate": "mean estimate, nats",
    "seconds": "seconds",
    "precision": "precision",
}
CAPTIONS = {
    "rmse": "Root-mean-square error; lower is better. Bands are 95% bootstrap intervals.",
    "bias": "Estimate minus exact value; nearer 0 is better. Bands are 95% bootstrap intervals.",
    "spread": "Spread of the estimate over samples. Bands are 95% bootstrap intervals.",
    "estimate": "The broad grey line is the exact value. Bands are 95% bootstrap intervals.",
    "seconds": "Median time, warm and alone on one core. Bands span quickest to slowest.",
    "precision": "Share of the top-ranked features that are relevant; higher is better.",
}


@dataclass(frozen=True)
class Gallery:
    """Charts that belong together, each with its title, under one caption and legend."""

    caption: str
    legend: dict[str, Look]
    panels: list[tuple[str, Markup]]


@dataclass(frozen=True)
class RoundView:
    name: str
    note: str
    galleries: list[Gallery]
    tables: list[Table]
    accuracy: Table | None


def view_round(results: "Tournament", round_: dict[str, Any], looks: Looks) -> RoundView:
    kind = round_["kind"]
    summary = results.summary(kind)
    cells = summary[summary["round"] == round_["name"]]
    trials = results.trials
    answers = trials[(trials["round"] == round_["name"]) & (trials["status"] == "ok")]
    galleries, accuracy = [], None
    if not answers.empty:
        cells = cells[cells["estimator"].isin(answers["estimator"].unique())]
        shown = {"timing": "seconds", "feature_recovery": "precision"}.get(kind, round_.get("show"))
        if shown and cells["x"].nunique() > 1:
            galleries += [_curves(part, round_, shown, looks) for part in _charted(cells, round_)]
        if kind == "accuracy":
            accuracy = accuracy_table(cells)
        if kind == "bias_correlation":
            galleries.append(_bias_scatters(answers, looks))
        if kind == "feature_recovery":
            galleries.append(_roc_curves(answers, looks))
    return RoundView(
        round_["name"], round_["note"], galleries, round_tables(results, round_), accuracy
    )


def _charted(cells: pd.DataFrame, round_: dict[str, Any]) -> list[pd.DataFrame]:
    """The cells of each gallery. When tasks are compared, they are the lines."""
    if round_.get("compare") != "tasks":
        return [cells]
    exchanged = cells.assign(panel=cells["series"], series=cells["panel"])
    return [part for _, part in exchanged.groupby("panel", sort=False)]


def _curves(cells: pd.DataFrame, round_: dict[str, Any], shown: str, looks: Looks) -> Gallery:
    legend = looks.of(cells["series"], cells["method"])
    groups = list(cells.groupby("panel", sort=False))
    panels = [
        (str(panel), charts.curves(rows, legend, round_["against"], shown, AXIS_LABELS[shown]))
        for panel, rows in groups[:MOST_PANELS]
    ]
    caption = CAPTIONS[shown]
    if len(legend) >= charts.CROWD:
        caption += " Click a name to see its line and band clearly."
    if len(groups) > MOST_PANELS:
        caption += f" These are the first {MOST_PANELS} of {len(groups)}; the CSV files have all."
    return Gallery(caption, legend, panels)


def _details(trials: pd.DataFrame, *names: str) -> Any:
    return np.array(
        [[record[name] for name in names] for record in map(json.loads, trials["details"])]
    )


def _bias_scatters(answers: pd.DataFrame, looks: Looks) -> Gallery:
    answers = answers[answers["n"] == answers["n"].min()]
    legend = looks.of(answers["estimator"], answers["method"])
    clouds = {
        (str(task), str(name)): _details(trials.head(MOST_SCATTERED), "bias_x", "bias_xy")
        for (task, name), trials in answers.groupby(["task", "estimator"], sort=False)
    }
    reach = 1.05 * max(np.abs(cloud - cloud.mean(axis=0)).max() for cloud in clouds.values()) or 1
    panels = [
        (f"{name} on {task}", charts.bias_scatter(cloud, legend[name], reach))
        for (task, name), cloud in clouds.items()
    ]
    caption = (
        f"One point for each sample of N = {answers['n'].min():,}. The more closely the two errors"
        " go together, the more of them cancels in the MI."
    )
    return Gallery(caption, {}, panels)


def _roc_curves(answers: pd.DataFrame, looks: Looks) -> Gallery:
    answers = answers[answers["n"] == answers["n"].max()]
    legend = looks.of(answers["estimator"], answers["method"])
    panels = []
    for task, of_task in answers.groupby("task", sort=False):
        lines = []
        for name, trials in of_task.groupby("estimator", sort=False):
            rankings = _details(trials, "ranking")[:, 0]
            false, true = np.mean([roc_curve(ranking) for ranking in rankings], axis=0)
            lines.append((legend[str(name)], false, true))
        panels.append((str(task), charts.roc(lines)))
    caption = f"ROC curves at N = {answers['n'].max():,}; nearer the top left corner is better."
    return Gallery(caption, legend, panels)


def constellations(results: "Tournament") -> Gallery | None:
    """A diagram of each task that has symbols, all to one scale."""
    symbols = {
        task: points
        for round_ in results.outline["rounds"]
        for task, points in round_["symbols"].items()
    }
    if not symbols:
        return None
    exact = results.trials.groupby("task")["truth"].first()
    reach = 1.2 * max(np.abs(points).max() for points in symbols.values())
    panels = [
        (f"{task}: {number(exact.get(task, np.nan))} nats", charts.constellation(points, reach))
        for task, points in symbols.items()
    ]
    return Gallery("The symbols before noise is added, with the exact MI.", {}, panels)
