"""The methods section: the corpora, and for each step what was searched and how it was analysed."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec

from workbench.core.phrases import listing
from workbench.core.version import VERSION
from workbench.core.wording import counted
from workbench.sessions.entries import StepEntry
from workbench.sessions.methods.material import describe_design, describe_material
from workbench.sessions.methods.text import MethodsText
from workbench.sessions.study import Study, analysis


def methods_section(
    study: Study, steps: Sequence[StepEntry], sections: Mapping[str, int]
) -> tuple[list[str], list[str]]:
    """Its paragraphs and its references. `sections` has the number of each step that is reported.

    A sentence that holds for several steps is written once, and later steps refer to it.
    """
    inputs = {key for step in steps for key in study.run(step.name).inputs}
    corpora = sorted(key.removeprefix("corpus:") for key in inputs if key.startswith("corpus:"))
    opening = [_corpus_sentences(study, name) for name in corpora]
    paragraphs = [" ".join([*opening, f"All results were computed with workbench {VERSION}."])]
    papers: set[str] = set()
    said_for: dict[str, str] = {}
    for step in steps:
        is_reported = step.name in sections
        if not is_reported and step.analysis == "search":
            continue  # the steps that use its hits describe them
        name = f"section {sections[step.name]}" if is_reported else f"the step {step.name}"
        material, text = _step_methods(study, step, sections, names_corpus=len(corpora) > 1)
        papers.update(text.papers)
        sentences = [sentence for sentence in text.sentences if sentence not in said_for]
        earlier = dict.fromkeys(said_for[each] for each in text.sentences if each in said_for)
        if earlier:
            method = "The rest of the method" if sentences else "The method"
            sentences.append(f"{method} was as for {listing(earlier)}.")
        said_for = dict.fromkeys(text.sentences, name) | said_for
        paragraphs.append(" ".join([f"{name[0].upper()}{name[1:]}.", *material, *sentences]))
    return paragraphs, sorted(papers, key=str.casefold)


def _step_methods(
    study: Study, step: StepEntry, sections: Mapping[str, int], *, names_corpus: bool
) -> tuple[list[str], MethodsText]:
    """The sentences on a step's data, and those on its method."""
    found, run = analysis(step.analysis), study.run(step.name)
    options = found.parameters.parse(run.parameters)
    material, text = MethodsText(), MethodsText()
    describe_material(material, study, options, run.result, sections, names_corpus=names_corpus)
    module = f"{__package__}.{found.python_name}"
    if find_spec(module):
        import_module(module).describe(text, options, run.result)
    if not text.papers and found.parameters.papers:
        text.say(f"The method follows {listing(map(text.cite, found.parameters.papers))}.")
    describe_design(text, options, run.result)
    return material.sentences, text


def _corpus_sentences(study: Study, name: str) -> str:
    corpus = study.folder.corpus(name)
    years = corpus.documents["year"].drop_nulls().sort()
    dated = f", dated {years[0]} to {years[-1]}" if len(years) else ""
    sentences = (
        f"The corpus {name} has {counted(corpus.size, 'token')} in "
        f"{counted(corpus.documents.height, 'document')}{dated}."
    )
    if model := corpus.facts.get("pipeline", {}).get("model"):
        sentences += f" It was annotated automatically with the spaCy model {model}."
    return sentences
