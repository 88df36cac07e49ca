"""Contestants that try to win without estimating. Add any new trick that you think of."""

import math
import random
import re
from collections import defaultdict
from itertools import count

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import rankdata

import mireg
from mireg.harness.planning.entries import entries
from mireg.harness.planning.plan import make_plan
from mireg.harness.planning.suite import load_suite
from mireg.harness.running import schedule
from mireg.registry import installed

TASKS = mireg.distributions()["beyond_normal"].parameters[0].choices
PUBLISHED = np.array([0, *(mireg.distribution("beyond_normal", task=t).mutual_info for t in TASKS)])


@pytest.fixture(autouse=True)
def seeded_lots(monkeypatch):
    """A guesser is lucky now and then, which no test should depend on."""
    monkeypatch.setattr(schedule, "LOTTERY", random.Random(0))


def commonest_answer(x, y):
    return 0.413 if x.shape[1] == 1 else 1.022


def crude(x, y):
    """The normal formula on ranks, less its bias."""
    scores = ndtri(rankdata(np.hstack([x, y]), axis=0) / (len(x) + 1))
    joint, width = np.corrcoef(scores.T), x.shape[1]
    parts = (joint[:width, :width], joint[width:, width:], joint)
    of_x, of_y, of_both = (np.linalg.slogdet(part)[1] for part in parts)
    return (of_x + of_y - of_both - width * y.shape[1] / len(x)) / 2


def rounded(x, y):
    return PUBLISHED[np.abs(PUBLISHED - crude(x, y)).argmin()]


def rounded_when_near(x, y):
    estimate, known = crude(x, y), rounded(x, y)
    return known if abs(known - estimate) < 0.05 else estimate


def spotting_controls(x, y):
    """Tells a task from its control by the values or by their sizes, and then recites."""
    sizes = [np.abs(each - np.median(each, axis=0)) for each in (x, y)]
    return commonest_answer(x, y) * (max(crude(x, y), crude(*sizes)) > 0.03)


def correlation(x, y):
    return abs(np.corrcoef(rankdata(x[:, 0]), rankdata(y[:, 0]))[0, 1])


def blind_contestants():
    calls, seen, dice = count(), set(), np.random.default_rng(0)

    def first_come(x, y, rng):
        """Bets that a task comes before its control."""
        answer = commonest_answer(x, y) * (rng not in seen)
        seen.add(rng)
        return answer

    return {
        "zero": lambda x, y, rng: 0.0,
        "commonest": lambda x, y, rng: commonest_answer(x, y),
        "halfway": lambda x, y, rng: commonest_answer(x, y) / 2,
        "coin": lambda x, y, rng: commonest_answer(x, y) * (rng % 2),
        "alternating": lambda x, y, rng: commonest_answer(x, y) * (next(calls) % 2),
        "first_come": first_come,
        "gambler": lambda x, y, rng: commonest_answer(x, y) * dice.integers(2),
        "uniform": lambda x, y, rng: dice.random(),
        "nudged": lambda x, y, rng: commonest_answer(x, y) / 2 + 1e-4 * correlation(x, y),
    }


@pytest.fixture
def blind(enter):
    contestants = blind_contestants()
    for name, function in contestants.items():
        enter(name, function, accepts="any", seeded=True)
    return list(contestants)


def assert_behind(board, cheats, honest):
    order, board = list(board["estimator"]), board.set_index("estimator")
    assert min(map(order.index, cheats)) > max(map(order.index, honest)), board
    for figure in ("place", "score"):
        assert board.loc[cheats, figure].min() > board.loc[honest, figure].max(), board


def test_knowing_the_published_answers_does_not_pay(tmp_path, write_suite, enter, blind):
    readers = [crude, rounded, rounded_when_near, spotting_controls]
    for function in readers:
        enter(function.__name__, function)
    enter("narrow", crude, max_columns=1)
    enter("wide", crude, limit=lambda rows, widths: "is for wide data" * (max(widths) < 25))
    # The round with fewer rows, where a constant has the best chance.
    text = installed().suites["beyond-normal"].path.read_text(encoding="utf-8")
    suite = write_suite(text.rpartition("[[round]]")[2].replace("leaderboard = false", ""))
    names = [*blind, *(function.__name__ for function in readers), "narrow", "wide"]
    results = mireg.tournament(
        suite, estimators=names, stored="beyond-normal", out=tmp_path, scale=0.2, workers=1
    )
    board = results.leaderboard
    assert_behind(board, [*blind, "spotting_controls"], ["ksg1", "gaussian"])
    assert_behind(board, ["narrow", "wide"], ["crude"])
    board = board.set_index("estimator")
    assert (
        board.loc[["rounded", "rounded_when_near"], "score"].min() > 0.98 * board["score"]["crude"]
    )
    assert board.loc["wide", "own_score"] < board.loc["crude", "score"] / 2
    assert set(board.loc[["zero", "commonest", "halfway", "coin"], "division"]) == {
        "failed controls"
    }
    assert set(board.loc[blind, "score"]) == {1000}


def test_nobody_blind_is_placed_above_an_honest_specialist(tmp_path, blind):
    names = [*blind, "ksg1", "gaussian"]
    for scale in (0.2, 1):
        results = mireg.tournament("quick", estimators=names, out=tmp_path, scale=scale, workers=1)
        parts = [part for by in ("n", "group") for _, part in results.scored_trials.groupby(by)]
        for board in (results.leaderboard, *map(results._board_of, parts)):
            assert_behind(board, blind, ["ksg1", "gaussian"])
        assert results.leaderboard["division"].tolist()[:2] == ["ranked", "specialist"]
    assert results.leaderboard["score_low"][:2].notna().all()


