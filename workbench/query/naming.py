"""A short name for a query, which can stand in the title or the legend of a figure."""

import re

from workbench.core.errors import WorkbenchError
from workbench.query import tree
from workbench.query.parser import parse
from workbench.query.simple_search import is_simple_search
from workbench.query.trees.text import is_tree_query
from workbench.store.sql_rules import is_select

LONGEST_NAME = 48  # characters
_ALTERNATIVES = 3
_WORD_ATTRIBUTES = ("word", "lc", "norm", "lemma")
_ANY = "_"
_GAP = "…"
_CHARACTER_CLASS = re.compile(r"\\\w|\[.+\]|\{\d")  # or a length: a reader is not helped by these


def query_kind(text: str) -> str:
    """What a paper would call the query's language."""
    if is_tree_query(text):
        return "CorpusSearch query"
    if is_select(text):
        return "SQL query"
    return "simple search" if is_simple_search(text) else "CQL query"


def query_name(text: str) -> str:
    """`[lemma="be"] []{0,2} @[pos="VBN"]` is called `be … VBN`."""
    kind, text = query_kind(text), " ".join(text.split())
    if kind == "SQL query":
        return "the hits chosen with SQL"
    if kind == "CorpusSearch query":
        if re.search(r"(?i)\bcoding_query:", text):
            return "the coded nodes"
        relations = re.split(r"(?i)\bquery:", text)[-1]
        return _shortened(" ".join(re.sub(r"[()]|\[\d+\]", " ", relations).split()))
    if kind == "simple search":
        return _shortened(" ".join(map(_simple_term, text.split())))
    try:
        return _shortened(_pattern(parse(text).pattern) or "any token")
    except WorkbenchError:
        return _shortened(text)


def _simple_term(term: str) -> str:
    """`{go}_VB` is called `go (VB)`."""
    word, _, tag = re.sub(r"\{([^{}]+)\}", r"\1", term).partition("_")
    return f"{word} ({tag})" if word and tag else word or tag or term


def _shortened(name: str) -> str:
    if len(name) <= LONGEST_NAME:
        return name
    return name[:LONGEST_NAME].rsplit(" ", 1)[0].removesuffix(f" {_GAP}") + f" {_GAP}"


def _one_of(names: list[str]) -> str:
    names = list(dict.fromkeys(filter(None, names)))
    if len(names) > _ALTERNATIVES + 1:
        names[_ALTERNATIVES:] = [_GAP]
    return (" / " if any(" " in name for name in names) else "/").join(names)


def _pattern(pattern: tree.Pattern) -> str:
    match pattern:
        case tree.Token(condition):
            return _condition(condition) or _ANY
        case tree.Whole(region):
            return region.name
        case tree.Sequence(items):
            return " ".join(filter(None, map(_pattern, items)))
        case tree.Choice(options):
            return _one_of(list(map(_pattern, options)))
        case tree.Repeat(item, least, _):
            name = _pattern(item)
            if name == _ANY or name.startswith("not "):
                return _GAP
            return name if least else f"({name})"
    return ""


def _condition(condition: tree.Condition | None) -> str:
    match condition:
        case tree.Comparison(_, operator, tree.Text(value, flags)):
            name = value if "l" in flags else _expression(value)
            return f"not {name}" if operator == "!=" else name
        case tree.Comparison(_, operator, tree.WordList(name)):
            return f"not {name}" if operator == "!=" else name
        case tree.Either(parts):
            return _one_of(list(map(_condition, parts)))
        case tree.Both(parts):
            # The word says more than its tag, so it comes first.
            ranked = sorted(parts, key=lambda part: not _names_a_word(part))
            first, *others = list(filter(None, map(_condition, ranked))) or [""]
            others = [name for name in others if not _CHARACTER_CLASS.search(name)]
            return f"{first} ({', '.join(others)})" if others else first
        case tree.Negated(part) if name := _condition(part):
            return f"not {name}"
    return ""


def _names_a_word(condition: tree.Condition) -> bool:
    match condition:
        case tree.Comparison(tree.Reference(name=name), "=", _):
            return name in _WORD_ATTRIBUTES
    return False


def _expression(expression: str) -> str:
    """A regular expression as a simple search would have it: `happi.*` is `happi*`."""
    plain = re.sub(r"(?<!\\)\.[*+]", "*", expression)
    plain = re.sub(r"\\(\W)", r"\1", plain)
    if re.fullmatch(r"\([^()]*\)", plain):
        plain = plain[1:-1]
    return plain if "(" in plain else _one_of(plain.split("|"))
