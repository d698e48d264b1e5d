"""The finding of `keywords`: how many words set the part apart, and which lead."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, agreeing, first_words, led_by, number, quoted
from workbench.core.result import Result
from workbench.engine.comparison_wording import part_name

if TYPE_CHECKING:
    from workbench.analyses.association.keywords import Keywords

_COLUMNS = {"keywords": ["word", "observed", "expected", "log_ratio", "keyness", "significant"]}


def keywords_finding(result: Result, options: "Keywords") -> Finding:
    table = result["keywords"]
    own, other = map(part_name, result.facts["parts"])
    if not table["significant"].count():
        claim = f"{TOO_LITTLE} which words set {own} apart from {other}."
        return Finding(claim, "The words are ranked, but not tested.", columns=_COLUMNS)
    significant = table.filter("significant")
    if significant.is_empty():
        claim = f"No word is significantly more or less frequent in {own} than in {other}."
        return Finding(claim, columns=_COLUMNS)
    more = significant.filter(pl.col("g2") > 0)
    less = significant.filter(pl.col("g2") < 0).reverse()
    leading, word = (more, "more") if more.height else (less, "less")
    examples = _without_punctuation(leading)
    named = led_by(examples["word"], leading.height)
    if examples.head(3)["word"].to_list() != leading.head(3)["word"].to_list():
        named = f", such as {first_words(examples['word'])}"
    claim = (
        f"{agreeing(leading.height, 'word is', 'words are')} significantly {word} frequent in "
        f"{own} than in {other}{named}."
    )
    top = examples.row(0, named=True)
    detail = (
        f"{quoted(top['word'])} has {number(top['per_million'])} per million against "
        f"{number(top['reference_per_million'])}"
    )
    if more.height and less.height:
        detail += (
            f", and {agreeing(less.height, 'word is', 'words are')} less frequent"
            f"{', such as' if less.height > 2 else ':'} "
            f"{first_words((_without_punctuation(less) if less.height > 2 else less)['word'], 2)}"
        )
    return Finding(claim, f"{detail}.", columns=_COLUMNS)


def _without_punctuation(keywords: pl.DataFrame) -> pl.DataFrame:
    """Unless there is nothing else."""
    words = keywords.filter(pl.col("word").str.contains(r"\w"))
    return words if words.height else keywords
