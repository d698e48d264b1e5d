"""Workspace and Corpus, as Python users see them. Every command is a method of one or both."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import polars as pl

from workbench.core import result
from workbench.core.commands import command
from workbench.core.errors import WorkbenchError
from workbench.core.figure_style import Restyling
from workbench.core.files import user_path
from workbench.engine.context import STEP, Context
from workbench.engine.query_file import with_query_read
from workbench.engine.running import execute
from workbench.output.figures import matplotlib_figure, save_figure
from workbench.output.tables import save_table
from workbench.sessions.study import Study
from workbench.signatures import Method, corpus_method, corpus_methods, workspace_methods
from workbench.store.folder import Folder

if TYPE_CHECKING:
    import matplotlib.figure

    from workbench.methods import CorpusMethods, WorkspaceMethods
else:  # the methods are made when they are used, so that only their own modules are imported
    CorpusMethods = WorkspaceMethods = object

PathName = str | os.PathLike[str]


class Result(result.Result):
    """The tables, figures and notes that a command returns.

    `table` is the main table, and `result["stages"]` is another one. `lines(row)` gives the
    concordance of the hits that a row counts.
    """

    def save(self, path: PathName, table: str | None = None) -> None:
        """Write a table as .csv, .tsv, .xlsx, .parquet or .json."""
        save_table(self.rows(table), user_path(path))

    def plot(self, path: PathName, figure: str | None = None, **style: Any) -> None:
        """Draw a figure as .svg, .pdf or .png. `style` is as for `figure`."""
        save_figure(self.figure_data(figure).with_settings(style), user_path(path))

    def figure(self, name: str | None = None, **style: Any) -> "matplotlib.figure.Figure":
        """A figure, by default the first, as a matplotlib figure that you can change and save.

        `style` is any of `title`, `x_label`, `y_label`, `figure_size` and `greyscale`.
        """
        return matplotlib_figure(self.figure_data(name).with_settings(style))

    def lines(self, row: int, table: str | None = None, column: str | None = None) -> "Result":
        """The concordance of the hits that a row, or one column of it, counts."""
        return Result(**vars(super().lines(row, table, column)))

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from workbench.output.notebook import result_html

        return result_html(self)


def _function(method: Method, run: Callable[..., Result]) -> Callable[..., Any]:
    """A function with the method's signature and docstring. `run` takes the command name first."""

    def function(*arguments: Any, **options: Any) -> Result | pl.DataFrame:
        outcome = run(method.command.name, *arguments, **options)
        return outcome.table if method.returns_frame else outcome

    function.__name__ = function.__qualname__ = method.name
    function.__doc__ = method.docstring
    vars(function)["__signature__"] = method.signature
    return function


class Workspace(WorkspaceMethods):
    """A folder of corpora, models, codings and sessions.

    The default `folder` is $WORKBENCH_WORKSPACE if that is set, and otherwise the platform's user
    data folder. With `session`, every analysis is recorded in that session. Every command is a
    method: `session run` is `session_run`, and so on.
    """

    def __init__(self, folder: PathName | None = None, session: str | None = None) -> None:
        self.folder = Folder(folder)
        self._session = session

    def corpora(self) -> list[str]:
        """The names of the corpora."""
        return self.folder.names("corpus")

    def corpus(self, name: str) -> "Corpus":
        """A corpus, whose methods are the commands that start with a corpus."""
        return Corpus(self, self.folder.corpus(name).name)

    def step(self, session: str, name: str) -> Result:
        """The result of one step of a session."""
        return Result(**vars(Study(self.folder, session).result(name)))

    def run(self, name: str, /, *arguments: Any, **options: Any) -> Result:
        """Run a command by its name. An analysis also takes `session`, `step` and `note`."""
        found = command(name)
        declared = found.parameters
        positional = dict(zip(declared.positional, arguments, strict=False))
        if len(arguments) > len(declared.positional) or positional.keys() & options.keys():
            names = ", ".join(declared.positional) or "nothing"
            raise WorkbenchError(
                f"{found.python_name} takes {names} by position, and the rest by name."
            )
        restyling = Restyling.taken_from(options, declared)
        session = step = note = None
        if found.is_analysis:
            session = options.pop("session", self._session)
            step, note = options.pop("step", None), options.pop("note", None)
            if (step or note) and not session:
                raise WorkbenchError("--step and --note can only be used with --session.")
        values = with_query_read(declared, positional | options)
        if "session" in declared.model_fields and str(values.get("query")).startswith(STEP):
            values.setdefault("session", self._session)  # where `code set` finds that step
        parameters = declared.parse(values, read_files=declared.model_fields)
        if session:
            outcome = Study(self.folder, session, create=True).record(
                found, parameters, step, note or "", restyling
            )
        else:
            outcome = execute(Context(self.folder), found, parameters)
            restyling.apply(outcome.figures)
        return Result(**vars(outcome))

    if not TYPE_CHECKING:  # a type checker would take any name for a method

        def __getattr__(self, name):
            if method := workspace_methods().get(name):
                return _function(method, self.run)
            raise AttributeError(f"A workspace has no method '{name}'. dir() lists its methods.")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *workspace_methods()})

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder.path)!r})"


class Corpus(CorpusMethods):
    """One corpus. Each command that starts with a CORPUS is a method: `search`, `frequency`..."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.name = name

    @property
    def documents(self) -> pl.DataFrame:
        """One row for each document, with its year, size and metadata."""
        return self.workspace.folder.corpus(self.name).documents

    def __len__(self) -> int:
        """The number of tokens."""
        return self.workspace.folder.corpus(self.name).size

    def _run(self, name: str, /, *arguments: Any, **options: Any) -> Result:
        return self.workspace.run(name, self.name, *arguments, **options)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if method := corpus_method(name):
                return _function(method, self._run)
            raise AttributeError(f"A corpus has no method '{name}'. dir() lists its methods.")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *corpus_methods()})

    def __repr__(self) -> str:
        return f"Corpus({self.name!r}: {len(self):,} tokens in {self.documents.height:,} documents)"
