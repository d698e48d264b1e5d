import asyncio
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.corpora import ROOT
from tests.sampling import need_stan
from tests.series import logistic, simulate
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.task import Task
from workbench.stats.growth.fit import fit_curve
from workbench.stats.growth.nuts import PROGRAM, sample_curves
from workbench.stats.stan import sampler

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
UNGUARDED_SCRIPT = """
import numpy as np
from tests.series import logistic, simulate
from workbench.stats.growth.fit import fit_curve
from workbench.stats.growth.nuts import sample_curves
fit = fit_curve(simulate(np.random.default_rng(1), logistic(1900, 0.1, 5e-5)))
print(round(sample_curves("{engine}", [fit], 1, {draws})[0].posterior.midpoint.mean(), -1))
"""


@pytest.fixture(params=["stanli", "stan"])
def engine(request):
    need_stan(request.param)
    return request.param


@pytest.fixture
def fit():
    return fit_curve(simulate(np.random.default_rng(1), logistic(1900, 0.1, 5e-5)))


@pytest.fixture
def scratch(monkeypatch):
    """Stan's temporary folders go here. Its name is short, since sockets are made inside."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        monkeypatch.setattr(tempfile, "tempdir", name)
        monkeypatch.setenv("TMPDIR", name)
        yield Path(name)


def working_in(folder):
    """The names of the processes whose working directory is under a folder."""
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                names.append((process / "comm").read_text("utf-8").strip())
    return names


def is_sampling(engine, folder):
    """PyStan's chains are processes, and stanli's are threads."""
    return len(working_in(folder)) > (2 if engine == "stan" else 0)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def cancel_when(condition, work):
    """Work in a thread beside a running event loop, as under Textual."""
    task = Task()

    def in_task():
        with task:
            work()

    async def session():
        working = asyncio.create_task(asyncio.to_thread(in_task))
        await asyncio.to_thread(wait_until, lambda: condition() or working.done())
        task.cancel()
        await working

    with pytest.raises(Cancelled):
        asyncio.run(session())


def test_draws_repeat_with_their_seed_and_nothing_is_printed_or_left(engine, fit, capfd, scratch):
    before = set(scratch.iterdir())  # on Windows, the files of capfd can be seen
    one, again, other = (sample_curves(engine, [fit], n)[0].posterior.midpoint for n in (1, 1, 2))
    assert (one == again).all()
    assert (one != other).any()
    assert capfd.readouterr() == ("", "")
    assert set(scratch.iterdir()) == before


@on_linux
def test_cancelling_stops_the_chains(engine, fit, scratch):
    sample_curves(engine, [fit], 1)
    cancel_when(
        lambda: is_sampling(engine, scratch), lambda: sample_curves(engine, [fit], 1, 1_000_000)
    )
    wait_until(lambda: not working_in(scratch))


@on_linux
def test_cancelling_stops_the_compiler(fit, scratch, monkeypatch, tmp_path):
    need_stan("stan")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    compilers = {"cc1plus", "clang", "clang++"}
    cancel_when(
        lambda: compilers & set(working_in(scratch)), lambda: sample_curves("stan", [fit], 1)
    )
    wait_until(lambda: not working_in(scratch))
    assert not list(tmp_path.rglob("compiled"))


def test_a_script_needs_no_main_guard(engine):
    command = [sys.executable, "-c", UNGUARDED_SCRIPT.format(engine=engine, draws=1000)]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "1900.0\n"


@on_linux
def test_a_killed_parent_leaves_no_orphan(engine, fit, scratch):
    sample_curves(engine, [fit], 1)
    command = [sys.executable, "-c", UNGUARDED_SCRIPT.format(engine=engine, draws=1_000_000)]
    with subprocess.Popen(command, cwd=ROOT) as parent:
        try:
            wait_until(lambda: is_sampling(engine, scratch))
        finally:
            parent.kill()
    wait_until(lambda: not working_in(scratch))
    assert not list(scratch.iterdir())


def test_a_failure_inside_stan_is_an_error_of_ours(engine):
    with pytest.raises(WorkbenchError, match="Stan failed"):
        sampler.sample(
            engine, PROGRAM.read_text("utf-8"), [sampler.Job({}, ["slope"])], 1, sampler.Effort()
        )


def test_stanli_needs_no_compiler(fit, monkeypatch, tmp_path):
    need_stan("stanli")
    monkeypatch.setenv("CXX", "no-such-compiler")
    if sys.platform != "win32":
        monkeypatch.setenv("PATH", str(tmp_path))
    assert sample_curves("stanli", [fit], 1)[0].convergence.reached


def test_a_missing_compiler_is_named(fit, monkeypatch):
    need_stan("stan")
    monkeypatch.setenv("CXX", "no-such-compiler -O2")
    with pytest.raises(WorkbenchError, match=r"needs a C\+\+ compiler.*'no-such-compiler'"):
        sample_curves("stan", [fit], 1)
