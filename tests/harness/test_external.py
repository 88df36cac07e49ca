"""Contestants that are programs of their own, and estimators with a set-up step and data files."""

import shlex
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import mireg
from mireg.harness.report.tables import caveats
from mireg.harness.scoring.summary import detail
from mireg.scaffold import ADAPTERS

pytestmark = pytest.mark.usefixtures("scratch_registry")

ROUND = 'tasks = ["gaussian"]\nn = 100\nrepetitions = {}\nreference = "none"\ncontrols = false'

RIVAL = """
import os, subprocess, sys, time
import numpy as np
from adapter import Declined, serve

def note(pid):
    open(os.path.join(os.path.dirname(__file__), f"{pid}.pid"), "w").close()

def child(code):
    note(subprocess.Popen([sys.executable, "-c", code], start_new_session=True).pid)

def estimate(x, y, act="answer", seed=0):
    print("chatter without a newline", end="")
    if act == "decline":
        raise Declined("not today")
    if act == "raise":
        raise KeyError("lost")
    if act == "exit":
        os._exit(3)
    if act in ("hang", "eat"):
        child("import time; held = b'x' * %d; time.sleep(60)" % (6e8 * (act == "eat")))
        time.sleep(60)
    if act == "nan":
        return float("nan")
    return seed if act == "seed" else x[3, -1] - y[-1, 0]

note(os.getpid())
serve(mutual_info=estimate)
"""

# Speaks the protocol by hand, and answers every request with its argument.
PARROT = """
import sys
print("mireg version parrot 1.5\\nmireg ready", flush=True)
for line in sys.stdin:
    if line == "go\\n":
        print("mireg", sys.argv[1], flush=True)
"""


@pytest.fixture
def rival(tmp_path):
    shutil.copy(ADAPTERS["python"], tmp_path)
    (tmp_path / "rival.py").write_text(RIVAL)
    return mireg.external("rival", [sys.executable, tmp_path / "rival.py"])


@pytest.fixture
def pair():
    return np.random.default_rng(0).normal(size=(2, 50, 2))


def run(suite, *estimators, **options):
    out = suite.parent / "out"
    return mireg.tournament(
        suite, estimators=estimators, out=out, workers=1, progress=False, **options
    )


def started(folder):
    return [int(path.stem) for path in folder.glob("*.pid")]


def survivors(folder):
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 20
    while (alive := list(filter(is_alive, started(folder)))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return alive


def test_one_process_answers_every_call_from_the_exact_numbers(rival, pair, tmp_path):
    x, y = pair
    for _ in range(3):
        assert mireg.mutual_info(x, y, method=rival).value == x[3, -1] - y[-1, 0]
    assert mireg.mutual_info(x, y, method=rival, act="seed", rng=7).value == 7
    assert len(started(tmp_path)) == 2  # The first only said what it offers.
    assert mireg.estimators()[rival].versions["numpy"] == np.__version__


def test_a_cluster_runs_the_program_on_its_workers(rival, write_suite, scheduler_address):
    suite = write_suite(ROUND.format(6))
    here = run(suite, rival).trials
    there = mireg.tournament(
        suite, estimators=[rival], out=suite.parent / "there", scheduler=scheduler_address
    ).trials
    assert there["status"].tolist() == ["ok"] * 6
    assert there["value"].tolist() == here["value"].tolist()


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        ("decline", mireg.UnsuitableDataError, "not today"),
        ("raise", mireg.PluginError, "KeyError: 'lost'"),
        ("exit", mireg.PluginError, "exited with status 3"),
        ("nan", mireg.PluginError, "returned nan"),
    ],
)
def test_a_failure_is_named_and_the_next_call_works(rival, pair, act, error, message):
    x, y = pair
    with pytest.raises(error, match=message):
        mireg.mutual_info(x, y, method=rival, act=act)
    assert mireg.mutual_info(x, y, method=rival).value == x[3, -1] - y[-1, 0]


@pytest.mark.parametrize("answer", ["value 1", "value one 2", "value 1 -2", "ready"])
def test_a_malformed_answer_is_refused(pair, answer):
    name = mireg.external("parrot", [sys.executable, "-c", PARROT, answer])
    with pytest.raises(mireg.PluginError, match="not 'value NATS SECONDS'"):
        mireg.mutual_info(*pair, method=name)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import absent_library", "exited with status 1.*No module named 'absent_library'"),
        ("print('mireg hello\\nmireg ready')", "wrote 'mireg hello"),
        ("print('mireg parameter base 2\\nmireg ready')", "mireg's own arguments"),
    ],
)
def test_a_program_that_does_not_greet_properly_is_refused(code, message):
    with pytest.raises(mireg.PluginError, match=message):
        mireg.external("rival", [sys.executable, "-c", code])
    assert "rival" not in mireg.estimators()


def test_a_command_that_cannot_serve_is_refused():
    with pytest.raises(mireg.PluginError, match="did not write 'mireg ready'"):
        mireg.external("rival", [sys.executable, "-c", "input()"], start_timeout=0.2)
    with pytest.raises(mireg.PluginError, match="Cannot start rival"):
        mireg.external("rival", "no-such-program --flag")
    for command in ("", "unclosed 'quote", 3):
        with pytest.raises(mireg.InputError, match="command of rival"):
            mireg.external("rival", command)


