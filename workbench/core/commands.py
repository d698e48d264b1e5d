"""The commands, and the module that holds each.

Such a module has a function `run(context, parameters)`, and its first line is the command's
summary. So listing the commands imports none of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown

if TYPE_CHECKING:
    from workbench.core.result import Result
    from workbench.core.step import Parameters

_ROOT = Path(__file__).parent.parent

_MODULES = {
    "search": "analyses.search",
    "sql": "analyses.sql",
    "frequency": "analyses.frequency",
    "spellings": "analyses.spellings",
    "dispersion": "analyses.dispersion",
    "collexemes": "analyses.association.collexemes",
    "collocates": "analyses.association.collocates",
    "keywords": "analyses.association.keywords",
    "sketch": "analyses.association.sketch",
    "periodize": "analyses.periodization.periodize",
    "alternation": "analyses.variation.alternation",
    "growth": "analyses.variation.growth",
    "wordlist": "analyses.ngrams.wordlist",
    "divergence": "analyses.ngrams.divergence",
    "trends": "analyses.ngrams.trends",
    "surprisal": "analyses.ngrams.surprisal",
    "usages": "analyses.semantics.usages",
    "priming": "analyses.semantics.priming",
    "frames": "analyses.verbs.frames",
    "emerging": "analyses.verbs.emerging",
    "passive-lag": "analyses.verbs.passive_lag",
    "probe": "analyses.language_models.probe",
    "similar": "analyses.language_models.similar",
    "vectors build": "analyses.semantics.vectors.build",
    "vectors contexts": "analyses.semantics.vectors.contexts",
    "vectors neighbours": "analyses.semantics.vectors.neighbours",
    "vectors similarity": "analyses.semantics.vectors.similarity",
    "meaning-change": "analyses.semantics.change.meaning_change",
    "check": "actions.check",
    "import": "actions.importing.import_",
    "code agreement": "actions.code.agreement",
    "code export": "actions.code.export",
    "code import": "actions.code.import_",
    "code list": "actions.code.list",
    "code remove": "actions.code.remove",
    "code set": "actions.code.set",
    "code show": "actions.code.show",
    "corpus annotate": "actions.corpus.annotate",
    "corpus design": "actions.corpus.design",
    "corpus export": "actions.corpus.export",
    "corpus extend": "actions.corpus.extend",
    "corpus list": "actions.corpus.list",
    "corpus redate": "actions.corpus.redate",
    "corpus remove": "actions.corpus.remove",
    "corpus rename": "actions.corpus.rename",
    "corpus show": "actions.corpus.show",
    "corpus sizes": "actions.corpus.sizes",
    "corpus text": "actions.corpus.text",
    "ngrams import": "actions.ngrams_import",
    "session diff": "actions.session.diff",
    "session edit": "actions.session.edit",
    "session export": "actions.session.export",
    "session import": "actions.session.import_",
    "session list": "actions.session.list",
    "session remove": "actions.session.remove",
    "session report": "actions.session.report",
    "session run": "actions.session.run",
    "session show": "actions.session.show",
    "spelling apply": "actions.spelling.apply",
    "spelling correct": "actions.spelling.correct",
    "spelling doubtful": "actions.spelling.doubtful",
    "spelling learn": "actions.spelling.learn",
    "spelling list": "actions.spelling.list",
    "spelling remove": "actions.spelling.remove",
    "subcorpus list": "actions.subcorpus.list",
    "subcorpus remove": "actions.subcorpus.remove",
    "subcorpus save": "actions.subcorpus.save",
    "vectors export": "actions.vectors.export",
    "vectors import": "actions.vectors.import_",
    "vectors list": "actions.vectors.list",
    "vectors remove": "actions.vectors.remove",
}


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
    return {
        name: Command(name, f"workbench.{module}", _ROOT / f"{module.replace('.', '/')}.py")
        for name, module in sorted(_MODULES.items())
    }


def command(name: str) -> Command:
    if name not in commands():
        raise WorkbenchError(unknown("command", name, commands()))
    return commands()[name]
