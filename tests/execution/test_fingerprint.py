import subprocess
import sys

import pandas as pd
import pytest

from mireg import Estimator
from mireg.execution import Manifest, fingerprint
from mireg.execution.fingerprint import SourceReader
from mireg.registry import Origin, installed

FILES = {
    "__init__.py": "",
    "plugin.py": "from . import helper\nFUNCTION = 'fingerprinted.lazy:estimate'",
    "helper.py": "def f():\n    import numpy\n    from fingerprinted.deep import inner",
    "lazy.py": "raise SystemExit(import_module('.dynamic', __package__))",
    "dynamic.py": "",
    "deep/__init__.py": "",
    "deep/inner.py": "",
    "tables/bias.json": "[1]",
    "unrelated.py": "",
}


@pytest.mark.parametrize("edited", FILES)
def test_a_fingerprint_follows_everything_that_a_plugin_uses(tmp_path, monkeypatch, edited):
    for name, text in FILES.items():
        path = tmp_path / "fingerprinted" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    before = SourceReader().read(["fingerprinted.plugin"])
    (tmp_path / "fingerprinted" / edited).write_text(FILES[edited] + "\n2")
    after = SourceReader().read(["fingerprinted.plugin"])
    assert (after.digest == before.digest) == (edited == "unrelated.py")
    assert "numpy" in before.imports


