"""Each sampler against its own exact value, by routes that use none of mireg's estimators."""

import math

import numpy as np
import pytest
from scipy import special, stats

import mireg
from mireg_plugins.distributions import beyond_normal
from mireg_plugins.distributions.parts import maps

N = 200_000


def codes(column, bins):
    """Labels and repeated values stay as they are; other numbers go into equally full bins."""
    values, inverse = np.unique(column, return_inverse=True)
    if len(values) < 100:
        return inverse
    return (stats.rankdata(column, "min") - 1).astype(int) * bins // len(column)


def entropy(*columns):
    """Of the joint codes, with the Miller-Madow correction."""
    counts = np.bincount(np.ravel_multi_index(columns, [c.max() + 1 for c in columns]))
    return stats.entropy(counts) + (np.count_nonzero(counts) - 1) / (2 * counts.sum())


def binned_information(x, y, bins=60):
    xs, ys = ([codes(c, bins) for c in side.reshape(len(side), -1).T] for side in (x, y))
    return entropy(*xs) + entropy(*ys) - entropy(*xs, *ys)


def normal_information(*variables):
    def log_det(*sides):
        return np.linalg.slogdet(np.atleast_2d(np.cov(np.column_stack(sides).T)))[1] / 2

    x, y, *z = variables
    return log_det(x, *z) + log_det(y, *z) - log_det(x, y, *z) - (log_det(*z) if z else 0)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("gaussian", {"r": -0.6}),
        ("sorted_gaussian", {}),
        ("autoregressive", {"phi": 0.5, "r": 0.6}),
        ("uniform_noise", {"alpha": 0.3}),
        # The thesis's own logistic and Burr samplers are wrong away from a = 1.
        *[(name, {"a": a}) for name in ("pareto", "logistic", "burr") for a in (0.7, 2)],
        ("student", {"d": 1, "nu": 3}),
        ("rounded", {"step": 1.5, "r": 0.9}),
        ("zero_inflated", {}),
        ("zero_inflated", {"shared": False}),
        ("labelled", {"classes": 4}),
        ("noisy_labels", {}),
        ("discrete_example", {}),
        ("constellation", {"name": "bpsk", "power": 0.25}),
        ("constellation", {"name": "qam8_star"}),
        ("shifted_gaussians", {}),
        *[("independent", {"margin": m}) for m in ("cauchy", "ratings", "zero_inflated", "labels")],
        ("beyond_normal", {"task": "wiggly-1"}),
    ],
    ids=str,
)
def test_counting_a_large_sample_finds_the_exact_value(name, params):
    task = mireg.distribution(name, **params)
    assert binned_information(*task.sample(N, 0)) == pytest.approx(task.mutual_info, abs=0.015)


@pytest.mark.parametrize("feature", ["linear", "squared"])
def test_one_feature_against_the_target(feature):
    task = mireg.distribution("feature_selection", feature=feature)
    estimate = binned_information(*task.sample(N // 2, 0), bins=40)
    assert estimate == pytest.approx(task.mutual_info, abs=0.005)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("gaussian_4d", {"alpha": 1e-6}),
        ("gaussian_random", {"columns": 5}),
        ("mimo", {}),
        ("mimo", {"H": [[1, 0.5], [0, 2], [1, 1]]}),
        ("dense", {"d": 5}),
        ("two_pair", {"d": 3}),
        ("conditional_gaussian", {"d": 2}),
    ],
    ids=str,
)
def test_the_sample_covariance_gives_the_exact_value(name, params):
    task = mireg.distribution(name, **params)
    assert normal_information(*task.sample(N, 0)) == pytest.approx(task.mutual_info, abs=0.015)


@pytest.mark.parametrize("epsilon", [0.1, 0.75])
def test_additive_noise_by_its_entropies(epsilon):
    task = mireg.distribution("additive", epsilon=epsilon)
    x, y = task.sample(N, 0)
    estimate = stats.differential_entropy(y) - stats.differential_entropy(y - x)
    assert estimate == pytest.approx(task.mutual_info, abs=0.01)


def test_batches_hold_the_exact_value_each():
    task = mireg.distribution("conditional_batches")
    x, y, z = task.sample(N, 0)
    within = [normal_information(x[z == batch], y[z == batch]) for batch in np.unique(z)]
    assert within == pytest.approx([task.mutual_info] * 4, abs=0.015)


def test_student_vectors_match_scipys_density():
    task = mireg.distribution("student", d=3, nu=2)
    x, y = task.sample(N, 0)
    joint, margin = (stats.multivariate_t(np.zeros(d), df=2).logpdf for d in (6, 3))
    terms = joint(np.hstack([x, y])) - margin(x) - margin(y)
    assert terms.mean() == pytest.approx(task.mutual_info, abs=0.01)


@pytest.mark.parametrize("name", ["pareto", "logistic", "burr"])
def test_margins_have_their_stated_entropy(name):
    task = mireg.distribution(name, a=2)
    entropies = [stats.differential_entropy(side) for side in task.sample(N, 0)]
    assert entropies == pytest.approx([task.entropy_x, task.entropy_y], abs=0.03)


def test_the_divergence_is_the_mean_log_ratio():
    task = mireg.distribution("shifted_gaussians", shift=2, scale=0.8)
    x, y = task.sample(N, 0)
    ratio = stats.norm.logpdf(x) - stats.norm.logpdf(x, y.mean(), y.std())
    assert ratio.mean() == pytest.approx(task.kl_divergence, abs=0.03)


def test_series_have_their_autocorrelation():
    x, _ = mireg.distribution("autoregressive", phi=0.95).sample(N, 0)
    assert np.corrcoef(x[1:], x[:-1])[0, 1] == pytest.approx(0.95, abs=0.005)


def test_the_maps_can_be_undone():
    grid = np.linspace(-5, 5, 2001)
    for increasing in (*beyond_normal.WIGGLY, maps.half_cube):
        assert (np.diff(increasing(grid)) > 0).all()

    mixed = beyond_normal.BIMODAL[0](grid)
    levels = 0.3 * special.ndtr(mixed) + 0.7 * special.ndtr(mixed - 5)
    assert levels == pytest.approx(special.ndtr(grid), abs=1e-12)

    uniform = special.ndtr(grid)
    radii = np.hypot(*maps.swiss_roll(uniform).T)
    assert (21 * radii / (1.5 * math.pi) - 1) / 2 == pytest.approx(uniform, abs=1e-12)

    rows = np.random.default_rng(0).standard_normal((100, 3))
    turned = maps.spiral(1, 2)(rows)
    back = (turned[:, 1] + 1j * turned[:, 2]) * np.exp(-1j * (turned**2).sum(axis=1) / 3)
    assert np.column_stack([turned[:, 0], back.real, back.imag]) == pytest.approx(rows)
