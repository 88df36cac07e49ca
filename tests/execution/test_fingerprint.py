import subprocess
import sys

import pytest

from mireg import Estimator
from mireg.execution import Manifest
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
    assert "numpy" in before.libraries


def test_a_function_name_built_at_run_time_is_followed(tmp_path, monkeypatch, scratch_registry):
    for module in ("built", "built_body"):
        (tmp_path / f"{module}.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    description = Estimator(name="built", mutual_info="built_body:estimate")
    installed().estimators.add(description, Origin("outsider", "1.0", "built"))
    before = Manifest.of(["built"]).fingerprints
    (tmp_path / "built_body.py").write_text("edited = True")
    assert Manifest.of(["built"]).fingerprints != before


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
def mine(x, y): return helper(x), "other"
def other(x, y): return {callee}
''', cell)
    for name in ("mine", "other"):
        installed().estimators.add(Estimator(name=name, mutual_info=cell[name]), Origin("notebook"))
    return Manifest.of(["mine"]).fingerprints["estimator", "mine"]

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
