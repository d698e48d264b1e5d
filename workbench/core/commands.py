"""Finding the commands: every module of workbench.analyses and workbench.actions is one.

analyses/passive_lag.py is `passive-lag`, actions/session/run.py is `session run`, and
actions/import_.py is `import`. The first line of a module is its summary, so that listing the
commands imports none of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core.errors import WorkbenchError, unknown

if TYPE_CHECKING:
    from workbench.core.result import Result
    from workbench.core.step import Parameters

_ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Command:
    name: str
    module: str
    path: Path

    @property
    def is_analysis(self) -> bool:
        return self.module.startswith("workbench.analyses.")

    @property
    def python_name(self) -> str:
        return (
            "import_corpus"
            if self.name == "import"
            else self.name.replace(" ", "_").replace("-", "_")
        )

    @cached_property
    def summary(self) -> str:
        with self.path.open(encoding="utf-8") as file:
            return file.readline().strip().strip('"')

    @cached_property
    def run(self) -> Callable[[Any, Any], "Result"]:
        function: Callable[[Any, Any], Result] = import_module(self.module).run
        return function

    @cached_property
    def parameters(self) -> type["Parameters"]:
        declared: type[Parameters] = list(self.run.__annotations__.values())[1]
        return declared


@cache
def commands() -> dict[str, Command]:
    found = {}
    for package in ("analyses", "actions"):
        for path in (_ROOT / package).rglob("[!_]*.py"):
            parts = path.relative_to(_ROOT).with_suffix("").parts
            if "shared" not in parts:
                name = " ".join(part.rstrip("_").replace("_", "-") for part in parts[1:])
                found[name] = Command(name, ".".join(["workbench", *parts]), path)
    return dict(sorted(found.items()))


def command(name: str) -> Command:
    if name not in commands():
        raise WorkbenchError(unknown("command", name, commands()))
    return commands()[name]
