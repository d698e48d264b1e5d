"""NUTS through stanli or PyStan, in a subprocess.

Neither can share a process with a TUI. PyStan prints, forks and runs an event loop of its own, and
stanli can be interrupted only in the main thread.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.task import interruptible, progress
from workbench.stats.stan.convergence import Convergence

CHAINS = 4
Sampler = Literal["stanli", "stan"]  # stanli interprets a program; PyStan compiles it
_WITHOUT = "--engine stanli runs the same model without it."
_ADVICE: dict[Sampler, str] = {
    "stanli": "--engine exact works without it.",
    "stan": "It needs a working C++ compiler, Python's header files and 4 GB of memory. "
    + _WITHOUT,
}


@dataclass(frozen=True)
class Job:
    """One data set. `starts` has one point a chain, or none for Stan's random ones."""

    data: Mapping[str, Any]
    wanted: Sequence[str]  # the variables to bring back
    starts: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True)
class Effort:
    warmup: int = 1000
    draws: int = 1000  # in each chain
    acceptance: float = 0.8  # Stan's adapt_delta


@dataclass(frozen=True)
class Sample:
    draws: dict[str, Floats]  # each by element, chain and iteration
    convergence: Convergence


def require_stan(sampler: Sampler) -> None:
    """Say what is needed, if this sampler cannot run here."""
    if sampler == "stanli":
        if find_spec("stanli") is None:
            raise WorkbenchError(
                "Stan needs the package stanli (pip install stanli), which exists for macOS, Linux "
                f"and Windows on x86-64. {_ADVICE[sampler]}"
            )
        return
    if find_spec("stan") is None or find_spec("httpstan") is None:
        raise WorkbenchError(
            "--engine stan needs PyStan 3 (pip install pystan), which exists for Linux on x86-64 "
            f"and for Apple silicon. {_WITHOUT}"
        )
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "c++")[0]
    if shutil.which(compiler) is None:
        raise WorkbenchError(
            f"PyStan needs a C++ compiler, and '{compiler}' was not found. Install one (apt "
            f"install g++, or xcode-select --install), or name yours in CXX. {_WITHOUT}"
        )


def sample(
    sampler: Sampler, program: str, jobs: Sequence[Job], seed: int, effort: Effort
) -> list[Sample]:
    """Sample each job. PyStan compiles the program on first use, and keeps it in its cache."""
    require_stan(sampler)
    if not jobs:
        return []
    request = {
        "sampler": sampler,
        "program": program,
        "jobs": [
            {**vars(job), **vars(effort), "chains": CHAINS, "seed": (seed + number) % 2**31}
            for number, job in enumerate(jobs)
        ],
    }
    with tempfile.TemporaryDirectory(prefix="stan", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        text = json.dumps(request, default=lambda array: array.tolist())
        (folder / "request.json").write_text(text, encoding="utf-8")
        _run_worker(sampler, folder, len(jobs))
        return [_read_sample(folder / f"{number}.npz") for number in range(len(jobs))]


def sample_until_converged(
    sampler: Sampler, program: str, jobs: Sequence[Job], seed: int, effort: Effort
) -> list[Sample]:
    """`sample`, and once more with longer chains and smaller steps for the jobs that need it."""
    samples = sample(sampler, program, jobs, seed, effort)
    again = [number for number, found in enumerate(samples) if not found.convergence.reached]
    harder = Effort(2 * effort.warmup, 2 * effort.draws, 0.99)
    retried = sample(sampler, program, [jobs[number] for number in again], seed, harder)
    for number, found in zip(again, retried, strict=True):
        samples[number] = found
    return samples


def _read_sample(path: Path) -> Sample:
    with np.load(path) as file:
        draws = dict(file)
    divergent = draws.pop("divergent__")
    return Sample(draws, Convergence.of(np.concatenate(list(draws.values())), divergent))


def _run_worker(sampler: Sampler, folder: Path, jobs: int) -> None:
    # Debugging symbols would only add to the compiler's time and memory.
    flags = f"{os.environ.get('CPPFLAGS', '')} -g0"
    with subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder), "CPPFLAGS": flags},
        start_new_session=True,
        encoding="utf-8",
    ) as worker:

        def stop() -> None:
            with suppress(ProcessLookupError, PermissionError):  # macOS, if only a zombie is left
                if sys.platform == "win32":  # only stanli runs there, and its chains are threads
                    worker.kill()
                else:
                    os.killpg(worker.pid, signal.SIGKILL)

        def outlast() -> None:
            # The chains inherit the worker's output, so its own end does not close that pipe.
            worker.wait()
            stop()

        threading.Thread(target=outlast, daemon=True).start()
        try:
            with interruptible(stop):
                _follow(sampler, worker.stdout or (), jobs)
        finally:
            stop()


def _follow(sampler: Sampler, reports: Iterable[str], jobs: int) -> None:
    for line in reports:
        word, _, reason = line.strip().partition(" ")
        if word == "done":
            return
        if word == "failed":
            raise WorkbenchError(f"Stan failed: {reason[:300]}\n{_ADVICE[sampler]}")
        if word == "compiling":
            progress("Compiling the Stan model (only this once)", 0)
        else:
            progress("Sampling with Stan", int(word), jobs)
    raise WorkbenchError(
        f"Stan's process was killed, perhaps for want of memory. {_ADVICE[sampler]}"
    )
