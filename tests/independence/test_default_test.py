import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import mireg
from benchmarks import null_search
from mireg.data import as_variable
from mireg.independence import score_tests
from mireg.independence.pvalues import combined, counted
from mireg.independence.tester import Tester


def pvalue(x, y, z=None, **options):
    return mireg.independence_test(x, y, given=z, workers=1, **options).pvalue


def drawn(n=400, seed=0, **params):
    return mireg.distribution("weak_link", **params).sample(n, seed)


@pytest.mark.parametrize("cause", ["absent", "one_curve"])
@pytest.mark.parametrize("link", ["line", "square", "wave", "spread", "ripple", "bow_tie"])
def test_weak_links_are_found(link, cause):
    assert pvalue(*drawn(1500, link=link, cause=cause)) < 0.001


def test_a_slope_that_reverses_with_the_condition_is_found():
    assert pvalue(*drawn(1500, link="reversing", cause="one_line")) < 0.001


def test_only_neighbours_see_a_chequerboard():
    test = mireg.independence_test(*drawn(link="chequers"))
    assert test.smooth_pvalue > 0.05
    assert (test.pvalue, len(test.null_distribution)) == (pytest.approx(0.005), 999)


def test_a_plain_answer_stops_the_resampling():
    x, y = drawn(link="absent")
    for other in (y, x + y):
        assert len(mireg.independence_test(x, other).null_distribution) < 100
    assert len(mireg.independence_test(x, y, method="ksg1").null_distribution) == 999


def test_links_between_labels_and_vectors_are_found():
    rng = np.random.default_rng(0)
    x, (z, noise) = rng.normal(size=(600, 3)), rng.normal(size=(2, 600))
    ward = mireg.labels(rng.integers(4, size=600))
    condition = {"z": z, "site": mireg.labels(rng.integers(30, size=600))}
    assert pvalue(x, 0.4 * x[:, 0] * x[:, 2] + z + noise, condition) < 0.001
    assert pvalue(x, 0.7 * x[:, 1] + z + noise > 0, condition) < 0.001
    assert pvalue(ward, rng.normal(size=(600, 2)) + 0.5 * (ward.values() == 2), z) < 0.001


