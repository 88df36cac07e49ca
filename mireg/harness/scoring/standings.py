"""The tables of a tournament, which are all functions of its stored trials."""

import json
from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mireg.harness.rounds import Round, round_class
from mireg.harness.scoring import controls, scores
from mireg.harness.scoring.losses import CELL, SAMPLE, floored, with_losses
from mireg.harness.scoring.summary import Answers
from mireg.harness.store.database import Contents
from mireg.harness.store.naming import renamed
from mireg.harness.view import plain

LAYOUT_COLUMNS = ["panel", "series", "x"]
CELL_COLUMNS = ["round", "task", "estimator", "n", "truth", "method", *LAYOUT_COLUMNS]
TRIAL_COLUMNS = [
    *("estimator", "task", "n", "seed", "status", "value", "truth", "seconds", "round", "group"),
    *("method", "repetition", "reason", "details", "rng", "preparation", "reference", "excused"),
    "drawn",
]
TEXT_COLUMNS = ["round", "group", "task", "estimator", "method", "panel", "series"]
# An honest contestant with the least error on a task is seldom further than this from the least
# guarded error. One that recites the answer is.
CREDIBLE_WITHIN = 2
FROM_FORMAT_1 = (
    "Some trials were stored by mireg 0.1, which could keep values from stale compiled code, gave"
    " every estimator rng=0, and ranked the columns of bias-correlation rounds. Run them again"
    " before you cite them."
)


def round_of(options: Mapping[str, Any]) -> Round:
    """The round that an entry of a stored outline describes."""
    kind = round_class(options["kind"])
    return kind(**{f.name: options[f.name] for f in fields(kind) if f.name in options})


