"""Tables and charts as plain values. The terminal, the page and the export each draw them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

NOTHING = "–"
CONTROL_CODE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
AXIS_NAMES = {"n": "N", "truth": "exact value", "mi": "exact MI"}


@dataclass(frozen=True)
class Table:
    """Rows of finished text.

    Attributes:
        text_columns: How many columns hold names and prose, before those with figures.
        long: Whether it stays off the terminal, and folded on the page.
        best: The row and column of each figure that is the best of its kind.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    long: bool = False
    best: frozenset[tuple[int, int]] = frozenset()


@dataclass(frozen=True)
class Line:
    """One series. ``method`` picks its colour, and ``exact`` is drawn broad and grey behind it."""

    name: str
    method: str
    x: Any
    y: Any
    low: Any = None
    high: Any = None
    exact: Any = None


@dataclass(frozen=True)
class Plot:
    """One pair of axes.

    Attributes:
        style: ``"curves"`` marks every point, and ``"paths"`` a few. ``"cloud"`` and
            ``"symbols"`` join none, and show a square that extends ``reach`` from their middle.
        level: The height of a line to compare with.
    """

    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    style: Literal["curves", "paths", "cloud", "symbols"] = "curves"
    log_x: bool = False
    log_y: bool = False
    level: float | None = None
    reach: float = 1.0


@dataclass(frozen=True)
class Gallery:
    """Plots that share a caption and a legend."""

    caption: str
    plots: Sequence[Plot]


def plain(text: str) -> str:
    """Text on one line, with its control codes spelt out."""
    return CONTROL_CODE.sub(lambda code: ascii(code[0])[1:-1], text)


def number(value: float | None, decimals: int = 3) -> str:
    if value is None or math.isnan(value):
        return NOTHING
    return f"{value:z.{decimals}f}" if abs(value) < 1e4 else f"{value:.1e}"


def duration(seconds: float | None) -> str:
    if seconds is None or math.isnan(seconds):
        return NOTHING
    amount, unit = (seconds * 1000, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{amount:.{2 if amount < 10 else 1 if amount < 100 else 0}f} {unit}"


def share(value: float) -> str:
    """A percentage that never rounds a shortfall up to 100%."""
    return f"{math.floor(value * 100 + 1e-9)}%"


def bounds(row: Any, name: str, decimals: int = 3) -> str:
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return "" if number(low) == NOTHING else f"[{number(low, decimals)}, {number(high, decimals)}]"


def banded(row: Any, name: str, decimals: int = 3) -> str:
    return f"{number(row.get(name), decimals)} {bounds(row, name, decimals)}".strip()


def contending(cells: pd.DataFrame, error: str) -> pd.Series[float]:
    """A column of errors, for `is_lowest`. One with a sample unanswered does not compete, and one
    that is not credible competes but cannot win."""
    errors = cells[error].where(cells["credible"], np.inf)
    return errors.where(cells["answered"] == cells["trials"])


def is_lowest(values: pd.Series[float], decimals: int = 3, among: Any = None) -> pd.Series[bool]:
    """Which are the lowest of several, as printed. ``among`` groups those that compete."""
    shown = values.astype(float).round(decimals)
    rivals = shown.groupby(np.zeros(len(shown)) if among is None else among)
    return (shown == rivals.transform("min")) & (rivals.transform("count") > 1) & (shown < np.inf)


def lowest(
    values: pd.Series[float], column: int, decimals: int = 3, among: Any = None
) -> frozenset[tuple[int, int]]:
    """The same, as `Table.best` for a column with a row for each value."""
    return frozenset(
        (int(row), column) for row in np.flatnonzero(is_lowest(values, decimals, among))
    )


def cell_table(
    title: str,
    cells: pd.DataFrame,
    figures: dict[str, Callable[[Any], str]],
    *,
    words: dict[str, Callable[[Any], str]] | None = None,
    long: bool = False,
) -> Table:
    """A row for each cell. ``words`` and ``figures`` give each further column's name and text."""

    def trials(row: Any) -> str:
        short = bool(row["answered"] < row["trials"])
        return f"{row['answered']:,}" + f" of {row['trials']:,}" * short

    named: dict[str, Callable[[Any], str]] = {
        "task": lambda row: row["task"],
        "estimator": lambda row: row["estimator"],
        **(words or {}),
    }
    columns = named | {"N": lambda row: f"{row['n']:,}", "trials": trials} | figures
    rows = [[write(row) for write in columns.values()] for row in cells.to_dict("records")]
    return Table(title, list(columns), rows, len(named), long)


def grids(what: str, cells: pd.DataFrame, against: str, write: Callable[[Any], str]) -> list[Table]:
    """A table for each panel, with its series down and its x across."""
    axis = against.removeprefix("1/")
    tables = []
    for panel, rows in cells.groupby("panel", sort=False):
        texts = {(row["series"], row["x"]): write(row) for row in rows.to_dict("records")}
        xs = sorted(set(rows["x"]))
        header = ["estimator", *(f"{AXIS_NAMES.get(axis, axis)} = {x:,.10g}" for x in xs)]
        body = [
            [series, *(texts.get((series, x), NOTHING) for x in xs)]
            for series in rows["series"].unique()
        ]
        tables.append(Table(f"{what}: {panel}", header, body))
    return tables


def curves(
    cells: pd.DataFrame,
    against: str,
    shown: str,
    label: str,
    caption: str,
    *,
    exact: bool = False,
    **style: Any,
) -> list[Gallery]:
    """A plot of the figure ``shown`` for each panel, if the round has more than one x."""
    if cells["x"].nunique() < 2:
        return []
    axis = against.removeprefix("1/")
    inverse = axis != against
    x_label = "1/" * inverse + AXIS_NAMES.get(axis, axis) + ", nats" * (axis in ("truth", "mi"))
    plots = []
    for panel, rows in cells.groupby("panel", sort=False):
        x = (1 / rows["x"] if inverse else rows["x"]).to_numpy()
        names, methods, truths = (rows[name].to_numpy() for name in ("series", "method", "truth"))
        figures = rows.reindex(columns=[shown, f"{shown}_low", f"{shown}_high"]).to_numpy(float)
        lines = []
        for name in dict.fromkeys(names):
            own = np.flatnonzero(names == name)
            own = own[np.argsort(x[own])]
            if not np.isnan(figures[own, 0]).all():
                behind = truths[own] if exact else None
                y, low, high = figures[own].T
                lines.append(Line(name, methods[own[0]], x[own], y, low, high, behind))
        log_x = not inverse and x.min() > 0 and (axis == "n" or x.max() > 20 * x.min())
        plots.append(Plot(str(panel), x_label, label, lines, log_x=log_x, **style))
    return [Gallery(caption, plots)]
