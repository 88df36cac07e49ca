"""Writes a tournament's tables as LaTeX, and its figures as PDF, SVG or PNG, for a paper."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from mireg.errors import InputError
from mireg.harness.report import board_charts, charts, latex, tables
from mireg.harness.report.layout import Layout
from mireg.harness.report.looks import Looks
from mireg.harness.report.sections import Section, constellations, sections
from mireg.harness.report.sizing import as_files
from mireg.harness.scoring.standings import Standings
from mireg.harness.staging import replace_files
from mireg.harness.view import NOTHING, Table, contending, is_lowest, number, plain

LONGEST_STEM = 80
PICKED_BY_NAME = re.compile(r"([\w.-]+):task=([^,]+)")
BOLD_LEGEND = "Bold: the lowest error that the controls bear out."

T = TypeVar("T")
Figure = tuple[str, Callable[[], charts.Chart]]
"""A title, and what draws the chart under it."""


def export(standings: Standings, folder: Path, layout: Layout, whole: Standings) -> list[Path]:
    """Write ``tables/*.tex``, ``tables.tex`` which shows them all, and ``figures/*``.

    ``standings`` may be a part of ``whole``. It keeps the whole's colours, and says that it is.
    """
    rounds, errors = sections(standings), _task_errors(standings)
    all_tasks = whole.scored_trials["task"].nunique()
    looks = Looks(standings.contestants, whole.contestants["method"])
    tabulars = _by_stem(
        (name, part)
        for name, table in _tables(standings, rounds, errors, all_tasks)
        for part in _captioned_parts(table)
    )
    figures = _by_stem(_figures(standings, rounds, errors, looks))
    layout.require_known(tabulars, figures)
    files, captions = {}, {}
    for stem, (title, tabular) in tabulars.items():
        path = f"tables/{stem}.tex"
        captions[path] = layout.title(stem, title)
        files[path] = f"% {latex.escape(captions[path])}\n{tabular}".encode("ascii")
    files["tables.tex"] = latex.document(captions).encode("ascii")
    with charts.chart_style():
        for stem, (title, draw) in figures.items():
            title = "\n".join(map(plain, layout.title(stem, title).splitlines()))
            try:
                drawn = as_files(draw(), title, layout.size(stem), layout.formats)
            except InputError as error:
                raise InputError(f"Cannot draw {stem}. {error}") from None
            files |= {f"figures/{stem}.{suffix}": content for suffix, content in drawn.items()}
    try:
        replace_files({folder / path: content for path, content in files.items()})
    except OSError as error:
        raise InputError(
            f"Cannot export to {folder}, and no file there has changed: {error}"
        ) from error
    return [folder / path for path in files]


def short_task_names(standings: Standings, names: Mapping[str, str]) -> dict[str, str]:
    """Where one distribution picks all the tasks by name, those names are enough."""
    tasks = [PICKED_BY_NAME.fullmatch(task) for task in standings.trials["task"].unique()]
    if not all(tasks) or len({task[1] for task in tasks if task}) != 1:
        return {}
    named = {name.removeprefix("task ") for name in (*standings.outline["names"], *names)}
    return {f"task {task[0]}": task[2] for task in tasks if task and not named & {task[0], task[1]}}


def _by_stem(named: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Under names that any file system and LaTeX take. A second of one name gets a number."""
    found: dict[str, T] = {}
    for name, item in named:
        letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^a-z0-9]+", "-", letters)[:LONGEST_STEM].strip("-") or "untitled"
        stems = (f"{stem}{f'-{i}' * (i > 1)}" for i in count(1))
        found[next(each for each in stems if each not in found)] = item
    return found


def _captioned_parts(table: Table) -> list[tuple[str, str]]:
    parts = latex.tabulars(table)
    return [
        (table.title + f" (Part {place} of {len(parts)})" * (len(parts) > 1), part)
        for place, part in enumerate(parts, 1)
    ]


def _task_errors(standings: Standings) -> pd.DataFrame:
    errors = tables.task_errors(standings)
    tasks = errors.index.get_level_values("task")
    return errors.assign(best=is_lowest(contending(errors, "mae"), among=tasks))


def _tables(
    standings: Standings, rounds: list[Section], errors: pd.DataFrame, all_tasks: int
) -> Iterator[tuple[str, Table]]:
    """Each table, with its caption as its title, after the name of its file."""
    boards: list[tuple[Hashable, pd.DataFrame]] = [(None, standings.leaderboard)]
    if standings.groups["group"].nunique() > (0 if standings.leaderboard.empty else 1):
        boards += standings.groups.groupby("group", sort=False)
    shown = standings.scored_trials["task"].nunique()
    for group, board in boards:
        name = "Leaderboard" if group is None else f"Group {group}"
        notes = [tables.score_legend(tables.references(standings, group)), tables.PARETO_LEGEND]
        if group is None:
            notes += [f"On {shown} of the suite's {all_tasks} tasks."] * (shown < all_tasks)
            notes += tables.caveats(standings) if shown else []
        for index, (division, table) in enumerate(tables.leaderboard_tables(name, board).items()):
            caption = " ".join([f"{table.title}.", *[BOLD_LEGEND] * bool(table.best), *notes])
            # Whatever else there is, the first division is in the file that a paper includes.
            stem = f"{name} {division}" if index else name
            yield stem, replace(table, title=caption)
    order = list(standings.leaderboard["estimator"])
    title = "Mean absolute error on each task ± its standard error, nats."
    yield "errors by task", _task_table(title, errors, order, "mae", "mae_error")
    title = "Mean estimate on each task ± the standard deviation of its error, nats."
    yield "estimates by task", _task_table(title, errors, order, "estimate", "spread")
    yield "head to head", tables.head_to_head_table(standings)
    yield "contestants", tables.contestant_table(standings)
    yield "left out", tables.left_out_table(standings.left_out)
    for section in rounds:
        for table in section.tables:
            name = f"{section.round.name}: {table.title}"
            yield name, replace(table, title=f"{name}. {BOLD_LEGEND}" if table.best else name)


def _task_table(
    title: str, errors: pd.DataFrame, order: list[str], figure: str, spread: str
) -> Table:
    def text(cell: Any) -> str:
        if not cell["answered"]:
            return NOTHING if cell["excused"] else "failed"
        reach = f" ± {number(cell[spread])}" * bool(cell["answered"] > 1)
        return number(cell[figure]) + reach + "*" * bool(cell["answered"] < cell["trials"])

    sizes = errors["n"].unique()
    header = ["task", *["N"] * (len(sizes) > 1), "exact"]
    rows, best = [], set()
    for row, (task, own) in enumerate(errors.reset_index().groupby("task", sort=False)):
        cells = {cell["estimator"]: cell for cell in own.to_dict("records")}
        facts = [
            str(task),
            *[f"{own['n'].iloc[0]:,}"] * (len(sizes) > 1),
            number(own["truth"].iloc[0]),
        ]
        rows.append(facts + [text(cells[name]) if name in cells else NOTHING for name in order])
        best |= {(row, len(header) + order.index(name)) for name in own["estimator"][own["best"]]}
    notes = [f"N = {n:,}." for n in sizes if len(sizes) == 1] + [BOLD_LEGEND] * bool(best)
    notes += ["*: some samples unanswered."] * any(
        cell.endswith("*") for row in rows for cell in row[1:]
    )
    return Table(" ".join([title, *notes]), header + order, rows, len(header), best=frozenset(best))


def _figures(
    standings: Standings, rounds: list[Section], errors: pd.DataFrame, looks: Looks
) -> Iterator[tuple[str, Figure]]:
    if (board := standings.leaderboard)["score"].notna().any():
        suite, legend = standings.outline["name"], looks.of_board(board)
        title = f"{suite}: scores against {tables.references(standings)}"
        title += ", with 95% intervals" * bool(board["score_low"].notna().any())
        yield "leaderboard", (title, partial(board_charts.scores, board, legend))
        if board["seconds"].notna().any():
            title = f"{suite}: score against time"
            yield "score against time", (title, partial(board_charts.pareto, board, legend))
        title = f"{suite}: mean error on each task"
        title += "\nBold: the lowest mean absolute error that the controls bear out" * bool(
            errors["best"].any()
        )
        yield "heat map", (title, partial(board_charts.heat_map, errors, board))
    galleries = [(each.round.name, gallery) for each in rounds for gallery in each.galleries]
    if symbols := constellations(standings):
        galleries.append(("Constellation", symbols))
    for name, gallery in galleries:
        legend = looks.of_gallery(gallery)
        for plot in gallery.plots:
            draw = partial(charts.draw, plot, legend, alone=True)
            yield f"{name} {plot.title}", (f"{name}\n{plot.title}", draw)
