"""Stores that are old, merged, borrowed from, or held against a new run."""

import json
import os
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import mireg
from mireg.cli import app
from mireg.harness.planning.plan import make_plan
from mireg.harness.planning.suite import load_suite
from mireg.harness.results import Tournament, load, merge, rebuild
from mireg.harness.rounds import KINDS
from mireg.harness.scoring.baseline import regressions
from mireg.harness.staging import FileInUse
from mireg.harness.store import database
from mireg.harness.store.merging import merged, with_stored
from mireg.registry import installed

HERE = Path(__file__).parent
ROUND = 'tasks = ["gaussian", "gaussian:r=0.3"]\nn = 200\nrepetitions = 5'


def query(folder, sql):
    with closing(sqlite3.connect(folder / "results.sqlite")) as connection, connection:
        return connection.execute(sql).fetchall()


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def normal(x, y):
    return -0.5 * np.log1p(-(np.corrcoef(x[:, 0], y[:, 0])[0, 1] ** 2))


@pytest.fixture
def old_store(released_store):
    return released_store(1)


@pytest.mark.parametrize("format_", [1, 2])
def test_a_released_store_opens_whole_and_stays_as_it_is(released_store, format_):
    old_store = released_store(format_)
    before = (old_store / "results.sqlite").read_bytes()
    results = rebuild(old_store)
    results.export(old_store / "paper")
    assert (old_store / "results.sqlite").read_bytes() == before
    columns = ["estimator", "seed", "status", "value", "seconds", "details"]
    # Format 2 also holds the reference's trial on a task for which it was not entered.
    entered = "NOT (estimator = 'ksg1' AND task = 'pareto')"
    stored = query(old_store, f"SELECT {', '.join(columns)} FROM trials WHERE {entered}")
    shown = results.trials[columns].astype(object).replace({np.nan: None})
    assert set(shown.itertuples(index=False, name=None)) == set(stored)
    assert len(shown) == len(stored) == 22 and results.pending == 0
    assert sum(not results.summary(kind).empty for kind in KINDS) == 6
    assert results.trials["reference"].count() == (0, 10)[format_ - 1]
    page = (old_store / "report.html").read_text(encoding="utf-8")
    assert ("Run them again" in page) == (format_ == 1)


def test_a_rerun_of_a_format_1_suite_trusts_no_old_trial_and_loses_none(old_store):
    seeds = load(old_store).trials["seed"]
    query(old_store, "UPDATE trials SET value = value + 5")  # As stale code would have it.
    results = mireg.tournament(HERE / "suite-format-1.toml", out=old_store, workers=1)
    assert results.trials["seed"].tolist() == seeds.tolist()
    assert results.trials["value"].max() < 5 and not results.notes
    assert query(old_store, "SELECT count(*) FROM trials WHERE run = 1") == [(22,)]
    # A write-ahead log does not work on network file systems.
    assert query(old_store, "PRAGMA journal_mode") == [("delete",)]


def test_trials_of_format_1_are_merged_with_a_warning_but_join_no_run(old_store, tmp_path):
    assert "Run them again" in merge([old_store], tmp_path / "copy").notes[0]
    for source in (old_store, tmp_path / "copy"):
        with pytest.raises(mireg.InputError, match="cannot be trusted"):
            mireg.tournament(HERE / "suite-format-1.toml", out=tmp_path / "new", stored=source)


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """The suite, and the folders in which two people ran estimators that are no longer here."""
    root = tmp_path_factory.mktemp("apart")
    (suite := root / "suite.toml").write_text(f"format = 1\n[[round]]\n{ROUND}")
    for name, function in (("ours", normal), ("theirs", lambda x, y: normal(x, y) + 0.2)):
        mireg.register(function, name=name, preparation="none")
        try:
            mireg.tournament(suite, estimators=[name], out=root / name, workers=1)
        finally:
            del installed().estimators.descriptions[name], installed().estimators.origins[name]
    return suite, root / "ours", root / "theirs"


def test_merged_contestants_keep_their_scores_and_can_be_compared(apart, tmp_path):
    _, ours, theirs = apart
    assert "theirs" in command("merge", ours, theirs, ours, "--out", tmp_path).output
    results = load(tmp_path)
    alone = pd.concat([load(ours).leaderboard, load(theirs).leaderboard])
    assert results.leaderboard["score"].tolist() == pytest.approx(alone["score"].tolist())
    assert len(results.trials) == 20 and not results.notes
    answer = json.loads(command("compare", tmp_path, "ours", "theirs", "--json").output)
    assert answer["ratio"] == pytest.approx(alone["score"].iloc[0] / alone["score"].iloc[1])
    assert answer["sentence"].startswith("ours is more accurate than theirs")
    assert answer["sentence"] in command("compare", tmp_path, "ours", "theirs").output
    assert [task["samples"] for task in answer["tasks"]] == [5, 5]


