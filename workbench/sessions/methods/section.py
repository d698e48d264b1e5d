"""The methods section: the corpora, and for each step what was searched and how it was analysed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from workbench.annotation.parsing import NO_MODEL
from workbench.core.phrases import listing
from workbench.core.version import VERSION
from workbench.core.wording import counted
from workbench.sessions.entries import StepEntry
from workbench.sessions.methods.material import describe_design, describe_material
from workbench.sessions.methods.text import MethodsText
from workbench.sessions.study import Study, analysis
from workbench.store.line_facts import LineFacts
from workbench.store.lines import holds_lines


@dataclass
class _StepMethods:
    """What is said about one step. `name` is how other paragraphs refer to it."""

    name: str
    material: list[str]
    method: list[str]
    design: list[str]
    papers: list[str]


def methods_section(
    study: Study, steps: Sequence[StepEntry], sections: Mapping[str, int]
) -> tuple[list[str], list[str]]:
    """Its paragraphs and its references. `sections` has the number of each step that is reported.

    A search without a section is described by the steps that use its hits.
    """
    inputs = {key for step in steps for key in study.run(step.name).inputs}
    corpora = sorted(key.removeprefix("corpus:") for key in inputs if key.startswith("corpus:"))
    described = [
        _step_methods(study, step, sections, names_corpus=len(corpora) > 1)
        for step in steps
        if step.name in sections or step.analysis != "search"
    ]
    opening = [_corpus_sentences(study, name) for name in corpora]
    designs = Counter(" ".join(each.design) for each in described if each.design)
    usual = designs.most_common(1)[0][0] if designs else ""
    if designs and designs[usual] < len(described):
        names = [each.name for each in described if " ".join(each.design) == usual]
        places = listing(names, len(names)).replace(" section ", " ")
        if places.startswith("section") and sum(name.startswith("section") for name in names) > 1:
            places = places.replace("section", "sections", 1)
        opening.append(f"In {places}, {usual[0].lower()}{usual[1:]}")
    elif designs:
        opening.append(usual)
    paragraphs = [" ".join([*opening, f"All results were computed with workbench {VERSION}."])]
    for each in described:
        first = next(other for other in described if other.method == each.method)
        method = each.method
        if method and first is not each:
            method = [f"The method was as for {first.name}."]
        label = f"{each.name[0].upper()}{each.name[1:]}."
        design = [] if " ".join(each.design) == usual else each.design
        paragraphs.append(" ".join([label, *each.material, *method, *design]))
    papers = {paper for each in described for paper in each.papers}
    return paragraphs, sorted(papers, key=str.casefold)


def _step_methods(
    study: Study, step: StepEntry, sections: Mapping[str, int], *, names_corpus: bool
) -> _StepMethods:
    found, run = analysis(step.analysis), study.run(step.name)
    options = found.parameters.parse(run.parameters)
    material, method, design = MethodsText(), MethodsText(), MethodsText()
    if corpus := getattr(options, "corpus", ""):
        stored = study.folder.corpus(corpus)
        method.has_lemmas = "lemma" in stored.attributes
        material.has_whole_texts = method.has_whole_texts = not holds_lines(stored)
    describe_material(material, study, options, run.result, sections, names_corpus=names_corpus)
    module = f"{__package__}.{found.python_name}"
    if find_spec(module):
        import_module(module).describe(method, options, run.result)
    elif found.parameters.papers:
        method.say(f"The method follows {listing(map(method.cite, found.parameters.papers))}.")
    if method.uses_design:
        describe_design(design, options, run.result)
    name = f"section {sections[step.name]}" if step.name in sections else f"the step {step.name}"
    return _StepMethods(name, material.sentences, method.sentences, design.sentences, method.papers)


def _corpus_sentences(study: Study, name: str) -> str:
    corpus = study.folder.corpus(name)
    years = corpus.documents["year"].drop_nulls().sort()
    dated = f", dated {years[0]}" if len(years) else ""
    if years.n_unique() > 1:
        dated += f" to {years[-1]}"
    if holds_lines(corpus):
        return _lines_sentences(LineFacts.of(corpus.facts), f"The data in {name}", dated)
    sentences = (
        f"The corpus {name} has {counted(corpus.size, 'token')} in "
        f"{counted(corpus.documents.height, 'document')}{dated}."
    )
    pipeline = corpus.facts.get("pipeline", {})
    if pipeline.get("model", NO_MODEL) != NO_MODEL:
        sentences += f" It was annotated automatically with spaCy ({pipeline['model_name']})."
    return sentences


def _lines_sentences(facts: LineFacts, subject: str, dated: str) -> str:
    sentences = [
        f"{subject} were {counted(facts.lines, 'concordance line')}{dated}, downloaded from a "
        "corpus that was not available in full."
    ]
    if facts.all_hits and facts.all_hits > facts.lines:
        scaled = "" if facts.sizes is None else ", and rates were scaled up"
        sentences.append(f"They were a sample of {facts.all_hits:,} hits{scaled}.")
    if facts.sizes is not None:
        sentences.append(
            "Rates were based on the sizes given for that corpus. As a concordance does not show "
            "the texts without a hit, the tests and intervals of rates compared portions of the "
            "corpus of known size, to which whole units were assigned at random."
        )
    return " ".join(sentences)
