"""The way-construction in the novels gives the same results from an export as from the corpus."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from tests import line_sheets
from tests.line_sheets import LAYOUTS, Line, import_lines

WAY = "verb:[upos='VERB'] [pos='PRP\\$'] [lemma='way'] [upos='ADP']"
CONTEXT = 8


def lines_of(workspace, corpus):
    stored, hits = workspace.folder.corpus(corpus), workspace.search(corpus, WAY).table
    places = hits["cpos"].to_numpy()[:, None] + np.arange(-CONTEXT, 4 + CONTEXT)
    columns = (stored.source_texts(name, places.ravel()) for name in ("word", "pos", "lemma"))
    # The layouts have no way to write a token that is only a space.
    tokens = list(zip(*(each.str.replace_all(r"\s+", "-") for each in columns), strict=True))
    lines = []
    for number, (text, year) in enumerate(hits.select("document", "year").rows()):
        own = tokens[number * places.shape[1] : (number + 1) * places.shape[1]]
        parts = own[:CONTEXT], own[CONTEXT:-CONTEXT], own[-CONTEXT:]
        lines.append(Line(text, year, "novel", *parts))
    return lines


def results(workspace, corpus):
    options = {"corpus": corpus, "query": WAY}
    frequency = workspace.frequency(**options).table
    collexemes = workspace.collexemes(**options, by_period=True, permutations=19).table
    collexemes = collexemes.with_columns(pl.col("word").str.to_lowercase())
    merges = workspace.periodize(**options, by="meaning", vectors="v", stages=2, resamples=1).table
    return [
        frequency["period", "size", "hits", "per_million", "types", "hapaxes", "types_rarefied"],
        collexemes["group", "word", "observed", "expected", "strength"].sort("group", "word"),
        merges,
    ]


def test_exports_of_the_way_construction(eltec, workspace, tmp_path):
    lines = lines_of(workspace, "eltec")
    verbs, random = sorted({each.hit[0][2] for each in lines}), np.random.default_rng(0)
    rows = (" ".join([verb, *map(str, random.normal(size=10))]) for verb in verbs)
    (tmp_path / "v.txt").write_text("\n".join(rows), encoding="utf-8")
    workspace.vectors_import("v", tmp_path / "v.txt")
    sizes = workspace.sql("SELECT period AS decade, size FROM period_sizes('eltec', 10)")
    expected = results(workspace, "eltec")
    for layout in (line_sheets.sketch_engine, line_sheets.no_sketch_engine, line_sheets.cqp):
        import_lines(workspace, "way", layout(lines), LAYOUTS[layout], sizes=sizes)
        for found, wanted in zip(results(workspace, "way"), expected, strict=True):
            assert_frame_equal(found, wanted)

    documents = workspace.sql("SELECT document, year, size FROM eltec.documents")
    documents = documents.with_columns(pl.col("year").shuffle(seed=1))
    years = dict(documents["document", "year"].rows())
    shuffled = [each._replace(year=years[each.text]) for each in lines]
    sizes = documents.group_by(decade=pl.col("year") // 10 * 10).agg(pl.sum("size"))
    import_lines(workspace, "way", line_sheets.sheet(shuffled), sizes=sizes)
    for options in ({}, {"by": "types"}, {"by": "meaning", "vectors": "v"}):
        assert workspace.periodize("way", WAY, resamples=1, **options)["stages"].height == 1
    assert not workspace.collexemes("way", WAY, by_period=True).table["significant"].any()
