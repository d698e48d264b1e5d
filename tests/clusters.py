"""A real Dask scheduler and workers on loopback, as processes of their own."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tests.wine import UNDER_WINE


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


def skip_under_wine():
    if UNDER_WINE:
        pytest.skip("Dask waits for a tick of Windows' coarse clock, which Wine does not have")


@contextmanager
def cluster(folder, size=2):
    """The processes run in `folder`, so a path relative to the test's means nothing to them."""
    skip_under_wine()
    folder.mkdir()
    announced = folder / "scheduler.json"
    started = []

    def start(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        started.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return started[-1]

    try:
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", announced)
        while not announced.exists() or not announced.read_text("utf-8").strip().endswith("}"):
            assert scheduler.poll() is None, "the scheduler did not start"
            time.sleep(0.05)
        address = json.loads(announced.read_text("utf-8"))["address"]
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", folder]
        yield Cluster(address, scheduler, [start("worker", address, *options) for _ in range(size)])
    finally:
        for process in started:
            process.kill()
            process.wait()