def test_what_does_not_belong_together_is_not_merged(apart):
    ours, theirs = map(database.read, apart[1:])
    rounds = [theirs.outline["rounds"][0] | {"standardize": True}]
    for changes, message in [
        ({"outline": theirs.outline | {"seed": 1}}, "seed 1, not 0"),
        ({"outline": theirs.outline | {"rounds": rounds}}, "other options"),
        ({"trials": theirs.trials.assign(checksum=0.5)}, "met other samples"),
    ]:
        with pytest.raises(mireg.InputError, match=message):
            merged({"ours": ours, "theirs": replace(theirs, **changes)})
    renamed = theirs.cells.replace({"estimator": {"theirs": "ours"}})
    both = merged({"ours": ours, "theirs": replace(theirs, cells=renamed)})
    assert "ours with different code" in both.outline["notes"][0]
    assert both.joined()["value"].tolist() == ours.joined()["value"].tolist()
    # One version may not answer the tasks while another answers their controls.
    tasks_only = replace(ours, cells=ours.cells.query("arm == 'task'"))
    both = merged({"ours": tasks_only, "theirs": replace(theirs, cells=renamed)})
    assert both.joined()["value"].tolist() == theirs.joined()["value"].tolist()


def test_stored_contestants_appear_without_being_run_or_installed(apart, tmp_path):
    suite, ours, theirs = apart
    results = mireg.tournament(
        suite, estimators=["gaussian"], stored=[ours, theirs], out=tmp_path, scale=0.5, workers=1
    )
    assert query(tmp_path, "SELECT DISTINCT estimator FROM trials WHERE run") == [("gaussian",)]
    assert results.trials.groupby("estimator").size().tolist() == [4, 4, 4]
    assert results.trials["reference"].notna().all() and results.pending == 0

    mireg.tournament(suite, estimators=["gaussian"], out=tmp_path, scale=0.5, workers=1)
    again = mireg.tournament(suite, estimators=["theirs"], out=tmp_path, scale=0.5)
    assert again.leaderboard["score"].item() == results.leaderboard["score"].iloc[-1]
    with pytest.raises(mireg.InputError, match="Unknown estimator 'nobodys'"):
        mireg.tournament(suite, estimators=["nobodys"], out=tmp_path)


def test_the_shipped_results_cover_their_suite_on_todays_samples():
    shipped = database.read("beyond-normal")
    plan = make_plan(load_suite("beyond-normal"), [], 1)
    plan = replace(plan, cells=[cell for cell in plan.cells if cell.role == "reference"])
    joined, _ = with_stored(plan, {"beyond-normal": shipped}, [])
    assert {cell.key for cell in joined.cells} == set(shipped.cells["key"])
    board = Tournament(shipped, Path()).leaderboard.set_index("estimator")
    assert board.loc["ksg1", ["score", "tasks", "coverage"]].tolist() == [1, 40, 1]
    assert board.loc["auto", "score"] < 0.5
    rivals = board.loc[["infomeasure", "mine", "infonce", "smile"]]
    assert set(rivals["division"]) == {"ranked"} and (rivals["coverage"] == 1).all()
    assert (rivals["score_low"] > board.loc["auto", "score_high"]).all()
    small = shipped.joined().query("estimator == 'ksg1' and n == 1000 and repetition == 0")
    for trial in small.drop_duplicates("task").itertuples():
        x, y = mireg.distribution("beyond_normal", task=trial.task.split("=")[1]).sample(
            1000, trial.seed
        )
        estimate = mireg.mutual_info(x, y, method="ksg1", rng=trial.rng)
        assert estimate.value == pytest.approx(trial.value, abs=0.01), trial.task


def test_a_planted_bias_fails_the_baseline_and_the_same_values_pass(apart, tmp_path, enter):
    suite, ours, _ = apart
    store_copy = tmp_path / "baseline"
    merge([ours], store_copy)
    query(store_copy, "UPDATE trials SET seconds = 1e6")  # No time can decide this test.
    arguments = ["tournament", suite, "-e", "ours", "--out", tmp_path / "new", "--workers", 1]
    enter("ours", lambda x, y: normal(y, x))
    same = command(*arguments, "--baseline", store_copy)
    assert same.exit_code == 0 and "No regression" in same.output
    enter("ours", lambda x, y: normal(x, y) + 0.2)
    biased = command(*arguments, "--baseline", store_copy)
    assert biased.exit_code == 1 and "less accurate" in biased.output


def test_a_planted_sleep_counts_as_a_slowdown(apart, tmp_path, enter):
    suite, ours, _ = apart
    merge([ours], tmp_path)
    query(tmp_path, "UPDATE trials SET seconds = 0.01")  # A sleep is never shorter than asked.
    enter("ours", lambda x, y: time.sleep(0.03) or normal(x, y))
    results = mireg.tournament(suite, estimators=["ours"], out=tmp_path, baseline=tmp_path)
    assert results.regressions["what"].tolist() == ["slower"]


