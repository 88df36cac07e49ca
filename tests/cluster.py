"""Starts ``dask scheduler`` and ``dask worker`` as a user would, listening on loopback only."""

import json
import os
import sys
import time
from contextlib import contextmanager, suppress

import psutil

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        self.processes = []
        self.address = None

    def _start(self, *arguments, site=None):
        environment = os.environ | ({"PYTHONPATH": str(site)} if site else {})
        with (self._folder / f"dask-{len(self.processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = psutil.Popen(command, env=environment, cwd=self._folder, stderr=log)
        self.processes.append(process)
        return process

    def start_scheduler(self):
        contact = self._folder / "scheduler.json"
        scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(contact))
        while self.address is None:
            assert scheduler.poll() is None, "the scheduler did not start"
            time.sleep(0.05)
            with suppress(OSError, ValueError):
                self.address = json.loads(contact.read_text())["address"]

    def add_workers(self, *sites, options=()):
        """One worker for each folder of extra packages (or ``None``). Returns their processes."""
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            wanted = len(client.nthreads()) + len(sites)
            arguments = ["worker", self.address, "--nthreads", "1", *options]
            workers = [self._start(*arguments, site=site) for site in sites]
            client.wait_for_workers(wanted, timeout=300)
        return workers

    def stop(self):
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                for member in [process, *process.children()]:
                    member.kill()
            process.wait()


@contextmanager
def dask_cluster(folder):
    cluster = Cluster(folder)
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        cluster.stop()
