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
    "unit",
    "word_class",
    "word_classes",
]

LABELS = {
    "against QUERY": "Compare with search",
    "against SQL": "Compare with texts",
    "against WORD": "Compare with word",
    "alpha": "False discovery rate",
    "attribute": "Count as",
    "balance": "Equally many of each",
    "baseline": "Compare with tokens",
    "beside": "Also show search",
    "by": "Compare periods by",
    "by_period": "For each period",
    "clusters": "Number of clusters",
    "coded": "Partly coded hits",
    "compare": "Also in corpus",
    "complete": "From 0 to 100%",
    "context": "Context on each side",
    "correct": "Corrected lemmas",
    "count": "Only count",
    "counts": "Table of counts",
    "date_column": "Column with the dates",
    "early": "Early years",
    "early_rate": "Start of the curve",
    "examples": "File of examples",
    "exclude": "Leave out verbs",
    "fillers": "Commonest fillers",
    "filter": "Leave out noise",
    "format": "File format",
    "formula": "Model",
    "group": "Split by",
    "hold": "Hold constant",
    "include": "Keep verbs",
    "items": "Context words",
    "keep": "Only hits where",
    "keep_all": "Include rejected hits",
    "label": "Label lines by",
    "late": "Late years",
    "left": "Words to the left",
    "map": "Map the lines",
    "max_distance": "Farthest target",
    "measure": "Rate or share",
    "metadata": "Sheet of metadata",
    "min_count": "Minimum frequency",
    "min_distance": "Nearest target",
    "min_documents": "Minimum of texts",
    "min_hits": "Minimum hits a period",
    "min_items": "Minimum context words",
    "min_late": "Minimum of late uses",
    "n": "Words in a sequence",
    "nearest": "Lines closest to",
    "no_parse": "Tag without parsing",
    "output": "Save as",
    "paths": "Files or folders",
    "per_period": "Sample each period",
    "query": "Search for",
    "reference": "Compare with corpus",
    "relation": "Grammatical relation",
    "right": "Words to the right",
    "sample": "Size of the sample",
    "save_coding": "Save as coding",
    "seed": "Random seed",
    "series": "Table of counts",
    "sizes": "Sizes of the corpus",
    "slot": "Slot to count",
    "sort": "Sort by",
    "source": "Lexical use",
    "split": "One series for each",
    "stages": "Number of stages",
    "strategy": "Overlapping matches",
    "tail": "Sides of the test",
    "top": "Number to list",
    "towards": "Grammaticalized use",
    "unit": "Unit of the tests",
    "unmatched": "Only without a hit",
    "variant": "Competing forms",
    "vectors": "Word vectors",
    "variants_from": "Forms from a column",
    "verb": "Verbs",
    "where": "Subcorpus",
    "window N": "Words on each side",
    "window": "Window in years",
    "with_": "Second slot",
    "x": "Across (x)",
    "y": "Up (y)",
    "word_list": "List of words",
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
