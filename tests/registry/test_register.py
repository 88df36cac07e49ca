"""A plain function becomes an estimator with no package."""

import numpy as np
import pytest

import mireg

pytestmark = pytest.mark.usefixtures("scratch_registry")

X, Y = np.random.default_rng(0).normal(size=(2, 50))


def test_a_function_brings_its_name_summary_and_parameters():
    @mireg.register
    def rows(x, y, scale=1, *, offset=0.0):
        """Counts rows.

        And says more.
        """
        return scale * len(x) + offset

    assert rows([1], [1]) == 1
    assert mireg.estimators()["rows"].summary == "Counts rows."
    estimate = mireg.mutual_info(X, Y, method="rows", scale=0.5)
    assert (estimate.value, estimate.params) == (25, {"scale": 0.5, "offset": 0.0})
    with pytest.raises(mireg.InputError, match="Did you mean 'scale'"):
        mireg.mutual_info(X, Y, method="rows", scales=2)


def test_fields_of_the_description_pass_through():
    @mireg.register(name="first-value", preparation="none", seeded=True)
    def anything(x, y, *, rng):
        return x[0, 0] + rng

    assert mireg.mutual_info(X, Y, method="first-value", rng=7).value == X[0] + 7


def test_registering_again_replaces():
    for answer in (0.25, 0.5):
        mireg.register(lambda x, y, answer=answer: answer, name="cell")
        assert mireg.mutual_info(X, Y, method="cell").value == answer


def test_a_distribution_can_be_registered():
    task = mireg.Task(draw=lambda n, generator: generator.random((2, n)), mutual_info=0.0)
    mireg.register(mireg.Distribution(name="square", build=lambda: task))
    assert mireg.distribution("square") is task


@pytest.mark.parametrize(
    ("plugin", "fields", "message"),
    [
        (lambda x, y: 0, {}, "'<lambda>' cannot be a name"),
        (lambda x, y: 0, {"name": "a:b"}, "'a:b' cannot be a name"),
        (lambda x, y: 0, {"name": "kde"}, "taken by package mireg"),
        (lambda x, y: 0, {"name": "a", "lokal": True}, "Did you mean 'local'"),
        (lambda x, y, k: 0, {"name": "a"}, "missing a required argument: 'k'"),
        (lambda x: 0, {"name": "a"}, r"as f\(x, y\)"),
        ("kde", {}, "takes a function"),
        (mireg.Estimator(name="a"), {"local": True}, "in the description itself"),
    ],
)
def test_what_cannot_work_is_refused_at_once(plugin, fields, message):
    before = mireg.estimators()
    with pytest.raises(mireg.InputError, match=message):
        mireg.register(plugin, **fields)
    assert mireg.estimators() == before
