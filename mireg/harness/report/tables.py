"""Results as rows of finished text, for the page and for the terminal alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from mireg.harness.results import Tournament

NOTHING = "–"


@dataclass(frozen=True)
class Table:
    """Its first ``text_columns`` columns hold names and prose, and the others figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


def number(value: float, decimals: int = 3) -> str:
    if pd.isna(value):
        return NOTHING
    return f"{value:z.{decimals}f}" if abs(value) < 1e4 else f"{value:.1e}"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return NOTHING
    amount, unit = (seconds * 1000, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{amount:.{(amount < 10) + (amount < 100)}f} {unit}"


def share(value: float) -> str:
    """A percentage that never rounds a shortfall up to 100%."""
    return f"{math.floor(value * 100 + 1e-9)}%"


def bounds(row: Any, name: str, decimals: int = 3) -> str:
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return "" if pd.isna(low) else f"[{number(low, decimals)}, {number(high, decimals)}]"


def banded(row: Any, name: str, decimals: int = 3) -> str:
    return f"{number(row.get(name), decimals)} {bounds(row, name, decimals)}".strip()


def leaderboard_table(title: str, board: pd.DataFrame) -> Table:
    rows = [
        [
            row["estimator"],
            banded(row, "mean_rank", 1),
            banded(row, "mae"),
            share(row["coverage"]),
            ("* " if row["pareto"] else "") + duration(row["seconds"]),
        ]
        for row in board.to_dict("records")
    ]
    return Table(title, ["estimator", "mean rank", "abs. error, nats", "answered", "time"], rows)


def group_winners(groups: pd.DataFrame) -> Table:
    rows = []
    for group, board in groups.groupby("group", sort=False):
        best = board.head(3).to_dict("records")
        places = [f"{row['estimator']} {number(row['mae'])}" for row in best if row["coverage"]]
        rows.append([str(group), *places, *[""] * (3 - len(places))])
    title = "Best in each group of tasks, by mean rank, with mean absolute error"
    return Table(title, ["group", "first", "second", "third"], rows, 4)


def round_tables(results: "Tournament", round_: dict[str, Any]) -> list[Table]:
    """The figures of a round that the leaderboards do not give."""
    kind = round_["kind"]
    summary = results.summary(kind)
    cells = summary[summary["round"] == round_["name"]]
    if cells.empty:
        return []
    if kind == "bias_correlation":
        return _grids("Bias correlation", cells, round_, lambda row: banded(row, "correlation", 2))
    if kind == "timing":
        return _grids(
            "Median time", cells, round_, lambda row: duration(row.get("seconds", math.nan))
        )
    if kind == "feature_recovery":
        return _grids("Precision (area under the ROC curve)", cells, round_, _precision_and_area)
    if kind == "independence_test":
        return [_rejections(cells, round_)]
    if kind == "interval_coverage":
        return [_coverage(cells, round_)]
    return _task_rankings(cells) if round_["compare"] == "tasks" else []


def accuracy_table(cells: pd.DataFrame) -> Table:
    figures = ["truth", "bias", "spread", "rmse"]
    rows = [
        [
            row["task"],
            row["estimator"],
            f"{row['n']:,}",
            _trials(row),
            *(number(row[name]) for name in figures),
        ]
        for row in cells[cells["answered"] > 0].to_dict("records")
    ]
    header = ["task", "estimator", "N", "trials", "exact", "bias", "spread", "RMSE"]
    return Table("In nats, over the samples answered", header, rows, 2)


def _precision_and_area(row: Any) -> str:
    return f"{number(row.get('precision'), 2)} ({number(row.get('auc'), 2)})"


def _grids(
    what: str, cells: pd.DataFrame, round_: dict[str, Any], write: Callable[[Any], str]
) -> list[Table]:
    """For each panel, its series down and its x across."""
    axis = round_["against"].removeprefix("1/")
    tables = []
    for panel, rows in cells.groupby("panel", sort=False):
        texts = {(row["series"], row["x"]): write(row) for row in rows.to_dict("records")}
        xs = sorted(set(rows["x"]))
        header = ["estimator", *(f"{'N' if axis == 'n' else axis} = {x:,.10g}" for x in xs)]
        body = [
            [series, *(texts.get((series, x), NOTHING) for x in xs)]
            for series in rows["series"].unique()
        ]
        tables.append(Table(f"{what}: {panel}", header, body))
    return tables


def _task_rankings(cells: pd.DataFrame) -> list[Table]:
    n = cells["n"].max()
    tables = []
    for estimator, rows in cells[(cells["n"] == n) & (cells["answered"] > 0)].groupby("estimator"):
        ranked = rows.sort_values("estimate", ascending=False).to_dict("records")
        body = [[row["task"], banded(row, "estimate"), number(row["truth"])] for row in ranked]
        title = f"Tasks as {estimator} ranks them at N = {n:,}"
        tables.append(Table(title, ["task", "estimate", "exact"], body))
    return tables


def _trials(row: Any) -> str:
    return f"{row['answered']:,}" + (
        f" of {row['trials']:,}" if row["answered"] < row["trials"] else ""
    )


def _rejections(cells: pd.DataFrame, round_: dict[str, Any]) -> Table:
    rows = [
        [
            row["task"],
            row["estimator"],
            row["nulls"] if row["answered"] else NOTHING,
            "power" if row["truth"] else "false alarms",
            f"{row['n']:,}",
            _trials(row),
            banded(row, "rejected"),
        ]
        for row in cells.to_dict("records")
    ]
    header = ["task", "estimator", "null used", "measures", "N", "trials", "rejected"]
    return Table(f"Share of tests with p ≤ {round_['level']:g}", header, rows, 4)


def _coverage(cells: pd.DataFrame, round_: dict[str, Any]) -> Table:
    rows = [
        [
            row["task"],
            row["estimator"],
            f"{row['n']:,}",
            _trials(row),
            number(row.get("width", math.nan)),
            banded(row, "covered"),
        ]
        for row in cells.to_dict("records")
    ]
    title = f"Share of {round_['ci'] * 100:g}% intervals that hold the exact value"
    return Table(title, ["task", "estimator", "N", "trials", "mean width", "covered"], rows, 2)


def failure_table(failures: pd.DataFrame) -> Table:
    """One row for each way in which a contestant failed, with an example to reproduce."""
    rows = []
    for (estimator, status), cases in failures.groupby(["estimator", "status"]):
        first = cases.iloc[0]
        example = f"{first['reason']} ({first['task']}, N = {first['n']}, seed {first['seed']})"
        rows.append([str(estimator), str(status), example, f"{cases['trials'].sum():,}"])
    return Table("Failures", ["estimator", "status", "first reason", "trials"], rows, 3)
