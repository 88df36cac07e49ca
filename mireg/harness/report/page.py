"""Puts the report together: one HTML file that needs no network and runs no script."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from mireg.harness.report import charts, tables
from mireg.harness.report.looks import Looks, shade
from mireg.harness.report.rounds import constellations, view_round

if TYPE_CHECKING:
    from mireg.harness.results import Tournament

HEAT_SCALE = "RdBu_r"
DUEL_SCALE = "BrBG"
# An error of this many nats is barely tinted, and one of the second size has the full colour.
FAINT_ERROR, FULL_ERROR = 0.02, 2.0


@dataclass(frozen=True)
class Tile:
    """A coloured cell of a matrix."""

    text: str = ""
    small: str = ""
    style: str = ""
    hint: str = ""


def render(results: "Tournament") -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(
        number=tables.number, bounds=tables.bounds, share=tables.share, duration=tables.duration
    )
    with charts.chart_style():
        return environment.get_template("page.html").render(_contents(results))


def _contents(results: "Tournament") -> dict[str, Any]:
    trials, failures = results.trials, results.failures
    looks = Looks(trials["method"].unique())
    methods = dict(zip(trials["estimator"], trials["method"], strict=True))

    def standing(board: pd.DataFrame, size: tuple[float, float]) -> dict[str, Any]:
        names = sorted(board["estimator"])
        legend = looks.of(names, [methods[name] for name in names])
        chart = charts.pareto(board, legend, size) if board["mae"].notna().any() else ""
        return {"rows": board.to_dict("records"), "looks": legend, "pareto": chart}

    scored_groups = set(results.scored_trials["group"])
    groups = [
        standing(board, (5.4, _pareto_height(board)))
        | {"name": name, "scored": name in scored_groups}
        for name, board in results.groups.groupby("group", sort=False)
        if len(board) > 1
        and not (scored_groups == {name} and len(board) == len(results.leaderboard))
    ]
    scored = results.scored_trials
    largest = scored[scored["n"] == scored.groupby("task")["n"].transform("max")]
    sizes = largest["n"].unique()
    order = list(results.leaderboard["estimator"])
    rounds = [view_round(results, round_, looks) for round_ in results.outline["rounds"]]
    return {
        "results": results,
        "outline": results.outline,
        "looks": looks.by_method,
        "overall": standing(results.leaderboard, (5.4, _pareto_height(results.leaderboard))),
        "scored_groups": list(results.scored_trials["group"].unique()),
        "groups": groups,
        "order": order,
        "duels": _duels(results.head_to_head, order),
        "heat": _heat_map(largest, order),
        "heat_sizes": f"{sizes[0]:,}" if len(sizes) == 1 else "the largest of each task",
        "heat_key": [_error_tile(error) for error in (-2, -0.5, -0.1, -0.02, 0, 0.02, 0.1, 0.5, 2)],
        "rounds": [view for view in rounds if view.galleries or view.tables or view.accuracy],
        "constellations": constellations(results),
        "failures": failures[failures["status"] != "declined"].to_dict("records"),
        "declines": failures[failures["status"] == "declined"].to_dict("records"),
    }


def _pareto_height(board: pd.DataFrame) -> float:
    """In inches: about that of the table beside it."""
    return min(6.2, max(3.0, 0.28 * int((board["coverage"] > 0).sum())))


def _duels(records: pd.DataFrame, order: list[str]) -> list[tuple[str, list[Tile]]]:
    tiles = {}
    for name, opponent, wins, ties, losses in records.itertuples(index=False):
        score = (wins + ties / 2) / (wins + ties + losses)
        hint = f"{name} against {opponent}: {wins} won, {ties} tied, {losses} lost"
        style = shade(2 * score - 1, DUEL_SCALE)
        tiles[name, opponent] = Tile(f"{score:.0%}", f"{wins}/{ties}/{losses}", style, hint)
    return [(name, [tiles.get((name, opponent), Tile()) for opponent in order]) for name in order]


def _error_tile(error: float, small: str = "", hint: str = "") -> Tile:
    strength = math.asinh(error / FAINT_ERROR) / math.asinh(FULL_ERROR / FAINT_ERROR)
    text = tables.number(error, 3 if abs(error) < 0.9995 else 2)
    return Tile(
        text if text.startswith("-") else f"+{text}", small, shade(strength, HEAT_SCALE), hint
    )


def _heat_map(trials: pd.DataFrame, order: list[str]) -> list[tuple[str, list[Tile]]]:
    """The mean error of each contestant on each task. The trials have one N for each task."""
    trials = trials.drop_duplicates(["task", "estimator", "seed"])
    failed = ~trials["status"].isin(["ok", "declined"])
    cells = (
        trials.assign(error=trials["value"] - trials["truth"], failed=failed)
        .groupby(["task", "estimator"])
        .agg(
            error=("error", "mean"),
            answered=("error", "count"),
            trials=("seed", "size"),
            failed=("failed", "sum"),
        )
    )
    tiles = {}
    for (task, name), error, answered, count, failures in cells.itertuples():
        hint = f"{name} on {task}: answered {answered} of {count}"
        if answered:
            tiles[task, name] = _error_tile(
                error, f"{answered} of {count}" * (answered < count), hint
            )
        else:
            tiles[task, name] = Tile("failed" if failures else "·", hint=hint)
    sizes = trials.groupby("task", sort=False)["n"].first()
    return [
        (
            f"{task}, N = {n:,}" if sizes.nunique() > 1 else str(task),
            [tiles.get((task, name), Tile()) for name in order],
        )
        for task, n in sizes.items()
    ]
