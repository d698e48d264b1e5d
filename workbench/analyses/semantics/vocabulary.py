"""The word types of a corpus, and the vectors that a model has for its tokens."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, distinct
from workbench.core.errors import WorkbenchError
from workbench.engine.context import Context
from workbench.query import tree
from workbench.query.compiler import Compiler
from workbench.query.parser import parse
from workbench.store.corpus import StoredCorpus
from workbench.store.lexicon import Attribute
from workbench.store.vectors import VectorModel

NO_TAG = "none"
VECTORS_HELP = "A model of word vectors. Default: one that is built from the corpus itself."


def token_mask(corpus: StoredCorpus, condition: str, flag: str) -> Mask:
    """The codes that meet a CQL condition on one token's own attributes."""
    query = parse(condition)
    if isinstance(query.pattern, tree.Token) and query.constraint is None:
        test = Compiler(corpus, query, {}).token(query.pattern.condition)
        if test.exact:
            return test.mask & corpus.lexicon.every
    raise WorkbenchError(f'{flag} takes a condition on one token, such as [upos="NOUN|VERB"].')


@dataclass(frozen=True)
class Types:
    """Each distinct pair of a form and a tag. Word forms are in lower case; lemmas are as given."""

    table: pl.DataFrame  # word (form/tag), form, tag
    of_code: Ints  # the row of `table` for each code of the lexicon

    @classmethod
    def of(cls, corpus: StoredCorpus, attribute: str, tag: str) -> Self:
        forms = corpus.lexicon[attribute]
        if attribute == "word":
            lower = Attribute.encode(forms.values.str.to_lowercase())
            forms = Attribute(attribute, lower.values, lower.ids.take(forms.ids))
        tags = Attribute(tag, pl.Series([""]), np.zeros_like(forms.ids))
        if tag != NO_TAG:
            tags = corpus.lexicon[tag]
        pairs = Attribute.encode(
            pl.Series(forms.ids.astype(np.int64) * len(tags.values) + tags.ids)
        )
        form, number = np.divmod(pairs.values.to_numpy(), len(tags.values))
        table = pl.DataFrame(
            {"form": forms.values.gather(form), "tag": tags.values.replace("", None).gather(number)}
        )
        word = pl.concat_str("form", "tag", separator="/", ignore_nulls=True)
        return cls(table.select(word.alias("word"), "form", "tag"), pairs.ids)

    def commonest(self, code_counts: Ints, least: int = 1) -> pl.DataFrame:
        """`table` with `type` and `frequency`, by falling frequency and then alphabetically."""
        counts = np.bincount(self.of_code, code_counts, self.table.height).astype(np.int64)
        return (
            self.table.with_row_index("type")
            .with_columns(frequency=counts)
            .filter(pl.col("frequency") >= least, pl.col("form") != "")
            .sort("frequency", "word", "type", descending=[True, False, False])
        )

    def numbered(self, chosen: pl.DataFrame) -> Ints:
        """For each code, the place of its type among these rows of `commonest`, or -1."""
        places = np.full(self.table.height, -1, dtype=np.int32)
        places[chosen["type"].to_numpy()] = np.arange(chosen.height)
        return places.take(self.of_code)


def rows_of_forms(model: VectorModel, corpus: StoredCorpus, forms: pl.Series, codes: Ints) -> Ints:
    """The model's row for each form, with the tag that the code beside it has; or -1."""
    lexicon = corpus.lexicon
    tags = [name for name in dict.fromkeys([model.tag, "upos"]) if name in lexicon.names]
    # Another corpus may have another tag set, and then the universal class decides.
    if corpus.fingerprint in model.facts.get("built_on", {}).values():
        tags = tags[:1]
    if not tags:
        return model.rows_of(forms, None)
    rows = model.rows_of(forms, lexicon[tags[0]].texts(codes))
    if len(tags) > 1:
        rows = np.where(rows < 0, model.rows_of(forms, lexicon[tags[1]].texts(codes)), rows)
    return rows


def rows_of_tokens(context: Context, model: VectorModel, corpus: StoredCorpus, codes: Ints) -> Ints:
    """The model's row for the token with each of these codes, or -1."""
    lexicon, seen = corpus.lexicon, distinct(codes)
    attributes = [model.attribute]
    if model.attribute not in lexicon.countable:
        context.note(f"'{corpus.name}' has no {model.attribute}, so its word forms are looked up.")
        attributes = ["word"]
    elif "built_on" not in model.facts:  # an imported file does not say what its words are
        attributes += sorted({"word", "lemma"} & set(lexicon.names) - {model.attribute})
    if "word" in attributes and "norm" in lexicon.names:  # an old spelling has the modern vector
        attributes.append("norm")
    of_code = np.full(len(lexicon), -1, dtype=np.int32)
    for attribute in attributes:
        seen = seen[of_code[seen] < 0]
        forms = lexicon[attribute].texts(seen)
        if attribute == "word" and "built_on" in model.facts:
            forms = forms.str.to_lowercase()
        of_code[seen] = rows_of_forms(model, corpus, forms, seen)
    return of_code.take(codes)
