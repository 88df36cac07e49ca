"""Estimates and intervals on series and grouped rows."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import mireg

N = 4000
NORMAL_ENTROPY = math.log(2 * math.pi * math.e) / 2


def estimates(name, count, n=N, ci=None, **params):
    task = mireg.distribution(name, **params)
    samples = (task.sample(n, seed) for seed in range(count))
    return task.mutual_info, [mireg.mutual_info(*s, ci=ci, **task.keywords(n)) for s in samples]


def smooth(columns, seed=0):
    task = mireg.distribution("smoothed", width=8.0)
    return [task.sample(N, 100 * seed + column)[0] for column in range(columns)]


@pytest.mark.parametrize("name", ["smoothed", "oscillating", "held", "subjects"])
@pytest.mark.parametrize("r", [0.0, 0.6])
def test_estimates_are_centred_and_intervals_cover(name, r):
    truth, found = estimates(name, 16, ci=0.95, r=r)
    values = [each.value for each in found]
    assert np.mean(values) == pytest.approx(truth, abs=0.03)
    assert sum(each.interval[0] <= truth <= each.interval[1] for each in found) >= 13
    assert np.mean([each.interval[1] - each.value for each in found]) < 0.015 + 3.5 * np.std(values)


def test_a_strong_link_does_not_read_low_from_small_parts():
    task = mireg.distribution("subjects", r=0.99, rows=10)
    samples = [task.sample(500, seed) for seed in range(20)]
    grouped = [mireg.mutual_info(*s, method="ksg1", **task.keywords(500)).value for s in samples]
    one_part = [mireg.mutual_info(x[:50], y[:50], method="ksg1").value for x, y in samples]
    assert np.mean(one_part) < task.mutual_info - 0.2
    assert np.mean(grouped) == pytest.approx(task.mutual_info, abs=0.1)


def test_a_curved_link_does_not_read_low_because_one_part_prefers_a_smooth_model():
    values = []
    for seed in range(8):
        x, noise = smooth(2, seed)
        values.append(mireg.mutual_info(x, x * x + noise / 2).value)
    assert np.mean(values) == pytest.approx(0.805, abs=0.07)


def test_every_measure_allows_for_memory():
    a, b, c = smooth(3)
    for estimate, truth, tolerance in [
        (mireg.mutual_info(a + c, b + c, given=c), 0, 0.04),
        (mireg.total_correlation(np.c_[a, b]), 0, 0.04),
        (mireg.interaction_information(a, b, c), 0, 0.06),
        (mireg.entropy(np.repeat(a[::16], 16)), NORMAL_ENTROPY, 0.15),
        (mireg.kl_divergence(np.repeat(a[::16], 16), np.repeat(b[::16], 16)), 0, 0.1),
        (mireg.js_divergence(np.repeat(a[::16], 16), np.repeat(b[::16], 16)), 0, 0.04),
    ]:
        assert estimate.window > 0, estimate
        assert estimate.value == pytest.approx(truth, abs=tolerance), estimate


def test_the_result_says_what_was_found_and_how_to_get_it_again():
    x, y = mireg.distribution("smoothed", width=10.0, r=0.6).sample(N, 0)
    found = mireg.mutual_info(x, y)
    assert f"within {found.window} rows" in found.reason
    assert f"about {found.independent_rows} independent" in found.reason
    assert "too few" not in found.reason
    assert mireg.mutual_info(x, y, method=found.method, **found.params).value == found.value
    assert mireg.mutual_info(x, y, workers=1).value == found.value
    assert found.local.mean() == pytest.approx(found.value)
    assert mireg.mutual_info(x, y, window=0).independent_rows == N


def test_random_walks_and_a_few_groups_are_called_unreliable():
    x, y = np.random.default_rng(0).normal(size=(2, N))
    walks = mireg.mutual_info(x.cumsum(), y.cumsum(), ci=0.95)
    assert "too few independent blocks" in walks.reason
    assert "too few" in repr(walks)
    assert "too few independent groups" in mireg.mutual_info(x, y, groups=np.arange(N) % 12).reason


def swings(rng, columns=2):
    """Signals with about a dozen swings."""
    slow = signal.butter(4, 0.004, output="sos")
    return signal.sosfiltfilt(slow, rng.normal(size=(columns, 6000)))[:, 2000:4000]


def regimes(rng):
    return mireg.labels(rng.integers(4, size=100)[np.cumsum(rng.random(2000) < 0.02)])


@pytest.mark.parametrize(
    ("draw", "most"),
    [
        (swings, 0.15),
        (lambda rng: rng.normal(size=(2, 2000)).cumsum(axis=1), 0.25),
        (lambda rng: (regimes(rng), rng.normal(size=2000).cumsum()), 0.1),
    ],
)
def test_unrelated_slow_pairs_read_low(draw, most):
    rng = np.random.default_rng(0)
    assert np.mean([mireg.mutual_info(*draw(rng)).value for _ in range(40)]) < most


def test_a_link_between_slow_signals_is_neither_lost_nor_inflated():
    rng, r = np.random.default_rng(0), 0.7
    pairs = [(a, r * a + math.sqrt(1 - r * r) * b) for a, b in (swings(rng) for _ in range(60))]
    values = [mireg.mutual_info(*pair).value for pair in pairs]
    assert np.mean(values) == pytest.approx(-math.log(1 - r * r) / 2, abs=0.12)


def test_the_value_has_no_jump_as_blocks_grow_longer():
    shocks = np.random.default_rng(1).normal(size=(2, 6000))
    series = [signal.lfilter([1], [1, rate - 1], shocks) for rate in np.geomspace(0.04, 0.002, 50)]
    found = [mireg.mutual_info(a[-2000:], (a + b)[-2000:]) for a, b in series]
    jumps = np.abs(np.diff([each.value for each in found]))
    assert (jumps < 0.7 / np.sqrt([each.independent_rows for each in found[1:]])).all()


def test_held_readings_are_not_called_deterministic_but_a_conversion_is():
    x, y = mireg.distribution("held", rows=40).sample(N, 0)
    assert not mireg.mutual_info(x, y).deterministic
    [celsius] = smooth(1)
    assert mireg.mutual_info(celsius, 1.8 * celsius + 32).deterministic


@pytest.mark.usefixtures("scratch_registry")
def test_a_strangers_estimator_is_plain_unless_told():
    seen = []

    def spy(x, y):
        seen.append(x[:, 0].astype(int))
        return 0.25

    mireg.register(spy, name="spy", preparation="none")
    rows, (y,) = np.arange(N), smooth(1)
    assert mireg.mutual_info(rows, y, method="spy").window == 0
    assert [len(each) for each in seen] == [N]
    seen.clear()
    assert mireg.mutual_info(rows, y, method="spy", window=30, ci=0.9).value == 0.25
    assert min(np.diff(each).min() for each in seen) > 30
    seen.clear()
    assert mireg.mutual_info(rows, y, method="spy", groups=rows % 100).independent_rows == 100
    assert all(len(set(each % 100)) == len(each) for each in seen)


def test_a_model_is_not_fooled_by_held_out_rows_that_resemble_its_own():
    task = mireg.distribution("subjects", rows=8, noise=0.1)
    x, y = (np.column_stack(task.sample(800, seed)) for seed in (0, 1))
    assert mireg.mutual_info(x, y, method="ksg1").value > 0.15
    assert abs(mireg.mutual_info(x, y, method="mixture", **task.keywords(800)).value) < 0.08


def test_rankings_matrices_and_lags_allow_for_memory_too():
    table = pd.DataFrame(dict(zip("abc", smooth(3), strict=True)))
    for options in ({}, {"method": "ksg1", "window": 20}, {"groups": np.arange(N) // 40}):
        assert mireg.rank_features(table, "c", **options)["mi"].max() < 0.05
        assert mireg.mi_matrix(table, **options).loc["a", "b"] < 0.05
        assert mireg.lagged_mi(table["a"], table["b"], 1, **options)["mi"].max() < 0.05
    assert mireg.rank_features(table, "c", method="ksg1")["mi"].min() > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": -1}, "window must be"),
        ({"window": 2.5}, "window must be"),
        ({"window": "long"}, "window must be"),
        ({"window": 10**30}, "leaves no two"),
        ({"window": 45, "method": "ksg1"}, "over 45 apart"),
        ({"groups": np.zeros(100)}, "one group"),
        ({"groups": np.zeros(99)}, "groups has 99"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(mireg.InputError, match=message):
        mireg.mutual_info(*np.random.default_rng(0).normal(size=(2, 100)), **options)
