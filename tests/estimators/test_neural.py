"""The neural bounds against their formulas, and against known answers."""

import math
from importlib.metadata import entry_points

import numpy as np
import pytest

import mireg
from mireg.errors import MissingExtraError
from mireg.harness.planning.entries import entries
from mireg.harness.planning.plan import make_plan
from mireg.harness.planning.suite import load_suite
from mireg.registry import Registry

NAMES = ["mine", "infonce", "smile"]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def bounds(torch):
    from mireg_plugins.estimators.models.neural import bounds

    return bounds


@pytest.mark.parametrize("name", NAMES)
def test_without_pytorch_each_name_says_what_is_missing(monkeypatch, name):
    monkeypatch.setattr("mireg_plugins.estimators.models.neural.find_spec", lambda _: None)
    registry = Registry(entry_points(group="mireg", name=name))
    assert not registry.failures
    with pytest.raises(MissingExtraError, match=f"{name} estimator needs the 'neural' extra"):
        registry.estimators[name]


def test_each_bound_is_its_formula(torch, bounds):
    tables = 4 * np.random.default_rng(0).standard_normal((3, 5, 5))
    joint = np.array([table.diagonal() for table in tables])
    product = tables[:, ~np.eye(5, dtype=bool)]
    given = list(torch.tensor(tables))
    for tau in (math.inf, 1.0):
        ratios = np.clip(np.exp(product), np.exp(-tau), np.exp(tau))
        expected = joint.mean() - np.log(ratios.mean())
        assert float(bounds.donsker_varadhan(given, tau)) == pytest.approx(expected)
    expected = np.log(np.exp(joint) / np.exp(tables).mean(axis=2)).mean()
    assert float(bounds.contrastive(given)) == pytest.approx(expected)
    expected = -np.log1p(np.exp(-joint)).mean() - np.log1p(np.exp(product)).mean()
    assert float(bounds.logistic(given)) == pytest.approx(expected)


def test_mines_gradient_divides_by_a_moving_average(torch, bounds):
    objective, means = bounds.MineObjective(decay=0.9), []
    for x, y in np.random.default_rng(0).standard_normal((2, 2, 6)):
        slope = torch.tensor(0.5, dtype=torch.float64, requires_grad=True)
        objective(lambda a, b, s=slope: s * a * b, torch.tensor(x), torch.tensor(y)).backward()
        product = x * np.roll(y, 1)
        means.append(np.exp(0.5 * product).mean())
        average = 0.9 * means[0] + 0.1 * means[-1]
        expected = (x * y).mean() - (product * np.exp(0.5 * product)).mean() / average
        assert float(slope.grad) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_a_link_is_found_and_none_is_invented(torch, name):
    task = mireg.distribution("gaussian", r=0.8)
    x, y = task.sample(2000, rng=0)
    state = torch.get_rng_state(), torch.get_num_threads()
    assert mireg.mutual_info(x, y, method=name).value == pytest.approx(task.mutual_info, abs=0.08)
    noise = np.random.default_rng(1).standard_normal((2, 300, 20))
    assert mireg.mutual_info(*noise, method=name).value < 0.03
    assert torch.equal(state[0], torch.get_rng_state()) and state[1] == torch.get_num_threads()


def test_infonce_stays_below_the_log_of_its_batch(torch):
    x, y = mireg.distribution("gaussian", r=0.9999).sample(1000, rng=0)
    value = mireg.mutual_info(x, y, method="infonce", batch_size=16).value
    assert 2.2 < value <= math.log(16)


def test_they_enter_the_quick_suite_only_when_named(torch):
    def entered(requested):
        return {cell.method for cell in make_plan(load_suite("quick"), requested, 0.2).cells}

    assert entered(None).isdisjoint(NAMES)
    assert entered(entries("estimator", NAMES)).issuperset(NAMES)
