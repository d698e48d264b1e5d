"""Search dated corpora and measure how a language changes. Start from `Workspace`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workbench.core.errors import WorkbenchError
from workbench.core.version import VERSION

if TYPE_CHECKING:
    from workbench.api import Corpus, Workspace

__version__ = VERSION
__all__ = ["Corpus", "WorkbenchError", "Workspace"]


def __getattr__(name: str) -> Any:
    # Late, so that `workbench --help` does not wait for DuckDB and Polars.
    if name in __all__:
        return getattr(import_module("workbench.api"), name)
    raise AttributeError(name)
