"""Each held-out task's answer, against neighbours on a sufficient statistic of many rows."""

import math

import numpy as np
import pytest

import mireg
from mireg_plugins.distributions.held_out.noisy import reflect

N = 150_000


def ksg(x, y):
    return mireg.mutual_info(x, y, method="ksg1").value


def norms(rows):
    return np.linalg.norm(rows, axis=1)


def angles(rows):
    return np.arctan2(rows[:, 1], rows[:, 0])


def colours(rows):
    return np.floor(rows).sum(axis=1) % 2


def by_totals(x, y):
    return ksg(x.sum(axis=1), y.sum(axis=1))


def by_first_columns(x, y):
    return ksg(x[:, 0], y[:, 0])


def by_cosine(x, y):
    """y is uniform, and uniform about x at each cosine, so the MI is log 2 - h(cosine)."""
    return math.log(2) - mireg.entropy((x * y).sum(axis=1), method="kl").value


def entropy_by_logs(values):
    logs = np.log(values[values > 0])
    return mireg.entropy(logs, method="kl").value + logs.mean()


def by_two_links(x, y):
    return by_first_columns(x, y) + ksg(x[:, 1], y[:, 1])


def unmixed(reading):
    return lambda x, y: reading(reflect(x), reflect(y))


READINGS = {
    "arrivals-3x3": lambda x, y: ksg(x[:, -1], y[:, 0]),
    "ball-4x4": lambda x, y: ksg(norms(x), norms(y)),
    "boxes-5x5": lambda x, y: ksg(x.argmax(axis=1), y.argmax(axis=1)),
    "cauchy-1x1": ksg,
    "cauchy-3x1": lambda x, y: ksg(x.mean(axis=1), y),
    "chessboard-1x1": lambda x, y: ksg(colours(x), colours(y)),
    "chessboard-2x2": lambda x, y: ksg(colours(x), colours(y)),
    "counts-4x3": lambda x, y: ksg(x[:, 0], y.sum(axis=1)),
    "delays-2x2": by_two_links,
    "delays-20x20": by_first_columns,
    "echo-1x1": lambda x, y: -mireg.entropy((y - x) % 1, method="kl").value,
    "frailty-6x6": by_totals,
    "hazards-4x3": by_totals,
    "maximum-5x1": lambda x, y: ksg(x.max(axis=1), y),
    "phase-2x2": lambda x, y: ksg(angles(x), angles(y)),
    "phase-8x8": lambda x, y: ksg(angles(x), angles(y)),
    "simplex-3x3": by_totals,
    "sphere-3x3": by_cosine,
    "winner-10x1": lambda x, y: ksg(x[:, :4].argmax(axis=1), y),
    "claims-3x3": by_totals,
    "clusters-4x4": unmixed(by_first_columns),
    "cross-1x1": ksg,
    "cross-10x10": unmixed(by_first_columns),
    "energy-6x1": lambda x, y: ksg(norms(x[:, :4]), y),
    "frank-1x1": ksg,
    "gumbel-3x3": unmixed(by_two_links),
    "levy-1x1": lambda x, y: entropy_by_logs(y) - entropy_by_logs(y - x),
    "logit-12x1": lambda x, y: ksg(x[:, :8].sum(axis=1), y),
    "ranks-2x2": lambda x, y: ksg(x[:, 1], y[:, 0]),
    "ratio-2x1": lambda x, y: ksg(x[:, 0] / x[:, 1], y),
    "rings-2x2": lambda x, y: ksg(norms(x), norms(y)),
    "torus-2x1": lambda x, y: ksg(x.sum(axis=1) % (2 * math.pi), y),
    "volatility-2x4": lambda x, y: ksg(x.sum(axis=1), norms(y)),
    "votes-4x1": lambda x, y: ksg(x[:, 0] / x[:, 1], y),
    "wald-15x15": by_two_links,
    "wave-5x1": lambda x, y: ksg(np.sin(x[:, 0] + x[:, 1]), y),
}


NAMES = mireg.distributions()["held_out"].parameters[0].choices


@pytest.mark.parametrize("strength", [1, 0.7])
@pytest.mark.parametrize("name", NAMES)
def test_the_exact_answer_is_what_the_samples_hold(name, strength):
    task = mireg.distribution("held_out", task=name, strength=strength)
    x, y = task.sample(N, 0)
    widths = "x".join(str(side.reshape(N, -1).shape[1]) for side in (x, y))
    assert name.endswith(f"-{widths}")
    assert READINGS[name](x, y) == pytest.approx(task.mutual_info, abs=0.02, rel=0.015)
