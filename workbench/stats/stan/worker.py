"""The process in which Stan runs. `sampler` starts it as a script, in a folder of its own.

It reads request.json there, and writes NUMBER.npz for each job. What it is doing goes to standard
output, one line at a time; whatever Stan prints goes to standard error.
"""

import json
import os
import shutil
import signal
import sys
import threading
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

import numpy as np

Job = dict[str, Any]  # the fields of a `Job` and an `Effort`, with the chains and the seed
Draws = dict[str, Any]  # for each variable, an array by element, chain and iteration
DIVERGENT = "divergent__"


def end_with_parent(pipe: int, folder: Path) -> None:
    """The pipe closes when the parent dies, however it dies. Take chains and compiler along."""
    os.read(pipe, 1)
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def stand_in_for_pkg_resources() -> None:
    """PyStan 3.10.0 looks for plug-ins with it, and new versions of setuptools lack it.

    We use no plug-in. An old setuptools needs its own pkg_resources, so that one is left alone.
    """
    if find_spec("pkg_resources"):
        return
    module = ModuleType("pkg_resources")
    vars(module).update(EntryPoint=object, iter_entry_points=lambda group: ())
    sys.modules[module.__name__] = module


def compile_once(program: str, data: dict[str, Any], report: TextIO) -> None:
    import httpstan.cache
    import httpstan.models
    import stan
    from filelock import FileLock

    name = httpstan.models.calculate_model_name(program)
    folder = httpstan.cache.model_directory(name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # httpstan would load the half-written library of a compilation that was cancelled.
    whole = folder / "compiled"
    with FileLock(httpstan.cache.cache_directory() / f"{folder.name}.lock"):
        if not whole.exists():
            print("compiling", file=report, flush=True)
            httpstan.cache.delete_model_directory(name)
            stan.build(program, data=data)
            whole.touch()


def pystan_draws(program: str, job: Job, folder: Path) -> Draws:
    import httpstan.cache
    import stan

    # httpstan would keep every seeded fit in the user's cache for ever.
    httpstan.cache.fit_path = lambda name: folder / "fits" / f"{Path(name).name}.jsonlines.gz"
    fit = stan.build(program, data=job["data"], random_seed=job["seed"]).sample(
        num_chains=job["chains"],
        num_warmup=job["warmup"],
        num_samples=job["draws"],
        delta=job["acceptance"],
        **({"init": job["starts"]} if job["starts"] else {}),
    )
    shutil.rmtree(folder / "fits", ignore_errors=True)
    return {
        name: np.reshape(fit[name], (-1, job["draws"], job["chains"])).transpose(0, 2, 1)
        for name in [*job["wanted"], DIVERGENT]
    }


def stanli_draws(program: str, job: Job) -> Draws:
    import stanli

    model = stanli.Model(stan_code=program, data=job["data"], seed=job["seed"])
    fit = model.sample(
        chains=job["chains"],
        warmup=job["warmup"],
        samples=job["draws"],
        delta=job["acceptance"],
        inits=[model.unconstrain(start) for start in job["starts"]] or None,
        seed=job["seed"],
        refresh=0,
    )
    return {
        name: np.reshape(fit[name], (job["chains"], job["draws"], -1)).transpose(2, 0, 1)
        for name in [*job["wanted"], DIVERGENT]
    }


def sample_jobs(folder: Path, report: TextIO) -> None:
    request = json.loads((folder / "request.json").read_bytes())
    program, compiled = request["program"], request["sampler"] == "stan"
    if compiled:
        stand_in_for_pkg_resources()
        compile_once(program, request["jobs"][0]["data"], report)
    for number, job in enumerate(request["jobs"]):
        print(number, file=report, flush=True)
        draws = pystan_draws(program, job, folder) if compiled else stanli_draws(program, job)
        np.savez(folder / f"{number}.npz", allow_pickle=False, **draws)


def main() -> None:
    folder = Path.cwd()
    parent, report = os.dup(0), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    # On Windows, loading a library waits for as long as a thread is reading standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    watcher = threading.Thread(target=end_with_parent, args=(parent, folder), daemon=True)
    watcher.start()
    try:
        sample_jobs(folder, report)
    except Exception as error:
        print("failed", *f"{type(error).__name__}: {error}".split(), file=report, flush=True)
    else:
        print("done", file=report, flush=True)
    finally:
        watcher.join()  # the parent ends this process; if it died first, the watcher cleans up


if __name__ == "__main__":
    main()