class Standings:
    """A tournament's tables.

    Attributes:
        outline: The suite's name and seed, its rounds' options, and the plugins' versions.
        trials: One row for each finished trial on a task's own sample.
        controls: The same for the controls and variants, which ``arm`` tells apart.
        pending: How many trials an interrupted run has left.
        machines: The hardware and versions that the trials ran on.
        notes: What a reader should know about where the trials come from.
    """

    def __init__(self, contents: Contents, whole: "Standings | None" = None) -> None:
        """If ``contents`` is a part of ``whole``, the controls are still judged on the whole."""
        self._whole = whole
        self._verdicts: dict[frozenset[str], pd.Series[str]] = {}
        cells = contents.cells
        cells = cells.assign(**{name: cells[name].map(plain) for name in TEXT_COLUMNS})
        self._contents = Contents(_plain_throughout(contents.outline), cells, contents.trials)
        self.outline = self._contents.outline
        trials = self._contents.joined()
        self._all_arms = _beside_the_reference(trials, cells)
        own = self._all_arms["arm"] == "task"
        self.trials = self._all_arms.loc[own, TRIAL_COLUMNS].reset_index(drop=True)
        self.controls = self._all_arms.loc[~own, ["arm", *TRIAL_COLUMNS]].reset_index(drop=True)
        planned = cells.groupby("key")["repetitions"].max().sum()
        self.pending = int(planned) - len(trials.drop_duplicates(["key", "repetition"]))
        self.machines = [each for each in map(json.loads, trials["machine"].unique()) if each]
        self.notes = self.outline.get("notes", []) + [FROM_FORMAT_1] * (1 in set(cells["format"]))
        self._summaries: dict[str, pd.DataFrame] = {}

    def rounds(self, kind: str) -> list[dict[str, Any]]:
        """The options of each round of one kind."""
        return [round_ for round_ in self.outline["rounds"] if round_["kind"] == kind]

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The trials `with_losses`, once the contestant and the reference have met every arm."""
        trials = self._all_arms
        met = trials.groupby([*SAMPLE, "estimator"])["met"].transform("sum")
        trials = with_losses(trials[met == trials["planned_arms"]])
        developed = {(r["name"], m) for r in self.outline["rounds"] for m in r.get("developed", [])}
        pairs = zip(trials["round"], trials["method"], strict=True)
        return trials.assign(developed=[pair in developed for pair in pairs])

    @cached_property
    def _accuracy_trials(self) -> pd.DataFrame:
        """With one name for each contestant, however its rounds spell it."""
        names = [round_["name"] for round_ in self.rounds("accuracy")]
        trials = self.samples[self.samples["round"].isin(names)]
        first_spelling = trials.groupby("identity")["estimator"].transform("first")
        return trials.assign(spelling=trials["estimator"], estimator=first_spelling)

    def _once(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Rounds that set a task alike meet the same samples, which count once."""
        rounds = map(round_of, self.rounds("accuracy"))
        terms = {r.name: repr([r.protocol, r.preprocess, r.references()]) for r in rounds}
        cells = trials.groupby([trials["round"].map(terms), "task", "n"])
        trials = trials.assign(round=cells["round"].transform("first"))
        return trials.drop_duplicates([*SAMPLE, "estimator"])

    @cached_property
    def scored_trials(self) -> pd.DataFrame:
        """The trials behind `leaderboard` and `head_to_head`."""
        scored = [round_["name"] for round_ in self.rounds("accuracy") if round_["leaderboard"]]
        return self._once(self._accuracy_trials[self._accuracy_trials["round"].isin(scored)])

    def _verdicts_on(self, trials: pd.DataFrame) -> "pd.Series[str]":
        """The controls are judged on all rounds of the same measures, as luck can win a few."""
        whole = self._whole or self
        measures = {round_["name"]: round_["measure"] for round_ in whole.rounds("accuracy")}
        wanted = frozenset(map(measures.__getitem__, trials["round"].unique()))
        if wanted not in whole._verdicts:
            everything = whole._accuracy_trials
            alike = whole._once(everything[everything["round"].map(measures).isin(wanted)])
            # By identity, which display names leave alone.
            spellings = alike.groupby("identity")["estimator"].first()
            whole._verdicts[wanted] = spellings.map(controls.verdicts(alike))
        return trials.groupby("estimator")["identity"].first().map(whole._verdicts[wanted])

    def _disproved(self, trials: pd.DataFrame) -> list[str]:
        """Those in some accuracy trials that failed the controls."""
        verdicts = self._verdicts_on(trials)
        return list(verdicts.index[verdicts == "failed controls"])

    def credible(self, trials: pd.DataFrame) -> "pd.Series[bool]":
        """For some accuracy trials: whether the other arms bear out a low error on that task."""
        losses = floored(trials["loss"], trials["truth"], trials["n"])
        losses = losses.mask(trials["estimator"].isin(self._disproved(trials)))
        cell = [trials[name] for name in CELL]
        guarded = losses.groupby([*cell, trials["estimator"]]).transform("mean")
        least = guarded.groupby(cell).transform("min")
        credible: pd.Series[bool] = guarded <= CREDIBLE_WITHIN * least
        return credible

    def _board_of(self, trials: pd.DataFrame) -> pd.DataFrame:
        return scores.leaderboard(trials, self._verdicts_on(trials))

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """One row for each contestant, by division and then lowest score first."""
        return self._board_of(self.scored_trials)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """A leaderboard for each group of tasks."""
        boards = [
            self._board_of(self._once(trials)).assign(group=group)
            for group, trials in self._accuracy_trials.groupby("group", sort=False)
        ]
        table = pd.concat(boards, ignore_index=True) if boards else pd.DataFrame()
        return table.reindex(columns=["group", *scores.LEADERBOARD_COLUMNS])

    @cached_property
    def head_to_head(self) -> pd.DataFrame:
        """Wins, ties and losses on the same samples, for each pair of contestants."""
        return scores.head_to_head(self.scored_trials, self._disproved(self.scored_trials))

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The trials that each contestant failed or declined on each task, with a reason."""
        trials = self._all_arms
        own = trials["arm"] == "task"
        trials = trials.assign(
            task=trials["task"].where(own, trials["task"] + ", " + trials["arm"])
        )
        unanswered = trials[(trials["status"] != "ok") & (own | ~trials["excused"])]
        return unanswered.groupby(["estimator", "status", "task", "excused"], as_index=False).agg(
            trials=("seed", "size"),
            n=("n", "first"),
            seed=("seed", "first"),
            reason=("reason", "first"),
        )

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """One row for each contestant that could not enter a round, or whose limits exclude it."""
        rows = [
            (name, estimator, reason)
            for name, reasons in self.outline["left_out"].items()
            for estimator, reason in reasons.items()
        ]
        trials = self.trials
        unable = trials[trials.groupby(["round", "estimator"])["excused"].transform("all")]
        for trial in unable.drop_duplicates(["round", "estimator"]).to_dict("records"):
            cause, name = trial["reason"].partition(". ")[0], f"{trial['method']} "
            reason = cause.removeprefix(name) if cause.startswith(name) else f"declines: {cause}"
            rows.append((trial["round"], trial["estimator"], reason))
        return pd.DataFrame(rows, columns=["round", "estimator", "reason"])

    @cached_property
    def contestants(self) -> pd.DataFrame:
        """Each contestant's method, and what was done to its numeric columns."""
        grouped = self.trials.groupby(["estimator", "method"], sort=False)["preparation"]
        return grouped.agg(scores.distinct).reset_index()

    def summary(self, kind: str) -> pd.DataFrame:
        """A row for each contestant, task and N in the rounds of a kind, such as ``"timing"``."""
        round_class(kind)
        if kind not in self._summaries:
            rounds = {options["name"]: round_of(options) for options in self.rounds(kind)}
            trials = self._all_arms
            trials = trials[trials["round"].isin(rounds) & (trials["arm"] == "task")]
            self._summaries[kind] = _summarise(trials, rounds)
        return self._summaries[kind]

    def cells_of(self, round_: Round) -> pd.DataFrame:
        """A round's part of the `summary`. For accuracy, it also says which are `credible`."""
        cells = self.summary(round_.kind)
        cells = cells[cells["round"] == round_.name]
        if round_.kind != "accuracy":
            return cells
        trials = self._accuracy_trials[self._accuracy_trials["round"] == round_.name]
        places = [trials[name] for name in ("task", "n", "spelling")]
        credible = self.credible(trials).groupby(places).all().rename("credible")
        cells = cells.join(credible, on=["task", "n", "estimator"])
        return cells.assign(credible=cells["credible"].eq(True))

    def displayed(self, names: Mapping[str, str]) -> "Standings":
        """These standings under the suite's display names, and those in ``names``."""
        names = self.outline["names"] | dict(names)
        return Standings(renamed(self._contents, names), self._whole or self) if names else self


