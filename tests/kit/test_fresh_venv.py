"""A scaffolded plugin, installed by pip into a venv of its own, gets everything unaided."""

import csv
import json
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from mireg.scaffold import write_plugin

PENGUINS = Path(__file__).parents[2] / "examples" / "data" / "penguins.csv"
NAME = "my-mi.2"

SUITE = f"""
format = 1

[[round]]
name = "own task"
n = [300]
repetitions = 2
tasks = ["{NAME}_task:noise=0.5", "pareto"]
"""

FROM_PYTHON = f"""
import numpy as np
import mireg
from mireg.sklearn import MutualInfoSelector, mutual_info_regression

table = np.random.default_rng(0).normal(size=(300, 4))
target = table[:, 2] + 0.3 * table[:, 0]
options = {{"method": "{NAME}"}}
assert mireg.rank_features(table, target, **options)["mi"].iloc[0] > 0.5
assert mireg.independence_test(table[:, 2], target, n_resamples=19, **options).pvalue == 0.05
scores = mutual_info_regression(table, target, n_neighbors=5, **options)
assert scores[2] == mireg.mutual_info(table[:, 2], target, **options).value
assert MutualInfoSelector(1, **options).fit(table, target).get_support(indices=True) == [2]
"""


def test_a_scaffolded_plugin_reaches_every_interface(tmp_path):
    home = tmp_path / "venv"
    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    # The venv borrows mireg, pip and the libraries, so that the test needs no network.
    borrowed = f"import site; list(map(site.addsitedir, {site.getsitepackages()!r}))"
    Path(paths["purelib"], "borrowed.pth").write_text(borrowed)

    def python(*arguments):
        command = [Path(paths["scripts"], Path(sys.executable).name), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def cli(*arguments):
        return python("-c", "from mireg.cli import main; main()", *arguments)

    package = write_plugin(NAME, tmp_path / "plugin", distribution=True)
    python("-m", "pip", "install", "--no-index", "--no-build-isolation", package)

    assert " passed" in python("-m", "pytest", package)
    columns = ("-x", "flipper_length_mm", "-y", "body_mass_g")
    estimate = json.loads(cli("estimate", PENGUINS, *columns, "-m", f"{NAME}:k=4", "--json"))
    assert (estimate["method"], estimate["params"]) == (NAME, {"k": 4})
    assert 0.6 < estimate["value"] < 0.8
    python("-c", FROM_PYTHON)

    (tmp_path / "suite.toml").write_text(SUITE)
    cli("tournament", "suite.toml", "-e", NAME, "-e", "histogram", "--out", "results")
    with (tmp_path / "results" / "leaderboard.csv").open() as leaderboard:
        assert {row["estimator"] for row in csv.DictReader(leaderboard)} == {NAME, "histogram"}
    with (tmp_path / "results" / "trials.csv").open() as trials:
        statuses = {row["status"] for row in csv.DictReader(trials) if row["estimator"] == NAME}
    assert statuses == {"ok"}
