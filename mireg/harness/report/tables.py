"""The tables that span the rounds, as rows of finished text."""

import json
from collections.abc import Callable, Hashable
from typing import Any

import pandas as pd

from mireg.harness.comparison import Comparison
from mireg.harness.power_comparison import PowerComparison
from mireg.harness.scoring.standings import Standings
from mireg.harness.view import NOTHING, Table, banded, duration, lowest, number, share

PARETO_LEGEND = "*: on the Pareto front of score against time."
DECLINED_LEGEND = (
    "A refusal by an estimator's own code is charged. One that its description declares, with"
    " accepts, max_columns or limit, makes it a specialist."
)
DIVISION_HEADINGS = {
    "ranked": "",
    "specialist": "Specialists, scored on their own tasks. A league shares the same tasks",
    "unchecked": "Not checked: stored without controls",
    "too few samples": "Too few samples to be sure that they pass the controls",
    "failed controls": "Did not pass the controls, by telling tasks from data with no dependence",
}


def references(standings: Standings, group: Hashable = None) -> str:
    """What the leaderboard, or one group of tasks, is scored against."""
    trials = standings.trials
    trials = standings.scored_trials if group is None else trials[trials["group"] == group]
    names = set(trials["round"])
    rounds = [round_ for round_ in standings.rounds("accuracy") if round_["name"] in names]
    return " or ".join({round_.get("scored_against") or "the answer 0": 0 for round_ in rounds})


def score_legend(reference: str) -> str:
    return (
        f"Score: error relative to {reference} on the same samples, so 0.5 is half its error."
        " Error: the mean absolute error. Guarded: the same, but each sample counts with the"
        " largest error on the task and its controls, such as data with no dependence. The score"
        " uses this."
        " Brackets: 95% intervals, from five samples on."
    )


def caveats(standings: Standings) -> list[str]:
    """What could flatter a contestant on the leaderboard."""
    board, trials = standings.leaderboard, standings.scored_trials
    found = []
    if developed := ", ".join(board.loc[board["developed"].astype(bool), "estimator"]):
        found.append(f"Developed on these tasks, so likely to do worse on others: {developed}.")
    if not trials.empty and trials["arms"].max() == 1:
        found.append("No task has a control here, so a constant answer could do well.")
    variants = standings.controls.query("arm == 'variant'")["task"]
    linked = trials[(trials["truth"] != 0) & ~trials["task"].isin(variants)]
    fixed = linked.loc[linked["drawn"] == "", "task"].nunique()
    if fixed:
        found.append(
            f"{fixed} of the {trials['task'].nunique()} tasks have one fixed answer and no variant,"
            " so a contestant that knew it would gain."
        )
    return found + _own_clocks(trials)


def _own_clocks(trials: pd.DataFrame) -> list[str]:
    waits = trials["details"].map(lambda details: json.loads(details).get("waited"))
    timed = trials.assign(waited=waits.astype(float)).dropna(subset="waited")
    means = timed.groupby("estimator")[["seconds", "waited"]].mean()
    return [
        f"{name} times itself: {duration(seconds)} a call, of the {duration(waited)} that passed"
        " with sending its data."
        for name, seconds, waited in means.itertuples()
    ]


def leaderboard_tables(title: str, board: pd.DataFrame) -> dict[str, Table]:
    """A table for each division, of those that had some task within their limits."""
    entered = board[board["tasks"] > 0]
    return {
        name: leaderboard_table(f"{title}. {heading}" if heading else title, part)
        for name, heading in DIVISION_HEADINGS.items()
        if len(part := entered[entered["division"] == name])
    }


def leaderboard_table(title: str, board: pd.DataFrame) -> Table:
    """One division. Outside the ranked one, scores are on each contestant's own tasks."""
    columns: dict[str, Callable[[Any], str]] = {
        "estimator": lambda row: row["estimator"],
        "preparation": lambda row: row["preparation"] or NOTHING,
        "league": lambda row: str(row["league"]),
        "score": lambda row: banded(row, "own_score", 2),
        "error, nats": lambda row: number(row["mae"]),
        "guarded": lambda row: number(row["guarded_mae"]),
        "tasks": lambda row: str(row["tasks"]),
        "answered": lambda row: share(row["coverage"]),
        "time": lambda row: ("* " if row["pareto"] else "") + duration(row["seconds"]),
    }
    if board["league"].nunique() == 1:
        del columns["league"]
    rows = [[write(row) for write in columns.values()] for row in board.to_dict("records")]
    ranked = board.where(board["division"] == "ranked")
    complete, position = ranked.where(ranked["coverage"] == 1), list(columns).index
    best = lowest(ranked["score"], position("score"), 2)
    best |= lowest(complete["guarded_mae"], position("guarded"))
    # A recited answer has the lowest plain error too.
    best |= lowest(complete["mae"], position("error, nats")) & lowest(
        complete["guarded_mae"], position("error, nats")
    )
    return Table(title, list(columns), rows, 2, best=best)


