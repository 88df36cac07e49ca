"""The charts, each as SVG to put inside the page."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, product
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Bbox

from mireg.harness.report.looks import Look

GREY = "#666666"
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "mireg",
    "text.parse_math": False,  # A name with dollar signs stays text.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
}
SMALLEST_DRAWN, LARGEST_DRAWN = 1e-5, 1e12
CROWD = 8
"""From this many lines on, the page shows bands clearly only for those picked out."""


@contextmanager
def chart_style() -> Iterator[None]:
    """Charts are drawn inside this, untouched by the user's own matplotlib settings."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text.
        yield


class Chart:
    """One pair of axes. Fixed margins keep a page of a hundred charts quick to draw."""

    def __init__(self, x_label: str, y_label: str, size: tuple[float, float] = (3.9, 2.9)) -> None:
        width, height = size
        self._figure = Figure(figsize=size)
        self.axes: Axes = self._figure.add_axes(
            (0.68 / width, 0.46 / height, 1 - 0.92 / width, 1 - 0.56 / height)
        )
        self.axes.set(xlabel=x_label, ylabel=y_label)
        # Fixed places for the labels, which spares matplotlib measuring every tick.
        self.axes.xaxis.set_label_coords(0.5, -0.28 / (height - 0.56))
        self.axes.yaxis.set_label_coords(-0.52 / (width - 0.92), 0.5)
        self.axes.set_title("", y=1)
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(_tick)
        self._marks = count()

    def mark(self, look: Look, role: str = "") -> dict[str, Any]:
        """The colour of a line or point, and the id by which the page highlights it."""
        return {"color": look.colour, "gid": f"mark{look.index}-{role}{next(self._marks)}"}

    def logarithmic(self, axis: Axis, values: Any) -> None:
        """Put an axis on a log scale, with ticks that suit the span of the values."""
        positive = np.asarray(values, dtype=float)
        positive = positive[np.isfinite(positive) & (positive > 0)]
        if not len(positive):
            return
        self.axes.set(**{"xscale" if axis is self.axes.xaxis else "yscale": "log"})
        span = positive.max() / positive.min()
        steps = (1,) if span > 60 else (1, 2, 5) if span > 3 else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=8))
        axis.set_minor_locator(ticker.NullLocator())
        axis.set_major_formatter(_tick)

    def svg(self) -> Markup:
        text = io.StringIO()
        self._figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        # matplotlib has escaped every piece of text in it.
        return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def _tick(value: float, _: Any) -> str:
    if value and not 1e-3 <= abs(value) < 1e6:
        mantissa, exponent = f"{value:.2e}".split("e")
        return f"{float(mantissa):g}e{int(exponent)}"
    return f"{value:z,.6g}"


def curves(
    cells: pd.DataFrame, looks: dict[str, Look], against: str, shown: str, label: str
) -> Markup:
    """One line for each series, with the band of its interval."""
    chart = Chart({"n": "N", "1/n": "1/N"}.get(against, against), label)
    inverse = against.startswith("1/")
    cells = cells.assign(x=1 / cells["x"] if inverse else cells["x"]).sort_values("x")
    columns = ["x", shown, f"{shown}_low", f"{shown}_high"]
    grid = cells.reindex(columns=columns).to_numpy(dtype=float).clip(-LARGEST_DRAWN, LARGEST_DRAWN)
    if not inverse and cells["x"].min() > 0 and (against == "n" or grid[-1, 0] > 20 * grid[0, 0]):
        chart.logarithmic(chart.axes.xaxis, grid[:, 0])
    if not inverse and len(places := np.unique(grid[:, 0])) <= 4:
        chart.axes.set_xticks(places)
    if shown in ("rmse", "spread", "seconds"):
        grid[:, 1:] = grid[:, 1:].clip(min=SMALLEST_DRAWN)
        chart.logarithmic(chart.axes.yaxis, grid[:, 1])
    if shown == "bias":
        chart.axes.axhline(0, color="black", linewidth=0.8)
    for series, look in looks.items():
        rows = (cells["series"] == series).to_numpy()
        x, y, low, high = grid[rows].T
        if np.isnan(y).all():
            continue
        if shown == "estimate":
            truth = cells["truth"].to_numpy()[rows]
            chart.axes.plot(x, truth, color="#c4c4c4", linewidth=3, zorder=1)
        chart.axes.plot(x, y, marker=look.marker, linestyle=look.dash, **chart.mark(look))
        outline = np.vstack([np.c_[x, low], np.c_[x, high][::-1]])
        mark = chart.mark(look, "crowded" if len(looks) >= CROWD else "")
        band = Polygon(outline[np.isfinite(outline[:, 1])], linewidth=0, alpha=0.16, **mark)
        if chart.axes.get_yscale() == "log":
            chart.axes.add_artist(band)  # Without stretching the axes: it may reach nearly to 0.
        else:
            chart.axes.add_patch(band)
    chart.axes.margins(y=0.12)
    return chart.svg()


