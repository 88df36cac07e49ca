"""Memory and BLAS threads on machines that are not like this one."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_limits

import mireg
from mireg import blas
from mireg.execution import Limits
from mireg.kernels import memory

GB = 10**9
V2 = ("memory.max", "memory.current", "anon 5\ninactive_file")
V1 = ("memory.limit_in_bytes", "memory.usage_in_bytes", "inactive_file 5\ntotal_inactive_file")


@pytest.fixture(autouse=True)
def large_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
        monkeypatch.delenv(f"SLURM_{name}", raising=False)
    machine = SimpleNamespace(total=640 * GB, available=600 * GB)
    monkeypatch.setattr("psutil.virtual_memory", lambda: machine)
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("mireg.execution.sandbox.usable_cores", lambda: 2)


def test_without_a_quota_a_trial_gets_one_cores_share():
    assert memory.memory_quota().limit == math.inf
    assert Limits(1).memory() == pytest.approx(8 * GB)


@pytest.mark.parametrize(
    ("line", "folder", "names"),
    [
        ("0::/", "", V2),
        ("0::/slurm/job/step", "slurm/job", V2),
        ("3:cpu,cpuacct:/\n4:memory:/docker/abc", "memory", V1),
    ],
)
def test_a_control_groups_quota_counts(tmp_path, line, folder, names):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(line)
    group = tmp_path / "sys/fs/cgroup" / folder
    (group / "step").mkdir(parents=True)
    (group / "step" / names[0]).write_text("max\n")
    (group / names[0]).write_text(f"{8 * GB}\n")
    (group / names[1]).write_text(f"{6 * GB}\n")
    (group / "memory.stat").write_text(f"{names[2]} {GB}\n")
    assert Limits(1).memory() == pytest.approx(3.2 * GB)
    memory.require_memory(2.9 * GB, "It")
    with pytest.raises(mireg.InputError, match=r"3\.0 GB is free"):
        memory.require_memory(3.1 * GB, "It")


@pytest.mark.parametrize(
    "share", [{"MEM_PER_NODE": "1024"}, {"MEM_PER_CPU": "512", "CPUS_ON_NODE": "2"}]
)
def test_slurms_share_counts(monkeypatch, share):
    for name, value in share.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert Limits(1).memory() == pytest.approx(0.8 * 2**30)
    with pytest.raises(mireg.InputError, match="is free"):
        memory.require_memory(2**30, "It")


class Library:
    """Keeps its limit in ``state``, which may be thread-local."""

    def __init__(self, state):
        self._state = state

    @property
    def num_threads(self):
        return getattr(self._state, "threads", 8)

    def set_num_threads(self, threads):
        self._state.threads = threads


@pytest.mark.parametrize("kind", ["like MKL", "process-wide", "installed"])
def test_overlapping_threads_are_both_limited_and_both_released(monkeypatch, kind):
    if kind != "installed":
        state = threading.local() if kind == "like MKL" else SimpleNamespace()
        monkeypatch.setattr(blas, "_libraries", [Library(state)])

    def limits():
        return {library.num_threads for library in blas._libraries}

    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        before = first.submit(limits).result()
        contexts = {thread: blas.single_threaded_blas() for thread in (first, second)}
        for thread, context in contexts.items():
            thread.submit(context.__enter__).result()
        for thread, context in contexts.items():
            assert thread.submit(limits).result() == {1}
            thread.submit(context.__exit__, None, None, None).result()
        assert [thread.submit(limits).result() for thread in contexts] == [before, before]


def test_the_callers_own_blas_limit_is_put_back():
    def limits():
        return {library.num_threads for library in blas._libraries}

    before = limits()
    with threadpool_limits(3, "blas"):
        with blas.single_threaded_blas():
            assert limits() == {1}
        assert limits() == {3}
    assert limits() == before


def test_the_engines_threads_take_on_the_limit(monkeypatch):
    library = Library(threading.local())
    monkeypatch.setattr(blas, "_libraries", [library])
    monkeypatch.setattr("mireg.kernels.threads.usable_cores", lambda: 2)
    both, seen = threading.Barrier(2, timeout=300), []

    def kernel(start, stop):
        both.wait()
        seen.append(library.num_threads)

    with blas.single_threaded_blas():
        mireg.kernels.run_chunks(kernel, 2, nanoseconds=1e9)
        seen += mireg.kernels.thread_map(lambda _: library.num_threads, range(2))
    assert seen == [1] * 4