def group_winners(standings: Standings) -> Table:
    rows = []
    for group, board in standings.groups.groupby("group", sort=False):
        best = board[(board["league"] == 1) & (board["coverage"] > 0)].head(3).to_dict("records")
        places = [f"{row['estimator']} {number(row['own_score'], 2)}" for row in best]
        rows.append([str(group), references(standings, group), *places, *[""] * (3 - len(places))])
    title = "Best in each group of tasks, with their scores"
    return Table(title, ["group", "relative to", "first", "second", "third"], rows, 5)


def contestant_table(standings: Standings) -> Table:
    packages: dict[str, list[str]] = {}
    for plugin in standings.outline["plugins"]:
        if plugin["kind"] in ("estimator", "test"):
            packages.setdefault(plugin["name"], []).append(plugin["package"])
    rows = [
        [name, preparation or NOTHING, ", ".join(dict.fromkeys(packages.get(method, [NOTHING])))]
        for name, method, preparation in standings.contestants.itertuples(index=False)
    ]
    return Table("Contestants", ["estimator", "preparation", "package"], rows, 3)


def left_out_table(left_out: pd.DataFrame) -> Table:
    """Contestants share a row if one reason keeps them out of the same rounds."""
    rounds = left_out.groupby(["estimator", "reason"], sort=False)["round"].agg("; ".join)
    names = rounds.reset_index().groupby(["round", "reason"], sort=False)["estimator"]
    rows = names.agg(", ".join).reset_index().to_numpy().tolist()
    return Table("Left out", ["of the round", "because it", "estimator"], rows, 3)


def failure_table(failures: pd.DataFrame) -> Table:
    """One row for each way in which a contestant failed, with an example to reproduce."""
    rows = []
    for (estimator, status), cases in failures.groupby(["estimator", "status"]):
        first = cases.iloc[0]
        example = f"{first['reason']} ({first['task']}, N = {first['n']}, seed {first['seed']})"
        rows.append([str(estimator), str(status), example, f"{cases['trials'].sum():,}"])
    return Table("Failures", ["estimator", "status", "first reason", "trials"], rows, 3)


def head_to_head_table(standings: Standings) -> Table:
    order = list(standings.leaderboard["estimator"])
    records = {
        (name, opponent): f"{wins}/{ties}/{losses}"
        for name, opponent, wins, ties, losses in standings.head_to_head.itertuples(index=False)
        if wins + ties + losses
    }
    rows = [[name, *(records.get((name, other), NOTHING) for other in order)] for name in order]
    return Table("Samples that the row won, tied and lost against the column", ["", *order], rows)


def task_errors(standings: Standings) -> pd.DataFrame:
    """Each contestant's errors on each scored task at its largest N, by task and contestant."""
    trials = standings.scored_trials
    trials = trials[trials["n"] == trials.groupby("task")["n"].transform("max")]
    trials = trials.drop_duplicates(["task", "estimator", "seed"])
    errors = trials["value"] - trials["truth"]
    return (
        trials.assign(error=errors, size=errors.abs(), credible=standings.credible(trials))
        .groupby(["task", "estimator"], sort=False)
        .agg(
            n=("n", "first"),
            truth=("truth", "mean"),
            estimate=("value", "mean"),
            spread=("error", "std"),
            bias=("error", "mean"),
            mae=("size", "mean"),
            mae_error=("size", "sem"),
            answered=("error", "count"),
            trials=("seed", "size"),
            excused=("excused", "all"),
            credible=("credible", "all"),
        )
    )


def power_comparison_table(comparison: PowerComparison) -> Table:
    rows = [
        [
            case["task"],
            "power" if case["has_link"] else "false alarms",
            f"{case['n']:,}",
            *(f"{case[f'rejected_{side}']:.0%}" for side in "ab"),
            f"{case['pvalue']:.2g}",
        ]
        for case in comparison.tasks.to_dict("records")
    ]
    header = ["task", "measures", "N", comparison.a, comparison.b, "p"]
    return Table("Share of samples rejected", header, rows, 2)


def comparison_table(comparison: Comparison) -> Table:
    rows = [
        [
            row["task"],
            f"{row['n']:,}",
            f"{row['samples']:,}",
            number(row["error_a"]),
            number(row["error_b"]),
            banded(row, "difference"),
            "< 0.001" if row["adjusted"] < 0.001 else number(row["adjusted"]),
        ]
        for row in comparison.tasks.to_dict("records")
    ]
    header = ["task", "N", "samples", comparison.a, comparison.b, "difference", "adjusted p"]
    return Table("Mean absolute errors, nats, with 95% intervals and Holm's p-values", header, rows)
