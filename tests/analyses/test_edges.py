"""Every analysis on thin and odd corpora: a result that draws and opens, or a clear error."""

from random import Random

import pytest
from textual.geometry import Region
from textual_hires_canvas import Canvas

from tests.corpora import add_corpus
from workbench import WorkbenchError
from workbench.core.commands import commands
from workbench.output.figures import rendered
from workbench.tui.views.drawing import Palette, PanelDrawing
from workbench.tui.views.plot import pages

PARSED = ("word", "lemma", "pos", "upos", "head", "dep")
VARIANTS = {"a": '"we" v:[]', "b": '"they" v:[]'}
ANALYSES = [
    ("search", {"sort": "R1", "sample": 2, "per_period": True}),
    ("frequency", {}),
    ("frequency", {"query": None, "variant": VARIANTS, "group": "genre"}),
    ("collexemes", {}),
    ("collexemes", {"by_period": True}),
    ("collexemes", {"group": "genre"}),
    ("collocates", {"by_period": True}),
    ("collocates", {"relation": "head"}),
    ("keywords", {"group": "genre"}),
    ("wordlist", {"n": 2, "periods": 10}),
    *(
        ("periodize", {"by": by, "resamples": 3, "stages": 2})
        for by in ("frequency", "hapaxes", "collexemes", "meaning")
    ),
    ("alternation", {"query": None, "variant": VARIANTS}),
    ("vectors build", {"model": "words"}),
    ("usages", {"label": "genre"}),
    ("priming", {"label": "genre"}),
    ("divergence", {}),
    ("surprisal", {}),
    ("surprisal", {"estimator": "mle"}),
    ("trends", {}),
    ("frames", {}),
    ("emerging", {}),
    ("growth", {}),
    ("passive-lag", {}),
]


def sentences(random, count):
    def sentence():
        subject, verb, noun = map(
            random.choice, (["we", "they"], ["see", "take", "hold"], ["ships", "$x$", "_y"])
        )
        tokens = [
            (subject, "PRP/PRON/2/nsubj"),
            (verb, "VBP/VERB/0/ROOT"),
            (noun, "NNS/NOUN/2/dobj"),
        ]
        return " ".join(f"{word}/{word}/{tags}" for word, tags in tokens)

    return " | ".join(sentence() for _ in range(count))


def documents(years, count):
    random = Random(1)
    return [
        (f"d{n}", year, sentences(random, count), {"genre": "ab"[n % 2]})
        for n, year in enumerate(years)
    ]


CORPORA = {
    "one token": ([("d", 1900, "we", {"genre": "a"})], ("word",)),
    "one document": (documents([1900], 30), PARSED),
    "undated": (documents([None] * 3, 5), PARSED),
    "two sentences": (documents([1900, 1950], 1), PARSED),
    "words only": (documents(range(1900, 1960, 5), 12), ("word",)),
    "antiquity, with a gap": (
        documents([-44, -40, -31, -5, 0, 7, None, 300, 301, 1999], 25),
        PARSED,
    ),
}


@pytest.mark.parametrize("query", ['"we|they" v:[]?', '"nothing"'])
@pytest.mark.parametrize("kind", CORPORA)
def test_thin_and_odd_corpora(workspace, kind, query):
    add_corpus(workspace, "c", *CORPORA[kind])
    results = 0
    for name, options in ANALYSES:
        takes_query = "query" in commands()[name].parameters.positional
        if query == '"nothing"' and not takes_query:
            continue
        try:
            result = workspace.run(name, "c", **({"query": query} if takes_query else {}) | options)
        except WorkbenchError as error:
            assert len(str(error).splitlines()) <= 2  # noqa: PT017
            continue
        results += 1
        assert result.digests()
        for table in result.line_sources:
            if len(result.rows(table)):
                result.lines(0, table).rows().page(0, 5)
        for figure in result.figures:
            assert kind not in ("two sentences", "antiquity, with a gap") or rendered(figure, "svg")
            for panel in (panel for page in pages(figure, 80) for panel in page):
                PanelDrawing(
                    Canvas(80, 12), panel, Region(0, 0, 80, 11), Palette(["red"], "", "", [])
                ).draw()
    assert results >= 2
