"""The log-linear estimator for pairs: its parts against slow twins, and its values."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import entr

import mireg
from mireg import kernels, measures
from mireg.data import as_variable
from mireg.kernels.sorting import sort_rows
from mireg_plugins.estimators.models.loglinear import binning, fitting


def mi(x, y):
    return mireg.mutual_info(x, y, method="loglinear").value


def normal_mi(slope):
    return math.log1p(slope**2) / 2


def side_of(values, bins=21):
    column = kernels.sorted_column((*kernels.SortedColumns.of([sort_rows(values)]),), 0)
    side = cut(column, bins)
    return binning.Binning(*side), side.bins[side.strip_of[column[2]]]


@kernels.jit
def cut(column, bins):
    return binning.cut(column, np.empty(0), (bins, 30), binning.uncut())


SHAPES = {
    "plain": lambda v: v,
    "rounded": lambda v: v.round(1),
    "counts": lambda v: np.floor(np.exp(v)),
    "censored": lambda v: np.maximum(v, 0.5),
    "filled": lambda v: np.where(np.abs(v) < 0.3, 0, v),
    "heaped": lambda v: np.where(v * 1000 % 1 < 0.5, (2 * v).round() / 2, v),
}
shapes = st.sampled_from(list(SHAPES.values()))
quick = settings(max_examples=60, deadline=None, derandomize=True)


@quick
@given(shapes, st.integers(2, 3000), st.integers(0, 99))
def test_bins_keep_equal_values_together_and_terms_are_orthonormal(shape, n, seed):
    values = shape(np.random.default_rng(seed).normal(size=n))
    side, codes = side_of(values)
    assert (np.diff(codes[np.argsort(values)]) >= 0).all()
    assert side.shares == pytest.approx(np.bincount(codes) / n)
    assert side.values.tolist() == [len(set(values[codes == c])) for c in range(codes.max() + 1)]
    assert side.values.sum() == len(set(values))
    terms = np.vstack([np.ones(n), side.terms[:, codes]])
    assert terms @ terms.T / n == pytest.approx(np.eye(len(terms)), abs=1e-3)


def test_the_fit_reaches_the_greatest_likelihood():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    (rows, i), (columns, j) = side_of(x, 15), side_of(np.maximum(x * x / 2 + noise, 0), 15)
    table, margins = np.zeros((2, len(rows.shares), columns.terms.shape[1]))
    np.add.at(table, (i, j), 1 / len(x))
    height, width = len(rows.shares), len(columns.shares)
    margins[:, :width] = np.outer(rows.shares, columns.shares)
    fit = fitting.FittedTable(table, margins, 0 * table, table - margins, np.array([3, 2, 1, 0]))

    def loss(theta):
        of_rows, of_columns, weights = np.split(theta, [height, height + width])
        block = weights.reshape(3, 3) * (np.arange(3) < fit.depths[:3, None])
        ratios = rows.terms[:3, :height].T @ block @ columns.terms[:3, :width]
        ratios += of_rows[:, None] + of_columns
        return (margins[:, :width] * np.exp(ratios) - table[:, :width] * ratios).sum() - 1

    best = -minimize(loss, np.zeros(height + width + 9)).fun
    assert best > 0.1
    assert fitting.refit(fit, rows, columns, 0.0, len(x)) == pytest.approx(best, abs=3e-4)


@pytest.mark.parametrize("apart", [0.3, 1, 3])
def test_the_fit_to_labels_reaches_the_greatest_likelihood(apart):
    rng = np.random.default_rng(0)
    label = rng.integers(30, size=2000)
    y = apart * rng.normal(size=30)[label] + rng.normal(size=2000)
    (rows, i), (columns, j) = side_of(label, binning.AS_LABELS), side_of(y, 15)
    table, margins = np.zeros((2, 30, columns.terms.shape[1]))
    np.add.at(table, (i, j), 1 / len(y))
    width = len(columns.shares)
    margins[:, :width] = np.outer(rows.shares, columns.shares)
    fit = fitting.FittedTable(table, margins, 0 * table, table - margins, np.ones(30, np.int64))

    def loss(theta):
        of_rows, slopes, of_columns = np.split(theta, [30, 60])
        ratios = of_rows[:, None] + np.outer(slopes, columns.terms[0, :width]) + of_columns
        return (margins[:, :width] * np.exp(ratios) - table[:, :width] * ratios).sum() - 1

    reached = fitting.refit(fit, rows, columns, 0.0, len(y))
    # The estimate's own noise is about 0.02.
    assert reached == pytest.approx(-minimize(loss, np.zeros(60 + width)).fun, abs=0.002)
    model = margins * np.exp(fit.ratios)
    assert model.sum(axis=1) == pytest.approx(rows.shares, rel=1e-5)
    assert fit.residual == pytest.approx(table - model, abs=1e-7)


@quick
@given(shapes, shapes, st.integers(20, 3000), st.sampled_from([0, 0.3, 1]), st.integers(0, 99))
def test_sides_row_order_and_monotone_maps_do_not_matter(shape_x, shape_y, n, slope, seed):
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, n))
    x, y, rows = shape_x(x), shape_y(slope * x + noise), rng.permutation(n)
    value = mi(x, y)
    assert mi(np.arcsinh(x[rows]), y[rows] ** 3) == value
    assert mi(y, x) == pytest.approx(value, abs=1e-9)
    assert mi(-x, y) == pytest.approx(value, abs=3 / n)  # Equal atoms may swap their terms.


def test_a_weighted_pair_has_the_same_bits_whichever_pairs_come_before_it():
    rng = np.random.default_rng(0)
    y, weights = rng.normal(size=2000), rng.uniform(0.1, 1, 2000)
    table = {f"x{i}": (i / 2 * (y + rng.normal(size=2000))).round() for i in range(1, 9)}
    ranked = [
        mireg.rank_features(columns, y, method="loglinear", sample_weight=weights)["mi"].to_dict()
        for columns in (table, dict(reversed(table.items())))
    ]
    assert ranked[0] == ranked[1]


def classes(count, spread):
    def draw(n, rng):
        label = rng.integers(count, size=n)
        return mireg.labels(label), spread * (label % 2) + rng.random(n)

    return draw, spread * math.log(2)


def shared_zeros(n, rng):
    return tuple(np.where(rng.random(n) < 0.05, 0, rng.normal(5, 1, (2, n))))


def zero_inflated(n, rng):
    x, noise, other = rng.normal(size=(3, n))
    is_zero = rng.random(n) < 0.6
    return np.where(is_zero, 0, np.exp(x)), np.where(is_zero, other, x) + noise


def line(slope):
    def draw(n, rng):
        x, noise = rng.normal(size=(2, n))
        return x, slope * x + noise

    return draw, normal_mi(slope)


@pytest.mark.parametrize(
    ("draw", "truth", "tolerance"),
    [
        (*line(0), 0.002),
        (*line(0.2), 0.006),
        (*line(2), 0.03),
        (*classes(2, 0.1), 0.015),
        (*classes(100, 0), 0.004),
        (*classes(10, 0.5), 0.03),
        (shared_zeros, entr(0.05) + entr(0.95), 0.02),
        (zero_inflated, 0.4 * normal_mi(1), 0.02),
    ],
)
def test_known_answers(draw, truth, tolerance):
    rng = np.random.default_rng(0)
    errors = [mi(*draw(3000, rng)) - truth for _ in range(20)]
    assert math.sqrt(np.mean(np.square(errors))) < tolerance


@pytest.mark.parametrize("n", [20, 60, 300])
def test_few_rows_invent_nothing(n):
    rng = np.random.default_rng(0)
    for x in (rng.normal(size=n), np.arange(n) % 2 == 0, mireg.labels(np.arange(n) // 3)):
        assert abs(np.mean([mi(x, rng.normal(size=n)) for _ in range(100)])) < 1.5 / n


def test_one_more_row_moves_it_by_less_than_its_noise():
    x, noise = np.random.default_rng(0).normal(size=(2, 1200))
    y = 0.4 * np.sin(2 * x) + noise
    sizes = np.arange(20, 1200)
    values = [mi(x[:n], y[:n]) for n in sizes]
    assert (np.abs(np.diff(values)) * np.sqrt(sizes[1:])).max() < 0.75  # That is KSG's noise.


def test_the_check_passes_weak_links_and_fails_fine_ones():
    def is_settled(x, y):
        sides = as_variable(x, "x"), as_variable(y, "y")
        return measures.delegate(measures.MUTUAL_INFO, sides, "loglinear", rng=0).settled

    x, noise = np.random.default_rng(0).random((2, 20_000))
    assert is_settled(x, noise)
    assert is_settled(x, x + 5 * noise)
    assert not is_settled(x, x + noise / 5)
    assert not is_settled(x, np.where(noise < 0.2, x * 23 % 1, noise * 1000 % 1))
    codes = (2000 * x).astype(int)
    by_code = np.sin(codes**2) + 8 * noise
    assert is_settled(codes, noise)
    as_labels = mi(mireg.labels(codes), by_code)
    assert mi(codes, by_code) == mi(by_code, codes) == as_labels > 0.04
