"""Tournaments and spread jobs on a real scheduler with worker processes."""

import os
import re

import pandas as pd
import pytest
from distributed import Client

import mireg
from mireg.execution import spread
from tests.cluster import dask_cluster

ROUND = 'tasks = ["gaussian", "pareto"]\nn = 50\nrepetitions = 30'
VALUES = ["estimator", "task", "seed", "status", "value"]


def test_spread_keeps_the_order_and_passes_errors_on(scheduler_address):
    answers = list(spread(lambda i: (i * i, os.getpid()), range(300), scheduler=scheduler_address))
    assert [square for square, _ in answers] == [i * i for i in range(300)]
    assert os.getpid() not in {pid for _, pid in answers}
    with pytest.raises(mireg.InputError, match="r of gaussian"):
        list(
            spread(lambda r: mireg.distribution("gaussian", r=r), [2], scheduler=scheduler_address)
        )


def test_a_cluster_gives_the_values_of_one_machine(tmp_path, write_suite, enter, scheduler_address):
    enter("by_hand", lambda x, y: os._exit(1) if len(x) == 40 else float(x[0, 0]))
    suite = write_suite(
        ROUND, 'kind = "timing"\ntasks = ["gaussian"]\nn = [40, 50]\nrepetitions = 1'
    )
    here, there = (
        mireg.tournament(
            suite, estimators=["ksg1", "by_hand"], out=tmp_path / name, scheduler=scheduler
        ).trials
        for name, scheduler in (("here", None), ("there", scheduler_address))
    )
    pd.testing.assert_frame_equal(here[VALUES], there[VALUES], check_exact=True)
    assert set(there["status"]) == {"ok", "crashed"}


def test_odd_workers_are_named_and_a_lost_one_loses_no_trial(
    tmp_path, write_outsider, write_suite, start_mireg, wait_until
):
    site, out = write_outsider(), tmp_path / "out"
    with dask_cluster(tmp_path) as cluster, Client(cluster.address, set_as_default=False) as client:
        command = ["tournament", write_suite(ROUND), "-e", "stalling", "--out", out]
        command += ["--scheduler", cluster.address]
        odd = cluster.add_workers(None, write_outsider("old", offset=1), options=["--no-nanny"])
        process = start_mireg(site, *command)
        _, errors = process.communicate(timeout=300)
        assert process.returncode == 2
        named = re.findall(
            r"Worker (\S+) (lacks the estimator|has different code for) 'stall", errors
        )
        assert {address for address, _ in named} == set(client.nthreads())
        assert len({complaint for _, complaint in named}) == 2

        for worker in odd:
            worker.kill()
        wait_until(lambda: not client.nthreads())
        doomed_site = write_outsider("doomed")
        (doomed_site / "stall").touch()
        doomed, _ = cluster.add_workers(doomed_site, site, options=["--no-nanny"])
        process = start_mireg(site, *command)
        wait_until(lambda: any(doomed_site.glob("stalled-*")))
        doomed.kill()
        _, errors = process.communicate(timeout=300)
        assert process.returncode == 0, errors
    assert pd.read_csv(out / "trials.csv")["status"].tolist() == ["ok"] * 60


def test_a_wrong_address_is_named(tmp_path, write_suite):
    with pytest.raises(mireg.InputError, match="Cannot reach a Dask scheduler at pigeon://"):
        mireg.tournament(
            write_suite(ROUND), estimators=["ksg1"], out=tmp_path, scheduler="pigeon://127.0.0.1:1"
        )
