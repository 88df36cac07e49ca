"""Inputs on which other tools give wrong numbers, with default settings."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mireg

FOLDER = Path(__file__).parents[1] / "data" / "cases"
CASES = {case["name"]: case for case in json.loads((FOLDER / "cases.json").read_text())}


@pytest.fixture(params=["python", "command line"])
def estimate(request, command):
    def from_python(case):
        table = pd.read_csv(FOLDER / case["file"])
        given = table[case["given"]] if "given" in case else None
        return mireg.mutual_info(table[case["x"]], table[case["y"]], given=given).value

    def from_command_line(case):
        flags = {"-x": case["x"], "-y": case["y"], "--given": case.get("given", [])}
        options = [part for flag, names in flags.items() for part in (flag, ",".join(names))]
        result = command("estimate", FOLDER / case["file"], *options, "--json")
        if result.status == 2:
            raise mireg.InputError(result.err.replace(str(FOLDER / case["file"]), ""))
        return result.json["value"]

    return from_python if request.param == "python" else from_command_line


@pytest.mark.parametrize("name", CASES)
def test_case(name, estimate):
    case, expect = CASES[name], CASES[name]["expect"]
    if "error" in expect:
        with pytest.raises(mireg.InputError, match=expect["error"]):
            estimate(case)
    else:
        truth = expect["value"] if "value" in expect else estimate(CASES[expect["same_as"]])
        assert estimate(case) == pytest.approx(truth, abs=expect["tol"]), case["why"]


@pytest.mark.parametrize("method", ["auto", "ksg1"])
def test_a_million_tosses_of_two_coins_share_nothing(method):
    x, y = np.random.default_rng(0).integers(2, size=(2, 1_000_000))
    assert abs(mireg.mutual_info(x, y, method=method).value) < 0.002
