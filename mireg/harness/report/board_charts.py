"""The charts of a leaderboard."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.lines import Line2D

from mireg.harness.report.charts import GREY, Chart
from mireg.harness.report.labels import label_points
from mireg.harness.report.looks import ERROR_SCALE, KEY_ERRORS, Look, error_strength, tint
from mireg.harness.report.sizing import text_width
from mireg.harness.view import number

SCORE_LABEL = "score: error relative to the reference"
# White would pass for no error in a map that is too small for its figures.
NO_ANSWER_SHADE = 0.75


def _is_complete(board: pd.DataFrame) -> "pd.Series[bool]":
    return (board["coverage"] == 1) & (board["division"] == "ranked")


def _on_own_tasks(board: pd.DataFrame) -> pd.DataFrame:
    ends = ("", "_low", "_high")
    return board.assign(**{f"score{end}": board[f"own_score{end}"] for end in ends})


def _point(chart: Chart, x: float, y: float, look: Look, *, complete: bool) -> Line2D:
    fill = look.colour if complete else "white"
    style = {"markersize": 6.5, "markerfacecolor": fill, **chart.mark(look)}
    return chart.axes.plot(x, y, look.marker, **style)[0]


def _key(chart: Chart, board: pd.DataFrame) -> None:
    if not board["complete"].all():
        hollow = Line2D([], [], color=GREY, marker="o", ls="", mfc="white")
        chart.legend["hollow: not ranked, or some samples unanswered"] = hollow


def _with_division(row: Any) -> str:
    name, division = str(row["estimator"]), row["division"]
    return name if division == "ranked" else f"{name} ({division})"


def scores(board: pd.DataFrame, looks: dict[str, Look]) -> Chart:
    """Each contestant's score on its own tasks, as the tables give it, with its interval."""
    board = _on_own_tasks(board).dropna(subset=["score"]).assign(complete=_is_complete)
    rows = board.to_dict("records")
    names = list(map(_with_division, rows))
    width = 3.6 + max(map(text_width, names))
    chart = Chart(SCORE_LABEL, "", (width, 0.9 + 0.22 * len(board)))
    chart.logarithmic(chart.axes.xaxis, [*board[["score", "score_low", "score_high"]].stack(), 1])
    chart.axes.axvline(1, color="black", linewidth=0.8)
    for place, row in enumerate(rows):
        look = looks[row["estimator"]]
        ends = [row["score_low"], row["score_high"]]
        chart.axes.plot(ends, [place, place], linewidth=1, **chart.mark(look))
        _point(chart, row["score"], place, look, complete=row["complete"])
    chart.axes.set_yticks(range(len(board)), names)
    chart.named_axes = [chart.axes.yaxis]
    chart.axes.set_ylim(len(board) - 0.4, -0.6)
    if rows[0]["division"] == "ranked":
        chart.axes.get_yticklabels()[0].set_fontweight("bold")
    _key(chart, board)
    return chart


def pareto(board: pd.DataFrame, looks: dict[str, Look]) -> Chart:
    """Score against time, if any are ranked of those alone. One that missed samples is hollow."""
    if (ranked := board["division"] == "ranked").any():
        board = board[ranked]
    else:
        board = _on_own_tasks(board)
    board = board.assign(seconds=board["seconds"] * 1000, complete=_is_complete)
    board = board.dropna(subset=["seconds", "score"])
    height = min(6.2, max(3.0, 0.28 * len(board)))  # In inches: about that of the table beside it.
    chart = Chart("mean time of a trial, ms", SCORE_LABEL, (5.4, height))
    chart.axes.grid(visible=False)  # It would run through the names.
    chart.logarithmic(chart.axes.xaxis, board["seconds"])
    chart.logarithmic(chart.axes.yaxis, board[["score", "score_low", "score_high"]].stack())
    front = board[board["pareto"]].sort_values("seconds")
    if len(front) > 1:
        [chart.legend["Pareto front"]] = chart.axes.step(
            front["seconds"], front["score"], where="post", color=GREY, linewidth=1, zorder=1
        )
    points = {}
    for row in board.to_dict("records"):
        look, at = looks[row["estimator"]], row["seconds"]
        ends = [row["score_low"], row["score_high"]]
        chart.axes.plot([at, at], ends, linewidth=1, **chart.mark(look))
        points[row["estimator"]] = _point(chart, at, row["score"], look, complete=row["complete"])
    chart.axes.margins(0.2, 0.1)
    chart.annotate = partial(label_points, chart, points, looks)
    _key(chart, board)
    return chart