def _beside_the_reference(trials: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """The contestants' trials, with these columns added.

    - ``reference``, ``pace``: the reference's value on the same sample, and its time.
    - ``met``: whether the reference has met that sample, or need not.
    - ``planned_arms``: how many arms the contestant is to meet on that task.
    """
    is_reference = trials["role"] == "reference"
    theirs = trials.loc[is_reference, [*SAMPLE, "arm", "value", "seconds"]]
    theirs = theirs.rename(columns={"value": "reference", "seconds": "pace"})
    own = trials[~is_reference].merge(theirs, how="left", on=[*SAMPLE, "arm"])
    referenced = pd.MultiIndex.from_frame(cells.loc[cells["role"] == "reference", [*CELL, "arm"]])
    awaited = pd.MultiIndex.from_frame(own[[*CELL, "arm"]]).isin(referenced) & own["pace"].isna()
    arms = cells[cells["role"] == "contestant"].groupby([*CELL, "estimator"]).size()
    return own.join(arms.rename("planned_arms"), on=[*CELL, "estimator"]).assign(
        met=~awaited, reason=own["reason"].map(plain), drawn=own["drawn"].map(plain)
    )


def _plain_throughout(value: Any) -> Any:
    if isinstance(value, dict):
        return {plain(key): _plain_throughout(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain_throughout(item) for item in value]
    return plain(value) if isinstance(value, str) else value


def _summarise(trials: pd.DataFrame, rounds: Mapping[str, Round]) -> pd.DataFrame:
    """One row for each cell. Figures are over the trials that gave an answer."""
    values, seconds, details, truths = (
        trials[name].to_numpy() for name in ("value", "seconds", "details", "truth")
    )
    cells = trials.groupby(["round", "task", "estimator", "n"], sort=False).indices.values()
    members = sorted(map(np.asarray, cells), key=lambda rows: rows[0])
    firsts = trials.iloc[[rows[0] for rows in members]][CELL_COLUMNS].to_dict("records")
    summaries = []
    for cell, rows in zip(firsts, members, strict=True):
        kept = rows[~np.isnan(values[rows])]
        summary: dict[Any, Any] = cell | {"trials": len(rows), "answered": len(kept)}
        if np.ptp(truths[rows]) > 0:
            summary["truth"] = truths[rows].mean()
        if len(kept):
            answers = Answers(values[kept], seconds[kept], list(details[kept]), truths[kept])
            with np.errstate(all="ignore"):
                summary |= rounds[cell["round"]].summarise(answers)
        summaries.append(summary)
    return pd.DataFrame(summaries, columns=None if summaries else CELL_COLUMNS)
