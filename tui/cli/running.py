"""Carrying out what the command line asked for."""

import sys

from workbench.api import Workspace
from workbench.core.commands import command
from workbench.core.errors import WorkbenchError
from workbench.core.files import user_path
from workbench.core.task import Task
from workbench.output.figures import FIGURE_ENDINGS
from workbench.output.tables import TABLE_WRITERS
from workbench.output.target import check_target
from workbench.sessions.study import Study

from ..demo import DEMO_SESSION, add_demo
from .arguments import DEMO, Request
from .printing import Progress, print_result, print_step


def carry_out(request: Request) -> int:
    workspace = Workspace(request.workspace)
    interactive = sys.stdin.isatty() and sys.stdout.isatty()
    if request.command == DEMO:
        with Progress() as progress, Task(progress):
            add_demo(workspace)
        if not interactive:
            return _print_session(workspace, DEMO_SESSION)
    if request.command in (None, DEMO):
        if not interactive:
            raise WorkbenchError(
                "The terminal UI needs a terminal. `workbench --help` lists the commands."
            )
        from ..app import WorkbenchApp

        WorkbenchApp(workspace, demo=request.command == DEMO).run()
        return 0
    return _run_command(workspace, request)


def _run_command(workspace: Workspace, request: Request) -> int:
    for path, endings in ((request.output, TABLE_WRITERS), (request.plot, FIGURE_ENDINGS)):
        if path:
            check_target(user_path(path), endings)
    name = str(request.command)
    # Asking for a table can imply the settings that make it.
    implied = getattr(command(name).parameters, "settings_for_table", {}).get(request.table, {})
    with Progress() as progress, Task(progress):
        result = workspace.run(name, **(implied | request.values))
        result.rows(request.table)  # refuses an unknown table before any file is written
        if request.plot:
            result.plot(request.plot, request.values.get("figure"))
        if request.output:
            result.save(request.output, request.table)
    print_result(result, request.table, is_saved=bool(request.output))
    if result.failure:
        raise WorkbenchError(result.failure)
    return 0


def _print_session(workspace: Workspace, name: str) -> int:
    study = Study(workspace.folder, name)
    for step in study.file.steps:
        result = study.result(step.name)
        print(
            f"\n== {step.name} ({step.analysis}): {len(result):,} rows ==\n{step.note}\n",
            flush=True,
        )
        print_step(result, 10)
    if new := [step.name for step in study.file.steps if not step.result]:
        study.accept(new)
    return 0