def heat_map(errors: pd.DataFrame, board: pd.DataFrame) -> Chart:
    """The mean error of each contestant on each task, from `tables.task_errors` with ``best``."""
    tasks, names = list(errors.index.unique("task")), list(board["estimator"])
    cell_width, tilted = 0.52, max(map(text_width, names)) * np.sqrt(0.5)
    width = max(map(text_width, tasks)) + cell_width * max(len(names), 2) + 1.1
    chart = Chart("", "", (width, 0.2 * max(len(tasks), 7) + tilted + 0.3))
    colours = np.full((len(tasks), len(names), 3), NO_ANSWER_SHADE)
    for cell in errors.reset_index().to_dict("records"):
        row, column = tasks.index(cell["task"]), names.index(cell["estimator"])
        text, ink = "·" if cell["excused"] else "failed", "black"
        if cell["answered"]:
            background, ink = tint(error_strength(cell["bias"]), ERROR_SCALE)
            colours[row, column] = to_rgb(background)
            text = number(cell["bias"], 3 if abs(cell["bias"]) < 0.9995 else 2).replace("-", "−")
            text += "*" * (cell["answered"] < cell["trials"])
        style: dict[str, Any] = {"weight": "bold" if cell["best"] else "normal", "color": ink}
        chart.axes.text(
            column + 0.5, row + 0.5, text, ha="center", va="center_baseline", size=7, **style
        )
    chart.axes.pcolormesh(colours, edgecolors="white", linewidth=0.6)
    chart.axes.set_yticks(np.arange(len(tasks)) + 0.5, tasks)
    chart.axes.set_xticks(
        np.arange(len(names)) + 0.5, names, rotation=45, ha="right", rotation_mode="anchor"
    )
    chart.named_axes = [chart.axes.xaxis, chart.axes.yaxis]
    chart.axes.set_ylim(len(tasks), 0)
    chart.axes.grid(visible=False)
    chart.axes.tick_params(length=0)
    chart.axes.spines[:].set_visible(False)
    chart.annotate = partial(_fit_cell_texts, chart, len(tasks), len(names))
    _colour_key(chart)
    return chart


def _fit_cell_texts(chart: Chart, rows: int, columns: int, *, all_or_none: bool) -> bool:
    """In smaller cells the figures shrink, and below a legible size only the colours are left."""
    width, height = np.array(chart.axes.bbox.size) / chart.figure.dpi / (columns, rows)
    size = min(7, 7 * width / 0.44, 72 * height / 1.15)
    for text in chart.axes.texts:
        text.set(fontsize=size, visible=size >= 4.5)
    return True


def _colour_key(chart: Chart) -> None:
    shades = ListedColormap([tint(strength, ERROR_SCALE)[0] for strength in np.linspace(-1, 1, 41)])
    scale = ScalarMappable(Normalize(-1, 1), shades)
    chart.figure.set_layout_engine("constrained")  # Or the key would take a fixed share of room.
    share = min(1, 2.5 / chart.figure.get_figheight())
    key = chart.figure.colorbar(scale, ax=chart.axes, shrink=share, pad=0.02)
    labels = [f"{error:g}".replace("-", "−") for error in KEY_ERRORS]
    key.set_ticks(list(map(error_strength, KEY_ERRORS)), labels=labels, fontsize=7)
    key.set_label("mean error, nats")
    key.outline.set_visible(False)