@pytest.mark.parametrize(
    ("own", "machine", "slower"),
    [(1.4, 1.01, True), (1.4, 0.7, True), (1.2, 0.7, False), (1.4, 1.3, False), (1.4, 1, False)],
)
def test_a_small_slowdown_is_held_against_the_references_pace(apart, own, machine, slower):
    stored = database.read(apart[1])
    many = pd.concat(
        stored.trials.assign(
            repetition=lambda t, i=i: t.repetition + i, seed=lambda t, i=i: t.seed + i
        )
        for i in range(0, 500, 100)
    )
    before = replace(
        stored, cells=stored.cells.assign(repetitions=500), trials=many.assign(seconds=5e-4)
    )
    factors = np.where(many["estimator"] == "ours", own, machine)
    now = replace(before, trials=many.assign(seconds=5e-4 * factors))
    assert regressions(now, before)[0]["what"].tolist() == ["slower"] * slower


def test_the_margins_of_a_baseline(apart):
    before = database.read(apart[1])
    before = replace(before, trials=before.trials.assign(seconds=0.02))
    first_task = before.trials["task"] == "gaussian"

    def found(**columns):
        now = replace(before, trials=before.trials.assign(**columns))
        table, unchecked = regressions(now, before)
        return [*table["what"] + ": " + table["where"], *unchecked]

    slower = [bool(found(seconds=0.02 * factor)) for factor in (0.1, 1, 1.4, 1.6, 3, 100)]
    assert slower == [False] * 3 + [True] * 3
    assert not found(seconds=np.where(before.trials["repetition"] == 0, 9, 0.02))
    assert found(seconds=np.where(first_task, 0.05, 0.02)) == ["slower: gaussian, N = 200"]
    assert "not checked" in found(seconds=9.0, machine='{"processor": "other"}')[0]
    values = before.trials["value"]
    assert not found(value=values + 1e-4)
    assert "less accurate: gaussian, N = 200" in found(value=values + 0.5 * first_task)
    assert found(value=values.mask(first_task), status="error") == [
        "answers less: gaussian, N = 200"
    ]
    with pytest.raises(mireg.InputError, match="shares no trial"):
        found(seed=1)


def test_a_baseline_names_what_it_could_not_check(apart):
    before = database.read(apart[1])
    first = before.trials["task"] == "gaussian"
    redrawn = replace(before, trials=before.trials.assign(checksum=lambda t: t["checksum"] + first))
    assert regressions(redrawn, before)[1] == [
        "5 trials of ours met other samples than in the baseline, and were not checked: gaussian,"
        " N = 200."
    ]
    both = merged({"ours": before, "theirs": database.read(apart[2])})
    assert regressions(replace(before, trials=before.trials[~first]), both)[1] == [
        "This run lacks 5 baseline trials of ours: gaussian, N = 200.",
        "This run lacks 10 baseline trials of theirs: gaussian, N = 200; gaussian:r=0.3, N = 200.",
    ]


def test_a_baseline_sees_harm_that_is_done_only_to_the_controls(apart):
    before = database.read(apart[1])
    controls = before.cells.query("arm == 'control' and estimator == 'ours'")["key"]
    hit = before.trials["key"].isin(controls)
    for columns, what in (
        ({"value": before.trials["value"] + 0.5 * hit}, "less accurate"),
        ({"value": before.trials["value"].mask(hit)}, "answers less"),
    ):
        now = replace(before, trials=before.trials.assign(**columns))
        assert set(regressions(now, before)[0]["what"]) == {what}


def test_a_baseline_fails_when_power_level_or_coverage_is_lost(tmp_path, write_suite):
    tasks = 'tasks = ["gaussian:r=0", "gaussian"]\nn = 60\nrepetitions = 20\n'
    suite = write_suite(
        f'kind = "independence_test"\nn_resamples = 19\n{tasks}',
        f'kind = "interval_coverage"\n{tasks}',
    )
    mireg.tournament(suite, estimators=["gaussian"], out=tmp_path, workers=1)
    before = database.read(tmp_path)

    def found(**changes):
        details = [json.dumps(json.loads(text) | changes) for text in before.trials["details"]]
        now = replace(before, trials=before.trials.assign(details=details))
        table = regressions(now, before)[0]
        return (table["what"] + ": " + table["where"]).tolist()

    assert found() == []
    assert found(pvalue=1) == ["less power: gaussian, N = 60"]
    assert found(pvalue=0) == ["level lost: gaussian:r=0, N = 60"]
    assert found(low=0, high=0.1) == ["coverage lost: gaussian, N = 60"]


def test_a_table_that_is_open_elsewhere_does_not_fail_the_run(apart, tmp_path, monkeypatch):
    def replace_unless_open(source, target, replace=os.replace):
        if Path(target).name == "trials.csv":
            raise PermissionError(13, "The file is being used by another process")
        replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    with pytest.warns(FileInUse, match="trials.csv is out of date"):
        merge(apart[1:], tmp_path)
    assert len(pd.read_csv(tmp_path / "trials.new.csv")) == 20
    assert (tmp_path / "report.html").is_file()
