import asyncio
import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from itertools import count

import psutil
import pytest
from textual.app import App

from tests.clusters import cluster, skip_under_wine
from workbench.core import workers
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.periods import parse_span
from workbench.core.task import Task
from workbench.core.workers import in_workers


def test_outcomes_keep_their_order_and_come_from_other_processes():
    def slow_first(number):
        time.sleep(0.3 * (number == 0))
        return number, os.getpid()

    numbers, processes = zip(*in_workers(slow_first, range(20), processes=2), strict=True)
    assert numbers == tuple(range(20))
    assert os.getpid() not in processes


def test_one_chunk_needs_no_process():
    assert list(in_workers(lambda _: os.getpid(), [1])) == [os.getpid()]


def test_only_a_few_chunks_are_taken_ahead():
    endless = count()
    with closing(in_workers(abs, endless, processes=2)) as outcomes:
        assert next(outcomes) == 0
    assert next(endless) < 10


def test_an_error_arrives_as_itself():
    with pytest.raises(WorkbenchError, match="'x' is not a span"):
        list(in_workers(parse_span, ["1850", "x"], processes=2))


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(WorkbenchError, match="worker process died"):
        list(in_workers(os._exit, [1, 1], processes=2))


def test_cancelling_does_not_wait_for_the_running_chunks():
    with Task() as task:
        outcomes = in_workers(time.sleep, [0, 3600, 3600], processes=2)
        next(outcomes)
        task.cancel()
        with pytest.raises(Cancelled):
            next(outcomes)


def test_a_script_needs_no_main_guard_and_its_workers_end_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\nfrom workbench.core.workers import in_workers\n"
        "def work(seconds):\n    time.sleep(seconds)\n    return os.getpid()\n"
        "for pid in in_workers(work, [0, 3600, 3600], processes=2):\n    print(pid, flush=True)\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], **pipes) as parent:
        try:
            worker = psutil.Process(int(parent.stdout.readline()))
        finally:
            parent.kill()
        parent.communicate(timeout=60)  # ends when no child holds the pipe open
    deadline = time.monotonic() + 60
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_thread_inside_textual():
    # In a process of its own: the trouble is in starting multiprocessing's first helper.
    code = "from tests.core.test_workers import in_textual; print(in_textual())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.stdout.strip() == "[1, 2, 3]", done.stderr


def in_textual():
    async def main():
        async with App().run_test() as pilot:
            work = lambda: list(in_workers(abs, [-1, -2, -3], processes=2))  # noqa: E731
            return await pilot.app.run_worker(work, thread=True).wait()

    return asyncio.run(main())


def test_a_cluster_survives_a_killed_worker_and_reports_a_lost_scheduler(tmp_path):
    def slow_square(number):
        time.sleep(0.05)
        return number**2

    with cluster(tmp_path / "cluster") as dask:
        squares = []
        for square in in_workers(slow_square, range(40), dask.address):
            squares.append(square)
            if square == 100:
                dask.workers[0].kill()
        assert squares == [number**2 for number in range(40)]

        outcomes = in_workers(slow_square, range(40), dask.address)
        next(outcomes)
        dask.scheduler.kill()
        with pytest.raises(WorkbenchError, match="broke off"):
            list(outcomes)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    skip_under_wine()
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(WorkbenchError, match="No Dask scheduler answers"):
            list(in_workers(abs, [1], f"tcp://127.0.0.1:{ours.getsockname()[1]}"))


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(WorkbenchError, match="extra 'cluster'"):
        list(in_workers(abs, [1], "unused"))
