"""`sketch`, `meaning-change` and clusters of `usages` on odd corpora, and in a report's methods."""

import re

import pytest

from tests.analyses.test_edges import CORPORA, PARSED, documents, use_in_every_way
from tests.corpora import add_corpus
from workbench import WorkbenchError
from workbench.sessions.methods.section import methods_section
from workbench.sessions.study import Study

RUNS = {
    "sketch": ("sketch", {"word": "we"}),
    "sketch-by-period": ("sketch", {"word": "we", "by_period": True}),
    "sketch-by-group": ("sketch", {"word": "we", "group": "genre"}),
    "ranking": ("meaning-change", {}),
    "word": ("meaning-change", {"word": "we"}),
    "by-group": ("meaning-change", {"word": "we", "periods": 10, "group": "genre"}),
    "clusters": ("usages", {"query": "we", "clusters": 2}),
}
CHANGES = "ranking word by-group"
REFUSALS = {
    "one token": {"two periods": CHANGES, "too small for vectors": "clusters"},
    "one document": {"two periods": CHANGES},
    "undated": {"has a year": f"sketch-by-period {CHANGES}"},
    "two sentences": {
        "too little text": "ranking word",
        "two periods": "by-group",
        "too small for vectors": "clusters",
    },
}


@pytest.mark.parametrize("kind", CORPORA)
def test_tiny_and_odd_corpora(workspace, kind):
    add_corpus(workspace, "c", *CORPORA[kind])
    expected = {run: why for why, runs in REFUSALS.get(kind, {}).items() for run in runs.split()}
    refused = {}
    for run, (name, options) in RUNS.items():
        try:
            result = workspace.run(name, "c", **options)
        except WorkbenchError as error:
            refused[run] = expected[run] if expected.get(run, "\0") in str(error) else str(error)
        else:
            assert result.finding
            use_in_every_way(result, for_print=False)
    assert refused == expected


def test_methods_say_what_was_run(workspace):
    add_corpus(workspace, "c", documents(range(1900, 1940), 12), PARSED)
    steps = [
        ("collocates", "c", {"query": "we", "left": 1}, "1 token to the left and 5 to the right"),
        ("sketch", "c", {"word": "we", "against": "they"}, "“we” and “they”"),
        ("usages", "c", {"query": "we", "clusters": 3}, "into 3 clusters"),
        ("meaning-change", "c", {"permutations": 50}, "text, 1900-1919 and 1920-1939"),
        ("vectors build", "c", {"model": "m", "window": 3}, "the words within 3 tokens"),
        ("vectors neighbours", "m", {"word": "see", "tag": "VERB"}, "tagged as VERB"),
        ("vectors contexts", "m", {"word": "see"}, "contexts of “see”"),
    ]
    for name, first, options, _ in steps:
        workspace.run(name, first, session="s", **options)
    study = Study(workspace.folder, "s")
    sections = {step.name: number for number, step in enumerate(study.file.steps, 1)}
    paragraphs, references = methods_section(study, study.file.steps, sections)
    for paragraph, (*_, phrase) in zip(paragraphs[1:], steps, strict=True):
        assert phrase in paragraph
        assert not re.search(r"--|None|_|\.\.|  ", paragraph)
    assert "50 permutations" in paragraphs[4]
    assert {"Rychlý", "Kilgarriff", "Dubossarsky"} <= {paper.split(",")[0] for paper in references}
