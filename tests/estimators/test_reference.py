"""Every estimator against values from a separate brute-force implementation."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import mireg

REFERENCE = Path(__file__).parents[1] / "data" / "reference"


def cases(name):
    return [
        pytest.param(case, id=f"{case['estimator']}-{case['measure']}-{case['file']}-{number}")
        for number, case in enumerate(json.loads((REFERENCE / name).read_text()))
    ]


@cache
def table(name):
    return pd.read_csv(REFERENCE / name, dtype=object).astype(float)  # Exact on any pandas.


def estimate(case):
    x, y, z = (case[role] and table(case["file"])[case[role]].dropna().to_numpy() for role in "xyz")
    options = {"method": case["estimator"], "preprocess": "none", **case["params"]}
    match case["measure"]:
        case "mi" | "cmi":
            return mireg.mutual_info(x, y, given=z, **options)
        case "entropy" | "conditional_entropy":
            return mireg.entropy(x, given=y, **options)
        case "joint_entropy":
            return mireg.entropy(table(case["file"])[case["x"] + case["y"]], **options)
    return getattr(mireg, case["measure"])(x, y, **options)


@pytest.mark.parametrize("case", cases("expected.json"))
def test_matches_the_reference(case):
    assert estimate(case).value == pytest.approx(float(case["value"]), rel=0, abs=1e-9)


@pytest.mark.parametrize("case", cases("approx_bounds.json"))
def test_a_loose_search_stays_within_its_bounds(case):
    assert case["lower"] - 1e-9 <= estimate(case).value <= case["upper"] + 1e-9
