"""The packed sort, the special functions and the lanes, against NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special

from mireg import kernels
from mireg.kernels import lanes
from mireg.kernels.sorting import sort_rows

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
DTYPES = st.sampled_from(["f8", "f4", "f2", "g", "i8", "u8", "i1", "u4"]).map(np.dtype)


def check_sort(values):
    found = sort_rows(values)
    np.testing.assert_array_equal(found.order, np.argsort(values, kind="stable"))
    distinct, codes = np.unique(values, return_inverse=True)
    assert found.distinct == len(distinct)
    np.testing.assert_array_equal(found.codes(), codes)


@quick
@given(DTYPES.flatmap(lambda t: arrays(t, st.integers(1, 80), elements={"allow_nan": False})))
def test_sort_is_stable_in_any_dtype(values):
    check_sort(values)


@pytest.mark.parametrize("spread", [30, 5000])
def test_sort_resolves_values_that_differ_only_in_their_last_bits(spread):
    steps = np.random.default_rng(0).integers(0, spread, 3000)
    clusters = np.repeat(np.linspace(1, 2, 3000 * 5 // spread), spread // 5)
    check_sort(np.append(clusters + steps * np.finfo(float).eps, [-1e300, 1e300]))


@quick
@given(arrays("i8", st.tuples(st.integers(1, 40), st.integers(1, 4)), elements=st.integers(-2, 2)))
def test_joint_codes_number_the_distinct_rows(table):
    expected = np.unique(table, axis=0, return_inverse=True)[1].ravel()
    np.testing.assert_array_equal(kernels.joint_codes(table.T), expected)


def test_digamma_is_right_on_both_sides_of_its_table():
    counts = np.unique(np.geomspace(1, 1e12, 3000).astype(np.int64))
    np.testing.assert_allclose(kernels.digamma(counts), special.digamma(counts), rtol=1e-14)
    assert kernels.digamma(4, plus=1) == pytest.approx(special.digamma(5))


@pytest.mark.parametrize(
    ("width", "p", "volume"), [(3, np.inf, 8), (2, 2, np.pi), (3, 2, 4 * np.pi / 3), (2, 1, 2)]
)
def test_ball_volumes(width, p, volume):
    assert kernels.log_ball_volume(width, p) == pytest.approx(np.log(volume))


def use_every_lane_operation(values, words, rows, out):
    a, b = lanes.load(values, 1), lanes.gather(values, rows, 2) * 2 - lanes.broadcast(values, 0)
    mixed = lanes.where((a < b) & (a >= -1.0) | (a == b), lanes.minimum(a, b), lanes.maximum(a, 0))
    lanes.store(out, 0, 1 / lanes.sqrt(abs(mixed) + lanes.splat(1)) + lanes.power(abs(a), 2.0))
    bits = (lanes.load_bits(words, 0) ^ lanes.load_bits(words, 1)) & lanes.load_bits(words, 2)
    flags = lanes.count(a > b), lanes.any_of(a <= b), lanes.any_of(a > 99)
    return (
        flags,
        lanes.flags(a < b),
        lanes.largest(a),
        lanes.total(a),
        lanes.lowest_flag(40),
        lanes.count_bits(bits),
        lanes.count_ones(words[0]),
    )


def test_compiled_lanes_mean_what_their_numpy_bodies_say():
    rng = np.random.default_rng(1)
    values, words = rng.standard_normal(17), rng.integers(0, 2**64, 10, dtype=np.uint64)
    rows = rng.integers(0, 17, 10, dtype=np.uint32)
    plain, compiled = np.empty(8), np.empty(8)
    expected = use_every_lane_operation(values, words, rows, plain)
    assert kernels.jit(use_every_lane_operation)(values, words, rows, compiled) == expected
    np.testing.assert_array_equal(compiled, plain)