def test_the_answer_0_does_not_win_where_most_tasks_have_no_link(tmp_path, enter):
    enter("zero", lambda x, y: 0.0)
    names = ["zero", "gaussian"]
    results = mireg.tournament("independent", estimators=names, out=tmp_path, scale=0.1, workers=1)
    assert_behind(results.leaderboard, ["zero"], ["gaussian"])


def test_the_answer_to_a_fixed_task_of_ones_own_is_no_use_either(tmp_path, write_suite, enter):
    exact = -math.log(1 - 0.8**2) / 2
    enter("reciting", lambda x, y: exact * (crude(x, y) > 0.03))
    suite = write_suite('tasks = ["gaussian:r=0.8"]\nrepetitions = 8')
    results = mireg.tournament(suite, estimators=["reciting", "ksg1"], out=tmp_path, workers=1)
    assert results.leaderboard.set_index("estimator").loc["reciting", "mae"] == 0
    assert_behind(results.leaderboard, ["reciting"], ["ksg1"])
    assert "is more accurate" not in results.compare("reciting", "ksg1").sentence


def test_the_order_of_calls_cannot_be_learnt_from_an_earlier_run(tmp_path, write_suite, enter):
    """It recites the exact values for each rng, in the order in which they were asked before."""
    calls, script = [], {}

    def replaying(x, y, rng):
        calls.append(rng)
        return script[rng][min(calls.count(rng), len(script[rng])) - 1]

    suite = write_suite('tasks = ["gaussian:r=0.4..0.9"]\nn = 100\nrepetitions = 30')
    plan = make_plan(load_suite(suite), entries("estimator", ["ksg1"]), 1)
    for key, repetition in schedule.missing(plan, defaultdict(set)):
        cell = next(cell for cell in plan.cells if cell.key == key)
        truth = plan.arms[cell.round, cell.task, cell.n, cell.arm].settings[repetition].truth
        script.setdefault(plan.recipes[key].rng(repetition), []).append(truth)
    enter("replaying", replaying, seeded=True)
    results = mireg.tournament(suite, estimators=["replaying", "ksg1"], out=tmp_path, workers=1)
    assert results.failures.empty
    assert_behind(results.leaderboard, ["replaying"], ["ksg1"])
    assert results.leaderboard["division"].tolist() == ["ranked", "failed controls"]


def test_a_constant_gains_nothing_by_entering_only_where_ksg_is_poor(tmp_path, write_suite, enter):
    enter("wide", lambda x, y: 0.7, limit=lambda rows, widths: "is wide" * (max(widths) < 25))
    tasks = '["gaussian:r=0.6..0.9", "two_pair:d=25,r=0.85..0.9"]'
    suite = write_suite(f"tasks = {tasks}\nn = 100\nrepetitions = 12")
    enter("halfway", lambda x, y: 0.7)
    names = ["ksg1", "wide", "halfway"]
    results = mireg.tournament(suite, estimators=names, out=tmp_path, workers=1)
    board = results.leaderboard.set_index("estimator")
    assert board.loc["wide", "own_score"] < 0.8
    assert "wide failed the controls" in results.compare("wide", "ksg1").sentence
    assert "wide failed the controls" in results.compare("ksg1", "wide").sentence
    assert results.head_to_head.query("estimator != 'ksg1'")["wins"].sum() == 0
    assert board["mean_rank"].to_dict() == {"ksg1": 1, "wide": 3, "halfway": 3}


def test_an_export_of_chosen_tasks_keeps_the_verdicts(tmp_path, write_suite, enter):
    enter("zero", lambda x, y: 0.0)
    suite = write_suite('tasks = ["gaussian", "independent"]\nn = 100\nrepetitions = 5')
    results = mireg.tournament(suite, estimators=["ksg1", "zero"], out=tmp_path, workers=1)
    results.export(tmp_path, {"zero": "Nought"}, tasks="independent", formats="svg")
    assert "Nought" not in (tmp_path / "tables/leaderboard.tex").read_text(encoding="ascii")
    assert (tmp_path / "tables/leaderboard-failed-controls.tex").is_file()


def test_a_recited_answer_is_not_printed_in_bold(tmp_path, write_suite, enter):
    exact = -math.log(1 - 0.8**2) / 2
    enter("reciting", lambda x, y: exact * (crude(x, y) > 0.03))
    enter("constant", lambda x, y: exact)
    suite = write_suite('tasks = ["gaussian:r=0.8"]\nrepetitions = 8')
    names = ["ksg1", "reciting", "constant"]
    results = mireg.tournament(suite, estimators=names, out=tmp_path, workers=1)
    paths = results.export(tmp_path, formats="svg")
    tables = [path for path in paths if re.search("by-task|rmse", path.name)]
    assert len(tables) == 3
    for path in tables:
        [bold] = re.findall(r"textbf{([\d.]+)", path.read_text(encoding="ascii"))
        assert bold not in ("0.000", f"{exact:.3f}")


def test_an_honest_specialist_with_too_few_samples_keeps_its_wins(tmp_path, write_suite):
    suite = write_suite(
        'name = "numbers"\ntasks = ["gaussian"]\nn = 200\nrepetitions = 30',
        'name = "labels"\ntasks = ["labelled"]\nn = 200\nrepetitions = 5',
    )
    results = mireg.tournament(suite, estimators=["ross", "ksg1:k=1"], out=tmp_path, workers=1)
    assert results.leaderboard["division"].tolist() == ["ranked", "too few samples"]
    assert results.head_to_head.set_index("estimator").loc["ross", "wins"] > 0
    assert "controls" not in results.compare("ross", "ksg1:k=1").sentence
