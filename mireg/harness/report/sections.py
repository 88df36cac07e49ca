"""The tables and galleries of each round, for the terminal, the page and the export."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mireg.harness.rounds import Round
from mireg.harness.scoring.standings import Standings, round_of
from mireg.harness.view import Gallery, Line, Plot, Table, number


@dataclass(frozen=True)
class Section:
    """One round, with its summaries and its answered trials."""

    round: Round
    cells: pd.DataFrame
    answers: pd.DataFrame

    @cached_property
    def tables(self) -> list[Table]:
        return self.round.tables(self.cells, self.answers)

    @cached_property
    def galleries(self) -> list[Gallery]:
        answering = self.cells["estimator"].isin(self.answers["estimator"].unique())
        return self.round.galleries(self.cells[answering], self.answers)


def sections(standings: Standings) -> list[Section]:
    """The rounds in which anybody answered."""
    answers = standings.trials[standings.trials["status"] == "ok"]
    found = []
    for round_ in map(round_of, standings.outline["rounds"]):
        if (own := answers["round"] == round_.name).any():
            found.append(Section(round_, standings.cells_of(round_), answers[own]))
    return found


def constellations(standings: Standings) -> Gallery | None:
    """A diagram of each task that has symbols, all to one scale."""
    symbols = {
        task: np.transpose(points)
        for round_ in standings.outline["rounds"]
        for task, points in round_["symbols"].items()
    }
    if not symbols:
        return None
    exact = standings.trials.groupby("task")["truth"].first()
    reach = 0.6 * max(np.ptp(points, axis=1).max() for points in symbols.values())
    plots = [
        Plot(
            f"{task}: {number(exact.get(task))} nats",
            "in phase",
            "quadrature",
            [Line("", "", *points)],
            "symbols",
            reach=reach or 1,
        )
        for task, points in symbols.items()
    ]
    return Gallery("The symbols before noise is added, with the exact MI.", plots)