def test_limits_cover_its_children_and_nothing_is_left_running(rival, write_suite, tmp_path):
    suite = write_suite(ROUND.format(1))
    hung = run(suite, "rival:act=hang", timeout=1).trials
    assert set(hung["status"]) == {"timeout"}
    trials = run(suite, "rival:act=eat", "rival:act=decline", rival, memory=0.5).trials
    statuses = dict(zip(trials["estimator"], trials["status"], strict=True))
    assert statuses == {"rival:act=eat": "memory", "rival:act=decline": "declined", rival: "ok"}
    assert not trials["excused"].any()
    assert not survivors(tmp_path)


def test_killing_the_run_ends_the_program_and_its_children(
    rival, write_suite, start_mireg, tmp_path
):
    command = shlex.join([sys.executable, str(tmp_path / "rival.py")])
    options = ["--external", f"rival={command}", "-e", "rival:act=hang", "--out", tmp_path / "out"]
    process = start_mireg(tmp_path, "tournament", write_suite(ROUND.format(1)), *options)
    while len(started(tmp_path)) < 4:  # Two that only greeted, the one that hangs, and its child.
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    process.kill()
    assert not survivors(tmp_path)


def test_its_own_time_and_versions_are_stored_but_not_its_command(write_suite):
    name = mireg.external("parrot", [sys.executable, "-c", PARROT, "value 0.25 0"])
    results = run(write_suite(ROUND.format(2)), name)
    assert set(results.trials["value"]) == {0.25}
    assert "parrot 1.5" in (results.folder / "report.html").read_text(encoding="utf-8")
    for path in results.folder.rglob("*.*"):
        assert b"sys.stdin" not in path.read_bytes()


def test_only_the_time_that_it_reports_is_counted(pair, monkeypatch):
    from mireg.harness.running.clock import stopwatch

    name = mireg.external("parrot", [sys.executable, "-c", PARROT, "value 0.25 3"])
    mireg.mutual_info(*pair, method=name)
    ticks = iter([0.0, 1.0, 11.0, 12.0])  # Ten seconds' wait, and one on either side of it.
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks))
    seconds = stopwatch()
    mireg.mutual_info(*pair, method=name)
    assert seconds() == pytest.approx(5)


def test_a_suite_file_cannot_bring_a_command(write_suite):
    table = '\nestimators = [{ estimator = "rival", command = "touch ran" }]'
    with pytest.raises(mireg.InputError, match="command"):
        mireg.tournament(write_suite(ROUND.format(1) + table))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_r_adapter_agrees_with_the_python_one(pair):
    in_r = mireg.external("in_r", ["Rscript", ADAPTERS["r"]])
    in_python = mireg.external("in_python", [sys.executable, ADAPTERS["python"]])
    values = [mireg.mutual_info(*pair, method=name, ridge=0.5).value for name in (in_r, in_python)]
    assert values[0] == pytest.approx(values[1], rel=1e-9)
    with pytest.raises(mireg.UnsuitableDataError, match="more rows than columns"):
        mireg.mutual_info(*pair[:, :3], method=in_r)


@pytest.fixture
def pretrained(tmp_path):
    """Answers with the number in its checkpoint. Each loading adds a character to a log."""
    log = tmp_path / "loads.log"

    def load(checkpoint):
        with log.open("a") as file:
            file.write(".")
        text = Path(checkpoint).read_text()
        time.sleep(3.5 * text.endswith(" "))
        return float(text)

    @mireg.register(set_up=load, data_files=lambda checkpoint: checkpoint)
    def pretrained(x, y, state, checkpoint=str(tmp_path / "default.pt"), k=1):
        return state * k

    (tmp_path / "default.pt").write_text("0.5")
    return log


def test_set_up_runs_once_and_again_for_a_retrained_checkpoint(pretrained, pair, tmp_path):
    assert [mireg.mutual_info(*pair, method="pretrained", k=k).value for k in (1, 2)] == [0.5, 1]
    assert pretrained.read_text() == "."
    (tmp_path / "default.pt").write_text("0.75")
    assert mireg.mutual_info(*pair, method="pretrained").value == 0.75
    with pytest.raises(mireg.PluginError, match=r"data file of pretrained.*absent\.pt"):
        mireg.mutual_info(*pair, method="pretrained", checkpoint="absent.pt")


# With a space at its end, it is slower to load than a trial may be.
@pytest.mark.parametrize(("name", "text"), [("default.pt", "0.25"), ("other.pt", "0.25 ")])
def test_a_retrained_checkpoint_is_run_again(pretrained, write_suite, tmp_path, name, text):
    suite, checkpoint = write_suite(ROUND.format(2)), tmp_path / name
    contestant = f"pretrained:checkpoint={checkpoint}"
    checkpoint.write_text(text)
    assert set(run(suite, contestant, timeout=3).trials["value"]) == {0.25}
    run(suite, contestant)
    assert pretrained.read_text() == "."
    checkpoint.write_text("0.75")
    assert set(run(suite, contestant).trials["value"]) == {0.75}


def test_the_report_shows_an_understated_time(tmp_path, write_suite):
    slow = PARROT.replace('print("mireg", sys', 'time.sleep(0.05)\n        print("mireg", sys')
    (tmp_path / "slow.py").write_text(f"import time\n{slow}")
    mireg.external("slow", [sys.executable, tmp_path / "slow.py", "value 0.5 0"])
    results = run(write_suite(ROUND.format(2)), "slow", "gaussian")
    [caveat] = [text for text in caveats(results) if "times itself" in text]
    assert caveat.startswith("slow ")
    assert detail(results.trials.query("estimator == 'slow'")["details"], "waited").min() >= 0.05