def test_a_function_name_built_at_run_time_is_followed(tmp_path, monkeypatch, scratch_registry):
    for module in ("built", "built_body"):
        (tmp_path / f"{module}.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    description = Estimator(name="built", mutual_info="built_body:estimate")
    installed().estimators.add(description, Origin("outsider", "1.0", "built"))
    before = Manifest.of(["built"]).fingerprints
    (tmp_path / "built_body.py").write_text("edited = True")
    assert Manifest.of(["built"]).fingerprints != before


@pytest.fixture
def changed_by(tmp_path, monkeypatch, scratch_registry):
    """Installs a family of estimators. Returns who gets a new fingerprint from an edit."""
    site = tmp_path / "site-packages"
    files = {
        "family/__init__.py": "A, B = 'family.a:f', 'family.b:f'\n",
        "family/table.csv": "1,2\n3,4\n",
        "family/a.py": "import shared, from_folder\nLABEL = 'b'\n",
        "family/b.py": "from mireg import DegenerateDataError, kernels\n",
        "family/declared.py": "import mireg\nmireg.mutual_info\n",
        "family/undeclared.py": "import mireg as m\nm.mutual_info\n",
        "shared.py": "",
        "from_folder.py": "import deeper\n",
        "deeper.py": "",
        "from_folder-1.dist-info/METADATA": "Name: from_folder\nVersion: 1\n",
        "from_folder-1.dist-info/top_level.txt": "from_folder",
        "from_folder-1.dist-info/direct_url.json": '{"url": "file:///x", "dir_info": {}}',
    }
    for name, text in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(text.encode())
    monkeypatch.syspath_prepend(site)
    installed().estimators.descriptions.clear()
    names = {"a": [], "b": [], "declared": ["b", "absent"], "undeclared": []}
    for name, calls in names.items():
        description = Estimator(name=name, mutual_info=f"family.{name}:f", calls=calls)
        installed().estimators.add(description, Origin("family", "1", "family"))
    providers = {"from_folder": ["from_folder"]}
    monkeypatch.setattr("importlib.metadata.packages_distributions", lambda: providers)

    def edit(pattern, change=lambda content: content + b"2"):
        before = Manifest.of(names).fingerprints
        for path in site.glob(pattern):
            path.write_bytes(change(path.read_bytes()))
        after = Manifest.of(names).fingerprints
        return {name for (_, name), _ in before.items() - after.items()}

    return edit


def test_an_edit_changes_the_fingerprints_of_only_those_that_use_it(changed_by):
    assert changed_by("family/b.py") == {"b", "declared", "undeclared"}
    assert changed_by("family/declared.py") == {"declared", "undeclared"}
    for helper in ("family/a.py", "shared.py", "from_folder.py", "deeper.py"):
        assert changed_by(helper) == {"a", "undeclared"}


def test_a_further_estimator_changes_no_other_fingerprint(scratch_registry):
    names = list(installed().estimators.descriptions)
    before = Manifest.of(names).fingerprints
    installed().estimators.add(Estimator(name="further", mutual_info=lambda x, y: 0.0), Origin(""))
    assert Manifest.of(names).fingerprints == before


def test_a_worker_may_have_more_estimators_than_its_client(tmp_path, monkeypatch, scratch_registry):
    source = "import mireg\ndef f(x, y): return mireg.mutual_info(x, y)\n"
    (tmp_path / "undeclared.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    add = installed().estimators.add
    add(Estimator(name="undeclared", mutual_info="undeclared:f"), Origin("a", "1", "undeclared"))
    sent = Manifest.of(["undeclared"])
    add(Estimator(name="left_over", mutual_info=lambda x, y: 0.0), Origin("the client"))
    assert Manifest.of(["undeclared"]).fingerprints != sent.fingerprints
    assert sent.problems() == []
    (tmp_path / "undeclared.py").write_text(source + "# edited\n")
    assert sent.problems() == ["has different code for 'undeclared'"]


def test_line_ends_change_no_fingerprint(changed_by, tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "CORE", tmp_path)
    core = fingerprint.core_digest("**/*.py")
    assert not changed_by("family/*", lambda content: content.replace(b"\n", b"\r\n"))
    assert fingerprint.core_digest("**/*.py") == core


def test_a_module_that_a_function_imports_as_it_runs_is_followed(
    tmp_path, monkeypatch, scratch_registry
):
    monkeypatch.syspath_prepend(tmp_path)
    cell = {"__name__": "__main__"}
    exec("def own(x, y):\n    from late import SHIFT\n    return SHIFT", cell)
    installed().estimators.add(Estimator(name="own", mutual_info=cell["own"]), Origin("notebook"))
    fingerprints = []
    for shift in (1, 5):
        (tmp_path / "late.py").write_text(f"SHIFT = {shift}")
        fingerprints.append(Manifest.of(["own"]).fingerprints)
    assert fingerprints[0] != fingerprints[1]


NOTEBOOK = """
import numba
from mireg import Estimator
from mireg.execution import Manifest
from mireg.registry import Origin, installed

def fingerprint(scale=2, body="Settings.factor * x", jitted="x + 1", callee="0.0", padding=0):
    cell = {"__name__": "__main__", "numba": numba, "scale": scale}
    exec("\\n" * padding + f'''
kernel = numba.njit(lambda x: {jitted})
class Settings: factor = scale
def helper(x): return {body} if x in {{"a", "b", "c"}} else kernel(x)
def own(x, y): return helper(x)
def other(x, y): return {callee}
''', cell)
    for name, calls in (("own", ["other"]), ("other", [])):
        description = Estimator(name=name, mutual_info=cell[name], calls=calls)
        installed().estimators.add(description, Origin("notebook"))
    return Manifest.of(["own"]).fingerprints["estimator", "own"]

print(fingerprint(), fingerprint(padding=3), fingerprint(scale=3),
      fingerprint(body="Settings.factor + x"), fingerprint(jitted="x + 2"),
      fingerprint(callee="1.0"))
"""


def test_code_registered_by_hand_keeps_its_fingerprint_until_it_changes():
    first, second = (
        subprocess.check_output([sys.executable, "-c", NOTEBOOK], text=True).split()
        for _ in range(2)
    )
    assert first == second
    original, moved, *changed = first
    assert moved == original
    assert len({original, *changed}) == 5


JITTED = """
    import mireg
    from mireg import kernels
    from second_file import helper

    @kernels.jit
    def kernel(a):
        return helper(a)

    @mireg.hookimpl
    def mireg_estimators():
        return [mireg.Estimator(name="jitted", mutual_info=lambda x, y: kernel(0.25))]
"""
HELPER = "from mireg import kernels\n@kernels.jit\ndef helper(a):\n    return a{}\n"


def test_five_nats_added_to_a_jitted_helper_reach_a_rerun(install_plugin, mireg_process, tmp_path):
    install_plugin("jitted", JITTED)
    suite = 'format = 1\n[[round]]\ntasks = ["gaussian"]\nn = 50\nrepetitions = 2'
    (tmp_path / "suite.toml").write_text(suite)
    for edit, expected in (("", 0.25), (" + 5", 5.25)):
        (tmp_path / "site-packages" / "second_file.py").write_text(HELPER.format(edit))
        done = mireg_process(
            "tournament", "suite.toml", "-e", "jitted", "--out", ".", "--workers", 1
        )
        assert done.returncode == 0, done.stderr
        trials = pd.read_csv(tmp_path / "trials.csv").query("estimator == 'jitted'")
        assert trials["value"].tolist() == [expected] * 2