def pareto(board: pd.DataFrame, looks: dict[str, Look], size: tuple[float, float]) -> Markup:
    """Error against time. A contestant that left samples unanswered is hollow and off the front."""
    board = board.dropna(subset=["mae"]).copy()
    errors = ["mae", "mae_low", "mae_high"]
    board[errors] = board[errors].clip(SMALLEST_DRAWN, LARGEST_DRAWN)
    board["seconds"] *= 1000
    chart = Chart("mean time of a trial, ms", "mean absolute error, nats", size)
    chart.logarithmic(chart.axes.xaxis, board["seconds"])
    chart.logarithmic(chart.axes.yaxis, board["mae"])
    front = board[board["pareto"]].sort_values("seconds")
    chart.axes.step(front["seconds"], front["mae"], where="post", color=GREY, linewidth=1, zorder=1)
    for row in board.to_dict("records"):
        look = looks[row["estimator"]]
        at = row["seconds"]
        chart.axes.plot(
            [at, at], [row["mae_low"], row["mae_high"]], linewidth=1, **chart.mark(look)
        )
        fill = look.colour if row["coverage"] == 1 else "white"
        chart.axes.plot(
            at, row["mae"], look.marker, markersize=6.5, markerfacecolor=fill, **chart.mark(look)
        )
    chart.axes.margins(0.2, 0.1)
    _label_points(chart, board, looks)
    return chart.svg()


def _label_points(chart: Chart, board: pd.DataFrame, looks: dict[str, Look]) -> None:
    """Put each name at the nearest free place around its point, in typographic points."""
    chart.axes.autoscale_view()
    to_points = 72 / chart.axes.figure.dpi
    data = board[["seconds", "mae"]].to_numpy()
    points = chart.axes.transData.transform(data) * to_points
    frame = Bbox(chart.axes.bbox.get_points() * to_points)
    taken = [Bbox.from_bounds(x - 3.5, y - 3.5, 7, 7) for x, y in points]
    for name, position, (x, y) in zip(board["estimator"], data, points, strict=True):
        width = 4.7 * len(name)
        offsets = sorted(
            product((6, -6, 22, -22, 40, -40), range(-63, 64, 9)),
            key=lambda step: math.hypot(*step),
        )
        boxes = [
            Bbox.from_bounds(x + dx - width * (dx < 0), y + dy - 4, width, 8) for dx, dy in offsets
        ]
        free = (
            i
            for i, box in enumerate(boxes)
            if frame.contains(*box.p0) and frame.contains(*box.p1) and not box.count_overlaps(taken)
        )
        choice = next(free, 0)
        taken.append(boxes[choice])
        dx, dy = offsets[choice]
        if (abs(dx), dy) != (6, 0):
            end = chart.axes.transData.inverted().transform(np.array([x + dx, y + dy]) / to_points)
            chart.axes.add_artist(
                Line2D(*np.c_[position, end], linewidth=0.4, **chart.mark(looks[name]))
            )
        chart.axes.annotate(
            name,
            tuple(position),
            (dx, dy),
            textcoords="offset points",
            fontsize=8,
            va="center",
            ha="left" if dx > 0 else "right",
            **chart.mark(looks[name]),
        )


def bias_scatter(biases: Any, look: Look, reach: float) -> Markup:
    chart = Chart("error in H(X), nats", "error in H(X, Y), nats", (3.0, 2.9))
    chart.axes.plot(*biases.T, ".", markersize=5, alpha=0.5, markeredgewidth=0, **chart.mark(look))
    x, y = biases.mean(axis=0)
    chart.axes.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))
    return chart.svg()


def roc(lines: Sequence[tuple[Look, Any, Any]]) -> Markup:
    chart = Chart("share of irrelevant features kept", "share of relevant features kept")
    chart.axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    for place, (look, false, true) in enumerate(lines):
        staggered = (0.25 * place / len(lines), 0.25)  # So that curves which coincide all show.
        style: dict[str, Any] = {
            "marker": look.marker,
            "markevery": staggered,
            "linestyle": look.dash,
        }
        chart.axes.plot(false, true, **style, **chart.mark(look))
    return chart.svg()


def constellation(symbols: Any, reach: float) -> Markup:
    chart = Chart("in phase", "quadrature", (2.7, 2.34))
    chart.axes.plot(*np.transpose(symbols), "o", color="#222222", markersize=6)
    chart.axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    return chart.svg()
