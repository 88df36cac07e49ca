"""A tournament's results: tables that are all functions of its stored trials."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from mireg.errors import unknown_name
from mireg.harness import scoring
from mireg.harness.report.page import render
from mireg.harness.store import Store, open_store
from mireg.harness.summaries import SUMMARIES, summarise

LAYOUT_COLUMNS = ["panel", "series", "x"]
FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


class Tournament:
    """The results of a tournament, as DataFrames.

    Attributes:
        folder: Where the store, the report and the CSV files are.
        outline: The suite's name and seed, its rounds' options, and the plugins' versions.
        trials: One row for each finished trial.
        pending: How many trials an interrupted run has left.
    """

    def __init__(self, store: Store, folder: Path) -> None:
        self.folder = folder
        self.outline = store.outline()
        self._cells, self._trials = store.tables()
        self.trials = self._trials.drop(columns=[*LAYOUT_COLUMNS, "machine"])
        self.pending = int(self._cells["repetitions"].sum()) - len(self.trials)
        used = set(self._trials["machine"])
        self.machines = [
            machine for id_, machine in store.machines().items() if id_ in used and machine
        ]
        self._summaries: dict[str, pd.DataFrame] = {}

    def __repr__(self) -> str:
        return f"<Tournament {self.outline['name']}: {len(self.trials):,} trials in {self.folder}>"

    def rounds(self, kind: str) -> list[dict[str, Any]]:
        """The options of each round of one kind."""
        return [round_ for round_ in self.outline["rounds"] if round_["kind"] == kind]

    @cached_property
    def _paired(self) -> pd.DataFrame:
        """The accuracy trials on samples that every contestant of the round has met."""
        trials = self.trials[
            self.trials["round"].isin([r["name"] for r in self.rounds("accuracy")])
        ]
        entered = trials["round"].map(self._cells.groupby("round")["estimator"].nunique())
        met = trials.groupby(["round", "task", "n", "repetition"])["estimator"].transform("size")
        return trials[met == entered]

    @cached_property
    def scored_trials(self) -> pd.DataFrame:
        """The trials behind `leaderboard` and `head_to_head`."""
        scored = [round_["name"] for round_ in self.rounds("accuracy") if round_["leaderboard"]]
        return self._paired[self._paired["round"].isin(scored)]

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """One row for each contestant, best mean rank first."""
        return scoring.leaderboard(self.scored_trials)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """A leaderboard for each group of tasks."""
        boards = [
            scoring.leaderboard(trials).assign(group=group)
            for group, trials in self._paired.groupby("group", sort=False)
        ]
        columns = ["group", *scoring.LEADERBOARD_COLUMNS]
        return (
            pd.concat(boards, ignore_index=True)[columns]
            if boards
            else pd.DataFrame(columns=columns)
        )

    @cached_property
    def head_to_head(self) -> pd.DataFrame:
        """Wins, ties and losses on the same samples, for each pair of contestants."""
        return scoring.head_to_head(self.scored_trials)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The trials that each contestant failed or declined on each task, with a reason."""
        unanswered = self.trials[self.trials["status"] != "ok"]
        return unanswered.groupby(["estimator", "status", "task"], as_index=False).agg(
            trials=("seed", "size"),
            n=("n", "first"),
            seed=("seed", "first"),
            reason=("reason", "first"),
        )

    def summary(self, kind: str) -> pd.DataFrame:
        """A row for each contestant, task and N in the rounds of a kind, such as ``"timing"``."""
        if kind not in SUMMARIES:
            raise unknown_name("kind of round", kind, SUMMARIES)
        if kind not in self._summaries:
            self._summaries[kind] = summarise(self._trials, self.rounds(kind))
        return self._summaries[kind]


def rebuild(folder: str | Path) -> Tournament:
    """Write the report and the tables again from a folder's store. It needs none of the plugins."""
    with open_store(Path(folder), create=False) as store:
        return publish(store, Path(folder))


def publish(store: Store, folder: Path) -> Tournament:
    """Write the report and the CSV files."""
    results = Tournament(store, folder)
    tables = {
        "trials": results.trials,
        "leaderboard": results.leaderboard,
        "summaries/groups": results.groups,
        "summaries/head_to_head": results.head_to_head,
    } | {
        f"summaries/{kind}": results.summary(kind).drop(columns=LAYOUT_COLUMNS)
        for kind in SUMMARIES
    }
    (folder / "summaries").mkdir(exist_ok=True)
    for name, table in tables.items():
        _replace(folder / f"{name}.csv", _as_csv(table))
    _replace(folder / "report.html", render(results))
    return results


def _as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    texts = table.select_dtypes(exclude=["number", "bool"])
    guarded = {str(name): texts[name].replace(FORMULA_START, "'", regex=True) for name in texts}
    return table.assign(**guarded).to_csv(index=False, lineterminator="\r\n")


def _replace(path: Path, text: str) -> None:
    """A reader, or a run killed halfway, never sees half a file."""
    partial = path.with_name(f".{path.name}.part")
    partial.write_text(text, encoding="utf-8", newline="")
    partial.replace(path)
