"""One contestant against another, on made-up errors whose expectations are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mireg
from mireg.harness.comparison import compare, figures_of
from mireg.harness.scoring.losses import with_losses

HALF_NORMAL_MEAN = np.sqrt(2 / np.pi)


def pairs(a, b):
    """From signed errors, as tasks by samples."""
    tasks = np.repeat(np.arange(len(a)), a.shape[1]).astype(str)
    table = pd.DataFrame({"round": "round", "task": tasks, "n": 1000, "truth_a": 0.0})
    sizes = {"a": np.abs(a).ravel().round(9), "b": np.abs(b).ravel().round(9)}
    return table.assign(**{f"{k}_{s}": sizes[s] for k in ("error", "loss") for s in "ab"})


def trials(a, b, excused=False):
    table = pairs(a, b)[["round", "task", "n"]]
    table = table.assign(truth=0.0, reference=0.0, arm="task", repetition=table.index, seed=0)
    sides = [table.assign(estimator=s, value=v.ravel()) for s, v in (("a", a), ("b", b))]
    table = pd.concat(sides, ignore_index=True)
    missing = table["value"].isna()
    status = np.where(missing, "declined", "ok")
    return with_losses(table.assign(status=status, excused=missing & excused))


def alike(rng, shape):
    shared = rng.normal(size=shape)
    return shared + 0.5 * rng.normal(size=shape), shared + 0.5 * rng.normal(size=shape)


def noisy_against_biased(rng, shape):
    """The differences are skewed, which is the hard case for a t test on a few samples."""
    return rng.normal(size=shape), HALF_NORMAL_MEAN + 0.05 * rng.normal(size=shape)


def heavy_tailed(rng, shape):
    return rng.standard_t(2, size=shape), rng.standard_t(2, size=shape)


def false_alarms(null, tasks, samples, runs):
    """The share of runs that report a difference: across tasks, and on any single task."""
    rng, alarms = np.random.default_rng(0), []
    for _ in range(runs):
        scales = np.exp(rng.normal(-3, 1, (tasks, 1)))
        figures = figures_of(pairs(*(scales * errors for errors in null(rng, (tasks, samples)))))
        alarms.append([figures["pvalue"] <= 0.05, figures["tasks"]["adjusted"].min() <= 0.05])
    return np.mean(alarms, axis=0)


@pytest.mark.parametrize("null", [alike, noisy_against_biased, heavy_tailed])
def test_equally_accurate_contestants_are_seldom_told_apart(null):
    across, single = false_alarms(null, tasks=40, samples=5, runs=200)
    assert 0 < across < 0.08
    assert single < 0.08


def test_one_heavy_tailed_task_raises_no_more_alarms():
    assert false_alarms(heavy_tailed, tasks=1, samples=5, runs=400)[0] <= 0.05


def test_skipping_its_worst_samples_wins_no_comparison():
    a, b = np.random.default_rng(3).normal(size=(2, 10, 20))
    table = trials(np.where(abs(a) < 0.5, a, np.nan), b)
    for order in ("ab", "ba"):
        comparison = compare(table, *order)
        assert comparison.pvalue < 0.001 and "cannot be ranked" in comparison.sentence
    limited = trials(np.where(abs(a) < 0.5, a, np.nan), b, excused=True)
    assert compare(limited, "a", "b").sentence.startswith("a is more accurate")


def test_the_one_with_the_larger_mean_error_is_never_the_more_accurate():
    a, b = np.random.default_rng(4).normal(0, 0.1, (2, 12, 10))
    a[2:] /= 20
    a[:2] += 1
    for order in ("ab", "ba"):
        comparison = compare(trials(a, b), *order)
        assert comparison.pvalue < 0.001
        assert "a has the better score but the larger mean error" in comparison.sentence


def test_a_real_difference_is_found_and_measured():
    rng = np.random.default_rng(1)
    a, b = rng.normal(0, 0.1, (2, 12, 10))
    a[:3] += 1
    a[3:] *= 1.5
    comparison = compare(trials(a, b), "a", "b")
    assert comparison.sentence.startswith("a is less accurate than b")
    assert str(compare(trials(a, b), "b", "a")).startswith("b is more accurate than a")
    assert comparison.interval[0] < (1 / 0.08) ** 0.25 * 1.5**0.75 < comparison.interval[1]
    assert comparison.pvalue_other_tasks < 0.05
    assert (comparison.tasks["adjusted"][:3] < 0.001).all()
    twin = stats.ttest_rel(abs(a), abs(b), axis=1)
    ends = comparison.tasks[["difference_low", "difference_high"]].to_numpy().T
    assert ends == pytest.approx(np.array(twin.confidence_interval()), abs=1e-8)
    assert (comparison.tasks["pvalue"] >= twin.pvalue * (1 - 1e-6)).all()
    ranked = comparison.tasks.sort_values("pvalue")
    assert ranked["adjusted"].tolist()[:2] == list(
        np.maximum.accumulate(ranked["pvalue"].to_numpy()[:2] * [12, 11])
    )


@pytest.mark.filterwarnings("error")
def test_twins_single_samples_and_missing_answers():
    errors = np.random.default_rng(2).normal(size=(3, 8))
    twins = compare(trials(errors, errors + 1e-13), "a", "b")
    assert (twins.ratio, twins.pvalue, twins.pvalue_other_tasks) == (1, 1, 1)
    assert "too few" in compare(trials(errors[:, :4], errors[:, 4:]), "a", "b").sentence
    gappy = np.where(errors > 1, np.nan, errors)
    assert (
        f"the {np.isnan(gappy).sum()} that a did not"
        in compare(trials(gappy, errors), "a", "b").sentence
    )
    with pytest.raises(mireg.InputError, match="no sample in common"):
        compare(trials(errors * np.nan, errors), "a", "b")
    with pytest.raises(mireg.InputError, match="Unknown contestant 'c'"):
        compare(trials(errors, errors), "a", "c")


def test_refusals_are_told_even_where_they_leave_too_few_samples_for_a_test():
    a, b = np.full((2, 1, 5), 0.1)
    a[0, :2] = np.nan
    sentence = compare(trials(a, b), "a", "b").sentence
    assert "too few" in sentence and "the 2 that a did not answer" in sentence
