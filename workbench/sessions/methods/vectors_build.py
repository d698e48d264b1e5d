"""The methods of `vectors build`."""

from workbench.analyses.semantics.vectors.build import Build
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText, counted_items, texts_where

_PRESETS = {"verbs": papers.PERIODIZATION, "contexts": papers.TOKEN_SPACES}
_WEIGHTS = {
    "ppmi": "were weighted by positive pointwise mutual information",
    "pmi": "were weighted by pointwise mutual information",
    "count": "were not weighted",
}


def describe(methods: MethodsText, options: Build, result: Result) -> None:
    settings, sizes = dict(result["settings"].rows()), result.table.row(0, named=True)
    contexts = {
        "window": f"the words within {settings['window']} tokens",
        "reduced": f"the {settings['window']} nearest context words on each side",
        "dependency": "their heads and dependents",
    }[settings["context_kind"]]
    source = f" in {texts_where(options.where)}" if options.where else ""
    reduced = ""
    if settings["dimensions"] != "0":
        reduced = (
            f", and reduced to {sizes['dimensions']:,} dimensions by singular value decomposition"
        )
    methods.say(
        f"Vectors for {sizes['words']:,} {counted_items(settings['attribute'])} were built from "
        f"their co-occurrences with {contexts}{source}. The counts "
        f"{_WEIGHTS[settings['weighting']]}{reduced}."
    )
    if options.preset in _PRESETS:
        methods.say(f"The settings were based on {methods.cite(_PRESETS[options.preset])}.")
