"""The methods section says what was really done, in sentences."""

import re
from importlib.util import find_spec

import pytest

from tests.analyses.test_edges import PARSED, documents
from tests.corpora import add_corpus
from workbench.core.commands import commands
from workbench.engine import papers
from workbench.sessions.methods.section import methods_section
from workbench.sessions.methods.text import MethodsText
from workbench.sessions.study import Study

QUERY = '"we|they" v:[]'
# A command, its options, and what its methods must say.
CASES = [
    ("search", {"query": QUERY, "sample": 7}, ["CQL query", "random sample of 7 of 480"]),
    ("search", {"query": "we", "where": "year < 1920"}, ["simple search “we”", "“year < 1920”"]),
    ("frequency", {"query": QUERY}, ["grouped by decade", "rarefied to 120", "mix of genre"]),
    ("frequency", {"variant": {"a": "we", "b": "they"}}, ["forms were a (the simple", "Wilson"]),
    ("spellings", {"query": "we", "periods": 20}, ["periods of 20 years", "ignoring"]),
    ("collexemes", {"query": QUERY, "tail": "one"}, ["one-sided", "all tokens of VERB"]),
    ("collexemes", {"query": QUERY, "by_period": True}, ["distinctive", "199 permutations"]),
    (
        "keywords",
        {"where": "year < 1920"},
        ["“year < 1920” with the other texts", "of the lemmas,"],
    ),
    (
        "periodize",
        {"query": QUERY, "resamples": 3},
        ["Hilpert 2008", "standard dev", "3 resamples"],
    ),
    ("periodize", {"query": QUERY, "by": "types", "stages": 2}, ["set to 2", "rarefied"]),
    ("wordlist", {"n": 2, "attribute": "pos"}, ["sequences of 2 part-of-speech tags"]),
    ("divergence", {"window": 10, "alpha": 0.1}, ["window of 10 years", "10% in two stages"]),
    ("trends", {"min_count": 25}, ["at least 25 tokens in 10 documents", "White 1985"]),
    (
        "surprisal",
        {"query": QUERY, "history": 1},
        ["by decade", "1 token before", "tokens, with equally many"],
    ),
    ("priming", {"query": QUERY, "label": "word", "min_distance": 1, "map": False}, ["1 to 50"]),
    ("frames", {"rules": "paper"}, ["by the rules of Hou & Smith (2021)"]),
    ("emerging", {"early": "1900-1909", "min_late": 4}, ["in 1900-1909, and at least 4,"]),
]


def test_every_analysis_has_methods():
    analyses = [found.python_name for found in commands().values() if found.is_analysis]
    assert [n for n in analyses if not find_spec(f"workbench.sessions.methods.{n}")] == []


@pytest.mark.parametrize(("name", "options", "phrases"), CASES)
def test_methods_are_sentences_about_what_was_run(workspace, name, options, phrases):
    add_corpus(workspace, "c", documents(range(1900, 1940), 12), PARSED)
    workspace.run(name, "c", session="s", step="it", **options)
    study = Study(workspace.folder, "s")
    paragraphs, references = methods_section(study, study.file.steps, {"it": 1})
    text = " ".join(paragraphs)
    assert "1,440 tokens in 40 documents, dated 1900 to 1939" in text
    assert [phrase for phrase in phrases if phrase not in text] == [], text
    assert not re.search(r"--|None|_|\.\.|  ", text)
    cited_years = set(re.findall(r"[A-Z][\w-]+ \(?(\d{4})\)", text))
    assert cited_years == {re.search(r"\((\d{4})\)", paper)[1] for paper in references}


def test_citations_name_the_authors():
    methods = MethodsText()
    assert methods.cite(papers.COLLOSTRUCTIONS) == "Stefanowitsch & Gries (2003)"
    assert methods.cite(papers.TOKEN_SPACES) == "Hilpert & Correia Saavedra (2017)"
    cited = methods.source(papers.CONSTANT_RATE, papers.MIXED_MODELS)
    assert cited == "(Kroch 1989; Bates et al. 2015)"
