"""The distributions' exact answers, against values computed independently."""

import json
from pathlib import Path

import numpy as np
import pytest

import mireg

TRUTHS = json.loads((Path(__file__).parents[1] / "data/reference/truths.json").read_text())

# From the benchmark's paper, by base distribution. A map leaves the MI as it is.
PUBLISHED = {
    "normal-1": 0.4133, "bimodal-1": 0.4133, "wiggly-1": 0.4133, "swissroll-2x1": 0.4133,
    "additive-0.1": 1.7094, "additive-0.75": 0.3333,
    "dense-2": 0.2939, "dense-3": 0.4133, "dense-5": 0.5928, "dense-25": 1.2922, "dense-50": 1.6243,
    "2pair-2": 1.0217, "2pair-3": 1.0217, "2pair-5": 1.0217, "2pair-25": 1.0217,
    "student-1-nu1": 0.2242, "student-2-nu1": 0.4319, "student-2-nu2": 0.1931,
    "student-3-nu2": 0.2909, "student-3-nu3": 0.1787, "student-5-nu2": 0.4482,
    "student-5-nu3": 0.2985,
}  # fmt: skip


@pytest.mark.parametrize("truth", TRUTHS, ids=lambda truth: truth["distribution"])
def test_reference_values(truth):
    task = mireg.distribution(truth["distribution"], **truth["params"])
    ours = {
        "mi": task.mutual_info,
        "h_x": task.entropy_x,
        "h_y": task.entropy_y,
        "h_xy": task.joint_entropy,
    }
    for key in ours.keys() & truth.keys():
        assert ours[key] == pytest.approx(truth[key], abs=2e-9), key
    if "points" in truth:
        assert len(task.symbols) == len(truth["points"])
        for point in truth["points"]:
            assert np.abs(np.array(task.symbols) - point).max(axis=1).min() < 1e-9


def test_beyond_normal_has_the_published_tasks():
    names = mireg.distributions()["beyond_normal"].parameters[0].choices
    assert len(set(names)) == 40
    for name in names:
        (published,) = [value for base, value in PUBLISHED.items() if name.endswith(base)]
        task = mireg.distribution("beyond_normal", task=name)
        assert task.mutual_info == pytest.approx(published, abs=6e-5), name
        assert all(len(side) == 50 and np.isfinite(side).all() for side in task.sample(50, 0))


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("gaussian", {"r": 1}, "r of gaussian must be below 1"),
        ("gaussian_4d", {"alpha": 0}, "alpha of gaussian_4d"),
        ("pareto", {"theta": [1, -1]}, "theta of pareto must be 2 positive numbers"),
        ("burr", {"c": "steep"}, "c of burr"),
        ("mimo", {"Q_real": [[1, 2], [2, 1]]}, "positive definite"),
        ("discrete_example", {"pmf": [[0.5, 0.6]]}, "sum to 1"),
        ("feature_selection", {"target": "linear", "feature": "squared"}, "no squared feature"),
        ("constellation", {"name": "qam8_circle"}, "Did you mean 'qam8_circular'"),
    ],
)
def test_bad_parameters_are_named(name, params, message):
    with pytest.raises(mireg.InputError, match=message):
        mireg.distribution(name, **params)
