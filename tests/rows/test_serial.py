"""Finding dependence from the order of the rows, and dealing rows into independent parts."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, lfilter, sosfiltfilt

import mireg
from mireg.data import as_variable
from mireg.rows import RowStructure, order, persistence, runs, serial

DATA = Path(__file__).parents[2] / "examples" / "data"


def found(*sides, given=None):
    condition = None if given is None else as_variable(given, "given")
    variables = [as_variable(side, "x") for side in sides]
    unknown = RowStructure(variables[0].n)
    seen = serial.for_an_estimate(unknown, variables, condition)
    return None if seen is unknown else seen


def drawn(name, n=4000, seed=0, **params):
    return mireg.distribution(name, **params).sample(n, seed)


@settings(max_examples=40, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 60), st.integers(5, 9), st.integers(1, 3), st.booleans())
def test_the_sign_tests_equal_their_slow_twin(seed, n, far, stride, is_label):
    values = np.random.default_rng(seed).integers(6, size=n)

    def vote(centre, near, further):
        distances = np.abs(values[[near, further]] - values[centre])
        return np.sign(np.diff(distances.clip(max=1) if is_label else distances)[0])

    starts = range(0, n - far, stride)
    slow = np.array([vote(t, t + 1, t + far) + vote(t + far, t + far - 1, t) for t in starts])
    fast = [np.array([vote(t, t + lag, t + lag + 2) for t in starts]) for lag in (1, 2)]
    expected = max(abs(votes.sum()) / np.sqrt(votes @ votes + 1) for votes in (slow, *fast))
    typed = values if is_label else values.astype(float)
    assert order._nearer_rows_are_nearer(typed, is_label, far, stride) == pytest.approx(expected)


@settings(max_examples=20, derandomize=True)
@given(st.integers(0, 99), st.integers(2, 50), st.integers(1, 8))
def test_the_lags_between_neighbours_equal_their_slow_twin(seed, n, partners):
    rows, counts = np.random.default_rng(seed).permutation(n), np.zeros(n, np.int64)
    serial._count_lags(rows.astype(np.uint32), partners, counts)
    lags = np.concatenate([np.abs(rows[j:] - rows[:-j]) for j in range(1, partners + 1)])
    assert np.array_equal(counts, np.bincount(lags, minlength=n))


@settings(max_examples=40, derandomize=True)
@given(st.integers(0, 99), st.integers(2, 300), st.integers(1, 30), st.booleans())
def test_no_part_has_two_dependent_rows(seed, n, window, is_grouped):
    groups = np.random.default_rng(seed).integers(n, size=n) if is_grouped else None
    sample = RowStructure(n, groups=groups, window=window)
    parts = sample.subsamples(seed)
    assert all((np.diff(part) > window).all() for part in parts)
    if is_grouped:
        assert all(len(set(groups[part])) == len(part) for part in parts)
    else:
        assert sorted(np.concatenate(parts)) == list(range(n))


def test_a_part_sees_every_hour_of_the_day():
    sample = RowStructure(24_000, window=23)
    assert all(len(set(part % 24)) == 24 for part in sample.subsamples(0))


def test_independent_rows_raise_no_alarm():
    rng = np.random.default_rng(0)
    for n in [8, 30, 100, 1000] * 50:
        for column in (rng.normal(size=n), rng.poisson(1, n), rng.random(n) < 0.1):
            assert found(column) is None


@pytest.mark.parametrize("n", [300, 5000, 60_000])
def test_a_table_that_is_only_sorted_or_grouped_keeps_its_value(n):
    rng = np.random.default_rng(n)
    hidden, classes = rng.normal(size=n), rng.integers(8, size=n)
    x, y = hidden + rng.normal(size=(2, 8))[:, classes] + 0.3 * rng.normal(size=(2, n))
    rounded = x.round(), y.round(1)
    for keys in ([x], [y], [hidden], [classes], [x, classes], [hidden, classes], rounded[::-1]):
        rows = np.lexsort(keys)
        for pair in ((x, y), rounded, (mireg.labels(classes), x)):
            ordered = [as_variable(side, "x").take(rows) for side in pair]
            # A trend within classes of 40 rows is all but a series, and may get a short window.
            if (seen := found(*ordered)) and seen.window:
                assert n < 1000
                shuffled = mireg.mutual_info(*pair).value
                assert mireg.mutual_info(*ordered).value == pytest.approx(shuffled, abs=0.07)


@settings(max_examples=20, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 9), st.floats(0.1, 3))
def test_no_other_borders_explain_more(seed, n, price):
    values = np.random.default_rng(seed).normal(size=(n, 2))

    def gain(borders):
        parts = np.split(values, np.flatnonzero(borders)[1:])
        return sum((part.sum(axis=0) ** 2).sum() / len(part) - price for part in parts)

    sums, (starts, borders) = np.r_[[[0, 0]], values.cumsum(axis=0)], np.zeros((2, n + 1), np.int64)
    runs._mark_borders(sums.T.copy(), price, np.zeros(n + 1), starts, borders[:n])
    best = max(gain([1, *others]) for others in itertools.product((0, 1), repeat=n - 1))
    assert gain(borders) == pytest.approx(best)


@pytest.mark.parametrize(("count", "n"), [(20, 300), (50, 1000), (200, 1000), (100, 5000)])
@pytest.mark.parametrize("apart", [3, 10, 50])
def test_a_table_grouped_by_many_classes_keeps_its_value(count, n, apart):
    rng = np.random.default_rng(n + apart)
    label = np.sort(rng.integers(count, size=n))
    x, y = apart * rng.normal(size=(2, count))[:, label] + rng.normal(size=(2, n))
    code, rows = rng.permutation(count)[label], rng.permutation(n)
    for sides in ((x, y), (code, x), (label, y), (np.c_[x, y],)):
        assert (seen := found(*sides)) is None or (seen.has_classes and seen.effective_size == n)
    for subject in (label, label + 0.5, mireg.labels(label)):
        assert mireg.mutual_info(x, y, given=subject).window == 0
    shuffled = mireg.mutual_info(x[rows], y[rows]).value
    assert mireg.mutual_info(x, y).value == pytest.approx(shuffled, abs=0.03)


def test_runs_with_noise_are_said_to_be_taken_for_classes():
    x, y = drawn("held", rows=20, noise=0.1)
    assert "name the runs with groups=" in mireg.mutual_info(x, y).reason
    assert mireg.mutual_info(x, y, groups=np.arange(len(x)) // 20).value < 0.03


def test_smooth_signals_are_no_classes():
    slow = butter(4, 0.002, output="sos")
    pairs = sosfiltfilt(slow, np.random.default_rng(0).normal(size=(40, 8000, 2)), axis=1)
    for pair in pairs[:, 3000:5000]:
        assert runs.are_only_classes(as_variable(pair, "x").columns) == 0


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 30), st.booleans())
def test_persistence_equals_its_slow_twin(seed, length, is_label):
    rng, blocks = np.random.default_rng(seed), persistence.BLOCKS
    walk = rng.normal(size=blocks * length).cumsum()
    codes = np.unique((3 * walk).round(), return_inverse=True)[1]
    values = np.eye(codes.max() + 1)[codes] if is_label else codes[:, None]
    means = values.reshape(blocks, length, -1).mean(axis=1)
    if is_label:
        shared = (means[1:] * means[:-1]).sum(axis=1).mean() - (values.mean(axis=0) ** 2).sum()
    else:
        shared = ((means[1:] - codes.mean()) * (means[:-1] - codes.mean())).mean()
    found = persistence.persistence(codes.astype(np.uint32), codes.max() + 1, is_label)
    assert found == pytest.approx(shared / values.var(axis=0).sum())


@pytest.mark.parametrize("is_label", [False, True])
def test_a_constant_has_no_persistence(is_label):
    assert persistence.persistence(np.zeros(400, np.uint32), 1, is_label) == 0


def test_series_that_jump_are_no_classes():
    rng, rows = np.random.default_rng(0), np.arange(4000)
    (a, b), (smooth, other) = rng.normal(size=(2, 4000)), drawn("smoothed", width=8.0)
    for pair in [
        (a[rows // 16], b[rows // 16]),
        (a[rows // 16], smooth),
        (a[rows // 23] + b / 50, b[rows // 31] + a / 50),
        (a[rows // 200] + smooth / 10, b[rows // 200] + other / 10),
    ]:
        assert found(*pair).window > 5


@pytest.mark.parametrize("name", ["penguins", "seattle-weather"])
def test_real_tables_have_no_window_in_any_order(name):
    table = pd.read_csv(DATA / f"{name}.csv", parse_dates=["date"] if "-" in name else None)
    for key in [None, *table]:
        ordered = table.dropna() if key is None else table.dropna().sort_values(key, kind="stable")
        columns = [as_variable(ordered[column], column) for column in table]
        seen = [found(a, b) for i, a in enumerate(columns) for b in columns[:i]]
        assert not any(each.window for each in seen if each)


@pytest.mark.parametrize(
    ("name", "params", "windows", "worth"),
    [
        ("held", {"rows": 16}, (15, 15), 250),
        ("held", {"rows": 20}, (19, 19), 200),
        ("smoothed", {"width": 10.0}, (10, 30), 160),
        ("autoregressive", {"phi": 0.98}, (20, 80), 80),
        ("oscillating", {"width": 60.0}, (50, 199), 55),
    ],
    ids=str,
)
def test_the_window_and_the_independent_rows_of_a_series(name, params, windows, worth):
    seen = found(*drawn(name, **params))
    assert windows[0] <= seen.window <= windows[1]
    assert seen.effective_size == pytest.approx(worth, rel=0.5)


@pytest.mark.parametrize("period", [2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 12.0])
def test_no_period_hides_between_the_lags_that_are_checked(period):
    assert found(*drawn("oscillating", period=period, width=60.0)).window > 20


def test_memory_matters_only_if_both_sides_have_it():
    smooth, _ = drawn("smoothed", width=10.0)
    noise = np.random.default_rng(1).normal(size=len(smooth))
    assert found(smooth).window > 0
    assert found(smooth, noise) is None


def test_a_condition_that_explains_the_memory_leaves_none():
    x, y = drawn("autoregressive", phi=0.99)
    assert found(x[1:], y[1:]).window > 0
    assert found(x[1:], y[1:], given=y[:-1]) is None


@pytest.mark.parametrize("path", ["persistence", "noise"])
def test_the_value_has_no_jump_as_memory_sets_in(path):
    """The same shocks pass from independent rows to a window of dozens, in small steps."""
    shocks, errors = np.random.default_rng(3).normal(size=(2, 2, 3000))

    def pair(step):
        phi, noise = (1 - 0.02**step, 0) if path == "persistence" else (0.98, 30 * 0.01**step)
        a, b = lfilter([1], [1, -phi], shocks) + noise * errors
        return a, 0.6 * a + 0.8 * b

    pairs = [pair(step) for step in np.linspace(0, 1, 60)]
    estimates = [mireg.mutual_info(*each) for each in pairs]
    assert estimates[0].window == 0
    assert estimates[-1].window > 15
    # The correlation of the drawn rows drifts too, and the estimate is right to follow that.
    drift = [-np.log(1 - np.corrcoef(*each)[0, 1] ** 2) / 2 for each in pairs]
    jumps = np.abs(np.diff([e.value for e in estimates]) - np.diff(drift))
    sampling_errors = 0.6 / np.sqrt([e.independent_rows for e in estimates[1:]])
    assert (jumps < sampling_errors).all()
