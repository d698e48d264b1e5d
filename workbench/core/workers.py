"""Work that needs processes: on this machine's cores, or on a Dask cluster."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager, redirect_stderr
from dataclasses import dataclass
from importlib import import_module
from itertools import chain, islice
from typing import Any, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.task import CORES, checkpoint, progress

Chunk = TypeVar("Chunk")
Outcome = TypeVar("Outcome")
CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
# Outcomes are handed over in order, so a slow chunk must not leave the other workers idle.
_CHUNKS_PER_WORKER = 3
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)
_received: list[Callable[[Any], Any]] = []  # in a local worker: the function that it runs


@dataclass
class _Pool:
    submit: Callable[[Any], Any]  # takes a chunk, and returns a future
    size: Callable[[], int]  # the number of workers at the moment


def in_workers(
    work: Callable[[Chunk], Outcome],
    chunks: Iterable[Chunk],
    scheduler: str | None = None,
    processes: int = CORES,
    *,
    apart: bool = False,
) -> Generator[Outcome]:
    """Call `work` on each chunk, and yield the outcomes in the chunks' order.

    Only a few chunks per worker are read ahead. `work` is pickled once for each worker, so it may
    carry a model's bytes; it should load the model through a cache at module level. Without a
    `scheduler`, a single chunk or a single process runs in this process, unless it must be `apart`,
    as work that cannot be interrupted must. Close the iterator (`contextlib.closing`) to stop the
    workers at once when leaving early.
    """
    chunks = iter(chunks)
    first = list(islice(chunks, max(processes, 2)))
    size = min(processes, len(first))
    if not first or (not scheduler and not apart and size == 1):
        for chunk in chain(first, chunks):
            checkpoint()
            yield work(chunk)
        return
    with _cluster(work, scheduler) if scheduler else _local(work, size) as pool:
        running: deque[Any] = deque()
        waiting = chain(first, chunks)
        while True:
            room = max(pool.size(), 1) * _CHUNKS_PER_WORKER - len(running)
            running.extend(pool.submit(chunk) for chunk in islice(waiting, max(room, 0)))
            if not running:
                return
            checkpoint()
            try:
                outcome = running[0].result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if not pool.size():
                    progress("Waiting for the cluster's workers", 0)
            else:
                running.popleft()
                yield outcome


def _start_worker(work: Callable[[Any], Any], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C means
    silence = os.open(os.devnull, os.O_WRONLY)  # a library's warning would garble the TUI
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    _received.append(work)
    threading.Thread(target=_leave_with, args=[parent], daemon=True).start()


def _leave_with(parent: int) -> None:
    """End this worker when its parent ends, since a parent that is killed cannot do so."""
    import psutil

    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)


def _run_received(chunk: Any) -> Any:
    return _received[0](chunk)


@contextmanager
def _local(work: Callable[[Any], Any], size: int) -> Iterator[_Pool]:
    # Unlike multiprocessing, loky starts a worker without running the user's script again.
    from loky import ProcessPoolExecutor

    # loky restarts a worker whose memory has grown, as it does with spaCy. That needs no warning.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped) while")
    start = {"initializer": _start_worker, "initargs": (work, os.getpid())}
    try:
        with ExitStack() as running, ExitStack() as starting:
            # Starting a process hands on sys.stderr, which in Textual is not a real file.
            starting.enter_context(redirect_stderr(sys.__stderr__))
            executor = ProcessPoolExecutor(size, env=_ONE_THREAD, **start)
            running.callback(executor.shutdown, kill_workers=True)

            def submit(chunk: Any) -> Any:
                with starting:  # the first chunk starts the workers
                    return executor.submit(_run_received, chunk)

            yield _Pool(submit, lambda: size)
    except BrokenExecutor:
        raise WorkbenchError(
            "A worker process died, perhaps because memory ran out. Close other programs and retry."
        ) from None


def _run_sent(work: Callable[[Any], Any], chunk: "_Sealed") -> Any:
    return work(chunk.content)


@dataclass
class _Sealed:
    """A wrapper that keeps Dask from searching a chunk's lists and tuples for tasks."""

    content: Any


@contextmanager
def _cluster(work: Callable[[Any], Any], address: str) -> Iterator[_Pool]:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise WorkbenchError(
            "--scheduler needs the extra 'cluster'. In workbench's folder, run: "
            'pip install ".[cluster]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkbenchError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    try:
        with warnings.catch_warnings():
            # Scattered data would be lost with its worker. A task stays with the scheduler.
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = client.submit(getattr, _Sealed(work), "content", pure=False)
        yield _Pool(
            lambda chunk: client.submit(_run_sent, sent, _Sealed(chunk), pure=False),
            lambda: sum(client.nthreads().values()),
        )
    except distributed.KilledWorker:
        raise WorkbenchError(
            "One chunk killed several of the cluster's workers in turn. Give them more memory."
        ) from None
    except ImportError as error:
        raise WorkbenchError(
            f"The cluster lacks a package ({error}). Install the same workbench there as here."
        ) from None
    except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
        raise WorkbenchError(f"The work on {address} broke off ({error}). Try again.") from None
    finally:
        client.close()
