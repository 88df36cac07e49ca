"""Estimates against exact values: bias, spread and RMSE, and the trials behind the leaderboard."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mireg.harness import view
from mireg.harness.catalogue import default_references
from mireg.harness.rounds import option
from mireg.harness.rounds._measuring import MeasuringRound
from mireg.harness.scoring import summary
from mireg.harness.view import banded, number

if TYPE_CHECKING:
    import pandas as pd

BANDS = " Bands are 95% intervals."
CHARTS: dict[str, dict[str, Any]] = {
    "rmse": {
        "label": "RMS error, nats",
        "caption": "Root-mean-square error; lower is better." + BANDS,
        "log_y": True,
    },
    "bias": {
        "label": "mean error, nats",
        "caption": "Estimate minus exact value; nearer 0 is better." + BANDS,
        "level": 0.0,
    },
    "spread": {
        "label": "standard deviation, nats",
        "caption": "Spread of the estimate over samples." + BANDS,
        "log_y": True,
    },
    "estimate": {
        "label": "mean estimate, nats",
        "caption": "The broad grey line is the exact value." + BANDS,
        "exact": True,
    },
}


@dataclass(frozen=True, kw_only=True)
class Accuracy(MeasuringRound):
    timed = True

    show: str = option("rmse", choices=tuple(CHARTS))
    compare: str = option("estimators", choices=("estimators", "tasks"))
    leaderboard: bool = option(True)
    reference: str = option("")
    controls: bool = option(True)

    def references(self) -> list[str]:
        if self.reference == "none":
            return []
        return [self.reference] if self.reference else default_references()

    def summarise(self, answers: summary.Answers) -> summary.Summary:
        errors = answers.values - answers.truth
        return (
            summary.mean("estimate", answers.values)
            | summary.mean("bias", errors)
            | summary.spread("spread", errors)
            | summary.root_mean("rmse", errors**2)
            | {"mae": np.abs(errors).mean(), "seconds": answers.seconds.mean()}
        )

    def tables(self, cells: pd.DataFrame, answers: pd.DataFrame) -> list[view.Table]:
        cells = cells[cells["answered"] > 0]
        figures = {
            "exact": lambda row: number(row["truth"]),
            "bias": lambda row: number(row["bias"]),
            "spread": lambda row: number(row["spread"]),
            "RMSE": lambda row: number(row["rmse"]),
        }
        title = "Bias, spread and RMSE, nats"
        rankings = _task_rankings(cells) if self.compare == "tasks" else []
        table = view.cell_table(title, cells, figures, long=True)
        errors = view.contending(cells, "rmse")
        best = view.lowest(errors, len(table.header) - 1, among=[cells["task"], cells["n"]])
        return [*rankings, replace(table, best=best)]

    def galleries(self, cells: pd.DataFrame, answers: pd.DataFrame) -> list[view.Gallery]:
        parts = [cells]
        if self.compare == "tasks":  # The tasks are then the lines.
            exchanged = cells.assign(panel=cells["series"], series=cells["panel"])
            parts = [part for _, part in exchanged.groupby("panel", sort=False)]
        return [
            gallery
            for part in parts
            for gallery in view.curves(part, self.against, self.show, **CHARTS[self.show])
        ]


def _task_rankings(cells: pd.DataFrame) -> list[view.Table]:
    n = cells["n"].max()
    tables = []
    for estimator, rows in cells[cells["n"] == n].groupby("estimator"):
        ranked = rows.sort_values("estimate", ascending=False).to_dict("records")
        body = [[row["task"], banded(row, "estimate"), number(row["truth"])] for row in ranked]
        title = f"Tasks as {estimator} ranks them at N = {n:,}"
        tables.append(view.Table(title, ["task", "estimate", "exact"], body))
    return tables
