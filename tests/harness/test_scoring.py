import numpy as np
import pandas as pd
import pytest

from mireg.harness.scoring import head_to_head, leaderboard
from mireg.harness.summaries import roc_curve


def trials(errors, seconds=None, task="task"):
    """From each contestant's errors, where text is the status of a trial with no answer."""
    return pd.DataFrame(
        {
            "round": "round",
            "task": task,
            "n": 100,
            "repetition": repetition,
            "estimator": name,
            "status": error if isinstance(error, str) else "ok",
            "value": np.nan if isinstance(error, str) else 1 + error,
            "truth": 1.0,
            "seconds": (seconds or {}).get(name, 1.0),
        }
        for name, row in errors.items()
        for repetition, error in enumerate(row)
    )


def test_a_small_case_by_hand():
    table = trials(
        {"a": [0.1, -0.3, 0.2], "b": [-0.2, 0.3, "crashed"], "c": [0.3, 0.1, "declined"]}
    )
    board = leaderboard(table).set_index("estimator")
    assert list(board.index) == ["a", "c", "b"]
    assert board["mean_rank"].tolist() == pytest.approx([4.5 / 3, 7 / 3, 7.5 / 3])
    assert board["mae"].tolist() == pytest.approx([0.2, 0.2, 0.25])
    assert board["coverage"].tolist() == pytest.approx([1, 2 / 3, 2 / 3])
    assert board[["declined", "failed"]].to_numpy().tolist() == [[0, 0], [1, 0], [0, 1]]
    duels = head_to_head(table).set_index(["estimator", "opponent"])
    assert duels.loc["a", "b"].tolist() == [2, 1, 0]
    assert duels.loc["c", "b"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("status", ["declined", "error", "timeout"])
def test_giving_no_answer_never_helps(status):
    rng = np.random.default_rng(0)
    errors = {name: rng.exponential(size=20).tolist() for name in "abc"}
    errors["b"][:5] = ["declined"] * 5
    honest = leaderboard(trials(errors, {"a": 0.1})).set_index("estimator").loc["a"]
    errors["a"] = [error if error < 0.5 else status for error in errors["a"]]
    picky = leaderboard(trials(errors, {"a": 0.1})).set_index("estimator").loc["a"]
    assert picky["mae"] < honest["mae"]
    assert picky["mean_rank"] > honest["mean_rank"]
    assert honest["pareto"] and not picky["pareto"]


def test_the_pareto_front():
    errors = {"quick": [0.5], "exact": [0.1], "neither": [0.6], "between": [0.3], "slow": [0.1]}
    seconds = {"quick": 1, "between": 2, "neither": 3, "exact": 4, "slow": 5}
    board = leaderboard(trials(errors, seconds))
    assert set(board.loc[board["pareto"], "estimator"]) == {"quick", "between", "exact"}
    assert board["mae_low"].isna().all()


def test_every_task_weighs_the_same():
    table = pd.concat([trials({"a": [0.1] * 9}, task="many"), trials({"a": [0.5] * 2}, task="few")])
    assert leaderboard(table)["mae"].item() == pytest.approx(0.3)


def test_a_newcomer_changes_nobodys_error_or_interval():
    errors = {name: np.random.default_rng(ord(name)).normal(size=8) for name in "ab"}
    columns = ["mae", "mae_low", "mae_high"]
    alone = leaderboard(trials({"b": errors["b"]})).set_index("estimator")
    together = leaderboard(trials(errors)).set_index("estimator")
    assert together.loc["b", columns].tolist() == pytest.approx(alone.loc["b", columns].tolist())


def test_intervals_cover_the_true_error_even_with_few_repetitions():
    rng = np.random.default_rng(0)
    tasks = [trials({f"e{i}": rng.random(4) for i in range(300)}, task=str(t)) for t in range(12)]
    board = leaderboard(pd.concat(tasks))
    assert 0.91 < ((board["mae_low"] < 0.5) & (board["mae_high"] > 0.5)).mean() < 0.98


def test_a_roc_curve_by_hand():
    false, true = roc_curve("10100")
    assert false == pytest.approx([0, 0, 1 / 3, 1 / 3, 2 / 3, 1])
    assert true == pytest.approx([0, 0.5, 0.5, 1, 1, 1])