KINDS = {
    "numbers": lambda rng, n: rng.normal(size=n),
    "heavy": lambda rng, n: rng.standard_cauchy(n) * 1e200,
    "counts": lambda rng, n: rng.poisson(2, n),
    "rare": lambda rng, n: rng.random(n) < 0.05,
    "labels": lambda rng, n: mireg.labels(rng.integers(1 + n // 3, size=n)),
    "zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.3),
    "constant": lambda rng, n: np.ones(n),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "vector": lambda rng, n: rng.normal(size=(n, 2)).round(1),
    "wide": lambda rng, n: rng.normal(size=(n, 45)),
    "mixed": lambda rng, n: {"a": rng.normal(size=n), "b": rng.random(n) < 0.5},
}
kinds = st.sampled_from(list(KINDS))


@settings(max_examples=40, derandomize=True)
@given(kinds, kinds, st.none() | kinds, st.sampled_from([5, 12, 90]), st.sampled_from([0, 2, 9]))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_sides_can_change_names(first, second, third, n, count):
    rng = np.random.default_rng(n)
    x, y, z = (kind and as_variable(KINDS[kind](rng, n), kind) for kind in (first, second, third))
    groups = rng.integers(count, size=n) if count else None
    one, other = (Tester(n_resamples=19).pvalue(*sides, z, groups) for sides in ((x, y), (y, x)))
    assert 0 < one == other <= 1


def shared_cause(function, width):
    def draw(rng):
        z = rng.normal(size=(300, width))
        return function(z.T, rng), function(z.T, rng), z

    return draw


def paired_visits(rng):
    subject = rng.permutation(300) // 2
    return *(rng.normal(size=(2, 300)) + 2 * rng.normal(size=150)[subject]), mireg.labels(subject)


NULLS = {
    "tight": shared_cause(lambda z, rng: np.sin(2 * z[0]) + 0.05 * rng.normal(size=300), 1),
    "spread": shared_cause(lambda z, rng: np.exp(z[0] * z[1] / 2) * rng.normal(size=300), 2),
    "rare": shared_cause(lambda z, rng: rng.random(300) < expit(1.5 * z[0] - 4), 1),
    "paired visits": paired_visits,
}


@pytest.mark.parametrize("name", NULLS)
def test_a_common_cause_raises_no_alarm(name):
    pvalues = [pvalue(*NULLS[name](np.random.default_rng(seed))) for seed in range(40)]
    assert np.mean(np.less_equal(pvalues, 0.05)) <= 0.125


@pytest.mark.parametrize("kind", ["rare", "zeros", "heavy"])
def test_the_formulas_tails_hold(kind, monkeypatch):
    monkeypatch.setattr(score_tests, "MOST_SHUFFLED_ROWS", 0)
    rng, tester = np.random.default_rng(0), Tester(null="permutation")
    columns = [as_variable(KINDS[kind](rng, 60), "x") for _ in range(45)]
    pvalues = [tester.smooth_pvalue(x, y) for i, x in enumerate(columns) for y in columns[:i]]
    assert min(pvalues) > 0.1 / len(pvalues)


def test_few_rows_keep_their_power():
    samples = np.random.default_rng(0).normal(size=(30, 2, 20))
    assert np.mean([pvalue(x, x + noise) <= 0.05 for x, noise in samples]) > 0.6


def test_a_tester_gives_the_same_pvalue_every_way():
    tester = Tester()
    for link in ("absent", "line", "chequers"):
        x, y, z = (as_variable(part, "v") for part in drawn(link=link, cause="one_line"))
        expected = mireg.independence_test(x, y, given=z).pvalue
        assert tester.pvalue(x, y, z) == tester.pvalue(x, y, z) == expected
    assert pickle.loads(pickle.dumps(tester)).pvalue(x, y, z) == expected


def test_simes_rule():
    assert combined([(0.01, 0.25), (0.9, 0.75)]) == 0.04
    assert combined([(0.03, 0.5), (0.04, 0.5)]) == 0.04


def test_stopping_early_keeps_the_level():
    draws = np.random.default_rng(0).random((4000, 100)).tolist()
    pvalues = np.array([counted(row[1:], row[0], 99, 4)[0] for row in draws])
    for level in (0.01, 0.05, 0.2):
        assert np.mean(pvalues <= level) == pytest.approx(level, abs=3 * np.sqrt(level / 4000))


def driven(condition, mean=lambda z: 0, scale=lambda z: 1):
    def draw(rng, link):
        z, (u, e) = condition(rng), rng.normal(size=(2, 600))
        return mean(z) + scale(z) * u, mean(z) + scale(z) * (e + link * u), z

    return draw


def normal(rng):
    return rng.normal(size=600)


SHARP = {
    "waves": driven(normal, lambda z: np.sin(12 * z)),
    "seasons": driven(lambda rng: rng.permutation(600), lambda t: np.sin(t / 6)),
    "steps": driven(lambda rng: rng.permutation(600), lambda t: 3.0 * (t // 30 % 2)),
    "spread through 0": driven(normal, scale=lambda z: z),
    "codes": driven(
        lambda rng: np.where(normal(rng) > 1, -9999, normal(rng)), lambda z: z * (z > -9)
    ),
}


@pytest.mark.parametrize("name", SHARP)
def test_what_the_fit_misses_is_no_link(name):
    rng = np.random.default_rng(0)
    unrelated = [pvalue(*SHARP[name](rng, 0), n_resamples=99) for _ in range(12)]
    assert np.sum(np.less_equal(unrelated, 0.05)) <= 2
    assert np.median([pvalue(*SHARP[name](rng, 0.6), n_resamples=99) for _ in range(3)]) < 0.001


def test_a_slice_of_the_random_nulls():
    assert min(null_search.pvalue(seed)[0] for seed in range(100, 116)) > 1e-3


@pytest.mark.parametrize("seed", [1058, 1519, 4342])
def test_the_harshest_known_nulls(seed):
    assert null_search.pvalue(seed)[0] > null_search.TOO_SMALL


def test_labels_that_change_at_the_same_moments_raise_no_alarm():
    task = mireg.distribution("sticky_labels", noise=1)
    pvalues = [pvalue(*task.sample(1000, seed), n_resamples=99) for seed in range(40)]
    assert np.mean(np.less_equal(pvalues, 0.05)) <= 0.125


def test_groups_are_the_units():
    rng, subject = np.random.default_rng(0), np.arange(1200) // 100

    def with_slopes(mean):
        x, noise = rng.choice([-0.5, 0.5], 1200), rng.normal(size=1200)
        return pvalue(x, rng.normal(mean, 0.5, 12)[subject] * x + noise, groups=subject)

    assert np.mean([with_slopes(0) <= 0.05 for _ in range(40)]) <= 0.1
    assert with_slopes(1) < 0.01
