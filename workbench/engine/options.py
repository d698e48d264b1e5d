"""The options that analyses share. A parameter class inherits those that make sense for it."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ValidationInfo, model_validator

from workbench.core.errors import WorkbenchError
from workbench.core.step import REQUIRED, Step, option
from workbench.engine.groups import group_names
from workbench.engine.sources import HitSource, user_file, with_definitions
from workbench.formats.tables.sheet import read_text
from workbench.query.coding import VARIANT
from workbench.query.tree import Strategy


def name_and_value(text: str, flag: str, value: str) -> tuple[str, str]:
    found = re.fullmatch(r"\s*([^=\[\]\"]+?)\s*=(.+)", text, re.DOTALL)
    if not found:
        raise WorkbenchError(f"{flag} takes NAME={value}, not '{text[:60]}'.")
    return found[1], found[2].strip()


def _pairs(value: Any) -> Any:
    return [f"{name}={text}" for name, text in value.items()] if isinstance(value, dict) else value


NamedValues = Annotated[list[str], BeforeValidator(_pairs)]


def _with_definition_files(variants: list[str], info: ValidationInfo) -> list[str]:
    parts = (text.partition("=") for text in variants)
    return [name + sign + with_definitions(query, info) for name, sign, query in parts]


def listed(texts: list[str]) -> list[str]:
    """The items of a repeated option, each of which may hold several with commas between."""
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def comma_separated(value: Any) -> Any:
    """`a,b` and `a b` as two items of a repeated option. Commas in parentheses stay."""
    if not isinstance(value, list | tuple):
        return value
    return [item for text in value for item in re.findall(r"(?:[^\s,+(]|\([^)]*\))+", str(text))]


def _one_a_line(words: object) -> str:
    """Anything but a collection of words is taken for the name of a file."""
    if isinstance(words, Iterable) and not isinstance(words, str):
        return "\n".join([*map(str, words), ""])
    return str(words)


def _word_lists(value: Any, info: ValidationInfo) -> Any:
    """NAME=FILE becomes NAME= and one word a line, so that a session holds the words."""
    if isinstance(value, dict):
        value = [f"{name}={_one_a_line(words)}" for name, words in value.items()]
    if not isinstance(value, list):
        return value
    lists = []
    for text in map(str, value):
        name, file = name_and_value(text, "--word-list", "FILE")
        lists.append(text if "\n" in text else f"{name}={read_text(user_file(file, info))}\n")
    return lists


def _periods(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ",".join(
            "-".join(map(str, s)) if isinstance(s, list | tuple) else f"{s}," for s in value
        )
    return value


def joined_names(value: Any) -> Any:
    """A list of names, or a text with commas, in the one form `a,b`."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
    if not isinstance(text, str):
        return text
    return ",".join(group_names(text)) or None


class CorpusOptions(Step):
    """For an analysis of a corpus, or of the part of it that --where picks."""

    positional: ClassVar[tuple[str, ...]] = ("corpus",)
    mended_faults: ClassVar[tuple[str, ...]] = (
        "A straight and a curly apostrophe now match each other, and count as one type.",
        "Capitals made two types of one lemma or word, such as Happiness and happiness.",
        "random() in SQL ignored the seed.",
        "A field of decimals, or of numbers with an NA, was taken as text.",
    )

    corpus: str = option(REQUIRED, "The corpus.")
    where: str | None = option(
        None,
        "Use only some of the texts: a saved subcorpus, or an SQL condition such as year > 1900.",
        metavar="SQL",
    )
    group: Annotated[str | None, BeforeValidator(joined_names)] = option(
        None,
        "Split the result by a metadata field, a code or a slot's value (verb.lemma). Put commas "
        "between several.",
        metavar="FIELD",
        rare=True,
    )

    @property
    def split_by(self) -> str | None:
        """The field or code for each of whose values the analysis is run anew."""
        return None if self.handles_groups else self.group


class PeriodOptions(Step):
    periods: Annotated[str | None, BeforeValidator(_periods)] = option(
        None,
        "A width in years (10), spans (1790-1849,1850-1899), or step:NAME for the stages of an "
        "earlier periodize step.",
    )


class QueryOptions(CorpusOptions):
    """For an analysis of the hits of a query."""

    positional: ClassVar[tuple[str, ...]] = ("corpus", "query")
    former_defaults: ClassVar[Mapping[str, Any]] = {"coded": "sample", "keep_all": True}
    mended_faults: ClassVar[tuple[str, ...]] = (
        "A condition on metadata in the query, in --keep or in an earlier step now narrows the "
        "corpus's size, as --where does.",
        "A sample that was drawn by period is now weighted when its periods are pooled.",
        "Positions that a table took from another corpus were read as this corpus's.",
    )

    query: HitSource | None = option(
        None,
        "A simple search (happi*), CQL or a CorpusSearch query; or step:NAME for an earlier "
        "step's hits; or a SELECT with a cpos column.",
    )
    variant: Annotated[NamedValues, AfterValidator(_with_definition_files)] = option(
        [],
        "One of several competing forms. Repeat it, in place of QUERY.",
        metavar="NAME=QUERY",
        rare=True,
    )
    variants_from: str | None = option(
        None,
        "Take the competing forms from a column of a coding query or of --coding, in place of "
        "--variant. Name the values to use, as in column_1=do,plain.",
        metavar="COLUMN[=A,B]",
    )
    slot: str | None = option(
        None,
        "The labelled token whose words are counted. Default: the token marked with @, else the "
        "only labelled one, else the first.",
    )
    attribute: str | None = option(
        None, "What is counted in the slot. Default: lemma, or word if there are no lemmas."
    )
    strategy: Strategy = option(
        "standard", "Which overlapping matches count, as in CQP.", rare=True
    )
    word_list: Annotated[list[str], BeforeValidator(_word_lists)] = option(
        [], "A file with one word on each line, for [lemma=$NAME].", metavar="NAME=FILE", rare=True
    )
    coding: str | None = option(None, "Use the codes of this coding.", metavar="NAME", rare=True)
    keep: str | None = option(
        None,
        "Use only the hits that meet this SQL condition, such as sense = 'motion'.",
        metavar="SQL",
        rare=True,
    )
    keep_all: bool = option(False, "Also include the hits that are coded keep = no.", rare=True)
    coded: Literal["auto", "sample", "exact"] = option(
        "auto",
        "How to count hits that are only partly coded. auto: scale up a sample that workbench "
        "drew, and otherwise count exactly. sample: the coded hits are a random sample of each "
        "period. exact: never scale up.",
        rare=True,
    )

    @model_validator(mode="after")
    def _one_query(self) -> Self:
        if self.query is not None and self.variant:
            raise ValueError("Give a QUERY or --variant, not both.")
        if self.variants_from and self.variant:
            raise ValueError("Give --variant or --variants-from, not both.")
        if VARIANT in group_names(self.group) and self.variant:
            raise ValueError("Variants are told apart already. Leave out --group variant.")
        if not self.corpus:
            self.unused("without a CORPUS", "where", "coding", "keep", "variant", "word_list")
        return self

    @property
    def has_query(self) -> bool:
        return self.query is not None or bool(self.variant)

    @property
    def word_lists(self) -> dict[str, list[str]]:
        pairs = (text.partition("=") for text in self.word_list)
        return {
            name.strip().lstrip("$"): [word.strip() for word in words.splitlines() if word.strip()]
            for name, _, words in pairs
        }


class QueryOrTableOptions(QueryOptions):
    """For an analysis that can take a table of counts in place of a corpus and a query."""

    corpus: str = option("", "The corpus, unless the numbers come from a table.")
