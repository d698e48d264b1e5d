"""What forms call each option, and the list that its value can be picked from.

An option's name means one thing everywhere, so both are declared once, here. A key is a name, or
a name and a metavar where the value is of several kinds. An option that only one command has can
bring its own, as `option(..., label=..., pick=...)`.
"""

from typing import Literal

LONGEST_LABEL = 22  # characters, so that a form fits into 80 columns

Pick = Literal[
    "",
    "attribute",  # of tokens: word, lemma, pos
    "coded_forms",  # a column of codes, with the two values that compete
    "coding",
    "corpus",
    "document",
    "field",  # one field of the documents or regions
    "fields",  # several of them
    "file",
    "formula",  # a model, which is built from its terms
    "group",  # a field, a code or a slot's value
    "groups",  # several of those
    "model",  # word vectors
    "periods",
    "predictors",  # several fields, codes, slots' values or measures of the hit
    "query",  # earlier searches
    "relation",  # a dependency label
    "session",
    "slot",
    "step",
    "steps",
    "subcorpus",  # a condition on documents, which is built from their fields' values
    "subcorpus_name",  # a saved one
    "tagger",  # a spaCy model
    "unit",
    "word_class",
    "word_classes",
]

LABELS = {
    "a": "First session",
    "adjust": "Allow for the trend",
    "against QUERY": "Compare with search",
    "against SQL": "Compare with texts",
    "against WORD": "Compare with word",
    "alpha": "False discovery rate",
    "attribute": "Count as",
    "b": "Second session",
    "balance": "Equally many of each",
    "baseline": "Compare with tokens",
    "beside": "Also show search",
    "by": "Compare periods by",
    "by_period": "For each period",
    "clusters": "Number of clusters",
    "coded": "Partly coded hits",
    "compare": "Also in corpus",
    "complete": "From 0 to 100%",
    "conflicts": "If codes differ",
    "context": "Context on each side",
    "correct": "Corrected lemmas",
    "count": "Only count",
    "counts": "Table of counts",
    "counts_model": "Model of the counts",
    "date_column": "Column with the dates",
    "draws": "Number of draws",
    "early": "Early years",
    "early_rate": "Start of the curve",
    "equal_hits": "Equally many hits",
    "equal_lists": "Equally long lists",
    "examples": "File of examples",
    "exclude": "Leave out verbs",
    "fillers": "Commonest fillers",
    "filter": "Leave out noise",
    "first COLUMN": "First coder",
    "folds": "Number of folds",
    "format": "File format",
    "formula": "Formula",
    "frame": "Use of the verb",
    "fresh": "Ignore the cache",
    "group": "Split by",
    "hierarchical": "One model of all verbs",
    "history": "Words of context",
    "hold": "Hold constant",
    "include": "Keep verbs",
    "items": "Context words",
    "keep": "Only hits where",
    "keep_all": "Include rejected hits",
    "label": "Label lines by",
    "late": "Late years",
    "left": "Words to the left",
    "limit": "Differences to list",
    "log_base": "Base of the logarithm",
    "map": "Map the lines",
    "max_distance": "Farthest target",
    "max_repeats": "Repeats allowed",
    "measure": "Rate or share",
    "metadata": "Sheet of metadata",
    "min_count": "Minimum frequency",
    "min_distance": "Nearest target",
    "min_documents": "Minimum of texts",
    "min_hits": "Minimum hits a period",
    "min_items": "Minimum context words",
    "min_late": "Minimum of late uses",
    "min_verb_share": "Minimum share as verb",
    "model M": "Language model",
    "n": "Words in a sequence",
    "nearest": "Lines closest to",
    "no_parse": "Tag without parsing",
    "norm": "Modern spelling",
    "output": "Save as",
    "p": "Weight of later ranks",
    "paths": "Files or folders",
    "per_period": "Sample each period",
    "pieces": "Longest sentence",
    "query": "Search for",
    "raw": "Raw counts",
    "reference": "Compare with corpus",
    "relation": "Grammatical relation",
    "right": "Words to the right",
    "rows": "Rows of each table",
    "rules": "Rules for frames",
    "sample": "Size of the sample",
    "sample_size": "Hits to rarefy to",
    "save_coding": "Save as coding",
    "scheduler": "Address of a cluster",
    "second COLUMN": "Second coder",
    "seed": "Random seed",
    "sentences": "File of sentences",
    "series": "Table by year",
    "shuffles": "Permutations",
    "sizes": "Sizes of the corpus",
    "slide": "Step of the window",
    "slot": "Slot to count",
    "sort": "Sort by",
    "source": "Lexical use",
    "split": "One series for each",
    "stages": "Number of stages",
    "strategy": "Overlapping matches",
    "tagset": "Tag set",
    "tail": "Sides of the test",
    "text_column": "Column with the texts",
    "tokens": "List every token",
    "top": "Number to list",
    "towards": "Grammaticalized use",
    "training": "Tokens to learn from",
    "unit": "Unit of the tests",
    "unmatched": "Only without a hit",
    "update": "Record the new results",
    "variant": "Competing forms",
    "variants_from": "Forms from a column",
    "vectors": "Word vectors",
    "verb": "Verbs",
    "where": "Subcorpus",
    "window": "Window in years",
    "window N": "Words on each side",
    "with_": "Second slot",
    "word_list": "List of words",
    "x": "Across (x)",
    "y": "Up (y)",
    "yes": "I am sure",
}

PICKS: dict[str, Pick] = {
    "against QUERY": "query",
    "against SQL": "subcorpus",
    "attribute": "attribute",
    "beside": "query",
    "coding": "coding",
    "compare": "corpus",
    "corpus": "corpus",
    "formula": "formula",
    "group": "groups",
    "hold": "fields",
    "label": "group",
    "periods": "periods",
    "predict": "attribute",
    "predictors": "predictors",
    "query": "query",
    "reference": "corpus",
    "relation": "relation",
    "save_coding": "coding",
    "session": "session",
    "slot": "slot",
    "step": "step",
    "steps": "steps",
    "unit": "unit",
    "variant": "query",
    "variants_from": "coded_forms",
    "vectors": "model",
    "where": "subcorpus",
    "with_": "slot",
}
_FILE_METAVARS = ("FILE", "NAME=FILE", "PATH", "SOURCE", "SHEET", "FOLDER")


def label_of(name: str, metavar: str = "") -> str:
    in_words = name.strip("_").replace("_", " ").capitalize()
    return LABELS.get(f"{name} {metavar}") or LABELS.get(name, in_words)


def pick_of(name: str, metavar: str) -> Pick:
    if metavar in _FILE_METAVARS:
        return "file"
    return PICKS.get(f"{name} {metavar}") or PICKS.get(name, "")
