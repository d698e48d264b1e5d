"""Adding the demo to a workspace. A corpus or session of the same name is left as it is."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from workbench.api import Workspace
from workbench.core.task import checkpoint
from workbench.sessions.file import editing, read_session, session_path
from workbench.sessions.study import Study

DEMO_CORPUS = "sotu"
DEMO_SESSION = "demo"
DEMO_QUERY = '[pos="MD"] "be" verb:[pos="VBN"]'
_FILES = Path(str(files("workbench.demo")))


def run_new_steps(workspace: Workspace) -> None:
    """Run the demo's steps that have no result yet, and save each result at once."""
    study = Study(workspace.folder, DEMO_SESSION)
    for name in [step.name for step in study.file.steps if not step.result]:
        checkpoint()
        study.accept([name])


def add_demo(workspace: Workspace) -> None:
    if DEMO_CORPUS not in workspace.corpora():
        workspace.run("import", DEMO_CORPUS, _FILES / "sotu.parquet")
    path = session_path(workspace.folder, DEMO_SESSION)
    if not path.exists():
        with editing(path) as session:
            session.take_study(read_session(_FILES / "demo.toml"))
            if find_spec("glmm") is None:  # it has no build for Intel Macs
                session.steps = [step for step in session.steps if "formula" not in step.parameters]
