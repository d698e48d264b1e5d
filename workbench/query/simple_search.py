"""Simple search, as in AntConc and CQPweb: happi*, the * of, go|went, {go}, _NN.

It is translated into CQL for one corpus, whose spellings and tokens it follows.
"""

import re
from dataclasses import dataclass

from workbench.core.errors import QueryError
from workbench.query.phrase import word_query
from workbench.query.values import quoted, value_mask
from workbench.store.corpus import StoredCorpus

STANDS_FOR = "The simple search stands for "  # begins the note that gives the CQL
MAX_WORDS = 500
_CQL_MARKS = re.compile(r"""[\[\]"“”„<>=]""")
_ESCAPE = re.compile(r"\\.", re.DOTALL)
# CQL may also quote with apostrophes. Such a query starts with a whole 'word', and 'tis does not.
_STARTS_WITH_A_QUOTED_WORD = re.compile(
    r"(?:\(\?\s*\w+\s*\)|\w+\s*:|[\s(@])*+'(?:\\.|''|[^'\\])*+'(?!\w)"
)
_PIECE = re.compile(
    r"""
      (?P<open> \( )
    | (?P<close> \) (?: [?*+] | \{\d{1,4}(?:,\d{0,4})?\} )? )
    | (?P<bar> \| )
    | (?P<term> (?: \\. | \{[^{}]*\} | [^\s()|{}] )+ )
    | (?P<stray> \S )
    """,
    re.VERBOSE,
)
_TERM = re.compile(
    r"""
    (?P<target> @(?=.) )?
    (?: \{ (?P<lemma> (?:\\.|[^/{}])+ ) (?: / (?P<lemma_class> [^{}]+ ) )? \}
      | (?P<word> (?:\\.|[^_{}])+ | _+$ ) )?
    (?: _ (?: \{ (?P<word_class> [^{}]+ ) \} | (?P<tag> [^{}]+ ) ) )?
    """,
    re.VERBOSE,
)
_WILDCARDS = {"*": ".*", "+": ".+", "?": ".", "|": "|"}
# CQPweb's names of word classes. The universal names, such as NOUN, work too.
_CLASSES = {
    **dict.fromkeys(["N", "SUBST"], "NOUN|PROPN"),
    "V": "VERB|AUX",
    "A": "ADJ",
    "PREP": "ADP",
    "ART": "DET",
    "CONJ": "CCONJ|SCONJ",
    "INT": "INTJ",
    "INTERJ": "INTJ",
    "STOP": "PUNCT",
}
_ANY_TOKEN = "[]"


@dataclass(frozen=True)
class _Term:
    """The CQL for one typed word."""

    cql: str
    is_open: bool = False  # whether it is one token that many different words can fill
    is_marked: bool = False  # whether the user put @ before it


def is_simple_search(text: str) -> bool:
    """Whether a query has none of the quotes and brackets of CQL."""
    has_cql = _CQL_MARKS.search(_ESCAPE.sub("", text)) or _STARTS_WITH_A_QUOTED_WORD.match(text)
    return bool(text.strip()) and not has_cql


def simple_query(corpus: StoredCorpus, text: str) -> str:
    """The CQL for a simple search. Its slot is the word after @, or else the first open one."""
    pieces = list(_PIECE.finditer(text))
    _check(pieces, text)
    parts: list[str | _Term] = []
    depth = 0
    for number, piece in enumerate(pieces):
        if piece["term"]:
            term = _term(corpus, piece["term"], piece.start() + 1)
            if not depth and number > 1 and _joins_words(pieces, number - 1):
                parts.pop()
                term = _either(parts.pop(), term)
            parts.append(term)
        else:
            depth += bool(piece["open"]) - bool(piece["close"])
            parts.append(piece[0])
    terms = [part for part in parts if isinstance(part, _Term)]
    slots = [term for term in terms if term.is_marked]
    if not slots and len(terms) > 1 and "|" not in parts:
        slots = [term for term in terms if term.is_open][:1]
    return _written(parts, slots)


def _written(parts: list[str | _Term], slots: list[_Term]) -> str:
    cql = ""
    for part in parts:
        text = part if isinstance(part, str) else part.cql
        if any(part is slot for slot in slots):
            text = f"@{text}"
        cql += text if cql.endswith("(") or text.startswith(")") else f" {text}"
    return cql.strip()


def _check(pieces: list[re.Match[str]], text: str) -> None:
    if len(pieces) > MAX_WORDS:
        raise QueryError(f"a simple search may have up to {MAX_WORDS} words.", 1)
    opened = []
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        column = piece.start() + 1
        touches = following is not None and following.start() == piece.end()
        next_kind = following.lastgroup if following else None
        if piece["stray"]:
            raise QueryError("a lemma needs both of its curly brackets, as in {go}.", column)
        if touches and (piece.lastgroup, next_kind) in (("term", "open"), ("close", "term")):
            raise QueryError(
                "round brackets go around whole words, as in (walked|walking). "
                "For the sign itself, type \\( or \\).",
                piece.end() + 1,
            )
        if piece["open"]:
            opened.append(column)
        elif piece["close"] and not opened:
            raise QueryError("this bracket was never opened. For the sign, type \\).", column)
        elif piece["close"]:
            opened.pop()
        lacks_a_word = (piece["bar"] or piece["open"]) and next_kind in ("bar", "close")
        if lacks_a_word or (piece["bar"] and (following is None or piece is pieces[0])):
            raise QueryError("a word is missing here, as in go|went.", column)
    if opened:
        raise QueryError("this bracket is never closed. For the sign, type \\(.", opened[-1])


def _joins_words(pieces: list[re.Match[str]], number: int) -> bool:
    """Whether that piece is a bar between two words with no spaces: will|shall be."""
    before, bar, after = pieces[number - 1 : number + 2]
    has_no_spaces = before.end() == bar.start() and bar.end() == after.start()
    return bool(bar["bar"] and before["term"]) and has_no_spaces


def _condition(cql: str) -> str | None:
    """What stands in the square brackets, if the CQL is one token."""
    if re.fullmatch(r'"(?:[^"\\]|\\.)*"%c', cql):
        return f"word={cql}"
    found = re.fullmatch(r'\[((?:"(?:[^"\\]|\\.)*"|[^"\[\]])+)\]', cql)
    return found[1] if found else None


def _either(first: str | _Term, second: _Term) -> _Term:
    assert isinstance(first, _Term)
    conditions = [_condition(first.cql), _condition(second.cql)]
    if None in conditions:
        return _Term(f"({first.cql} | {second.cql})")
    if first.cql.startswith('"') and second.cql.startswith('"'):
        cql = first.cql.removesuffix('"%c') + "|" + second.cql.removeprefix('"')
    else:
        cql = f"[{conditions[0]} | {conditions[1]}]"
    return _Term(cql, first.is_open or second.is_open, first.is_marked)


def _has_wildcard(typed: str) -> bool:
    return any(sign in _WILDCARDS for sign in _ESCAPE.sub("", typed))


def _expression(typed: str) -> str:
    """A CQL string for a word with wildcards."""
    signs = re.findall(r"\\.|.", typed)
    return '"' + "".join(_WILDCARDS.get(sign) or quoted(sign[-1])[1:-1] for sign in signs) + '"'


def _term(corpus: StoredCorpus, typed: str, column: int) -> _Term:
    found = _TERM.fullmatch(typed)
    if not found:
        raise QueryError(
            "write a word or a {lemma}, and perhaps a tag after it, as in {light}_NN. "
            "For the sign _ itself, type \\_.",
            column,
        )
    word, lemma = found["word"], found["lemma"]
    is_marked = bool(found["target"])
    conditions = []
    if lemma:
        _require(corpus, "lemma", "lemmas", column)
        conditions.append(f"lemma={_expression(lemma.strip())}%c")
    if word_class := found["lemma_class"] or found["word_class"]:
        _require(corpus, "upos", "word classes", column)
        conditions.append(f"upos={_expression(_CLASSES.get(word_class.upper(), word_class))}%c")
    if found["tag"]:
        conditions.append(_tag_condition(corpus, found["tag"], column))
    is_open = _has_wildcard(word or lemma or "*")
    if word and word not in ("*", "+"):
        is_one_token = is_marked or bool(conditions)
        cql = _word(corpus, word, is_one_token)
        if not conditions:
            return _Term(cql, is_open, is_marked)
        own = str(_condition(cql))
        conditions.insert(0, f"({own})" if cql.startswith("[") else own)
    return _Term(f"[{' & '.join(conditions)}]" if conditions else _ANY_TOKEN, is_open, is_marked)


def _word(corpus: StoredCorpus, typed: str, is_one_token: bool) -> str:
    if not _has_wildcard(typed):
        return word_query(corpus, re.sub(r"\\(.)", r"\1", typed), is_one_token=is_one_token)
    written = f"{_expression(typed)}%c"
    if "norm" in corpus.lexicon.names:
        return f"[norm={written} | word={written}]"
    return written


def _tag_condition(corpus: StoredCorpus, typed: str, column: int) -> str:
    """A tag of the corpus's own set, or else a universal word class such as VERB."""
    expression = _expression(typed)
    present = [name for name in ("pos", "upos") if name in corpus.lexicon.names]
    if not present:
        _require(corpus, "pos", "tags", column)
    for name in present:
        if value_mask(corpus.lexicon[name].values, [expression[1:-1]], "c").any():
            return f"{name}={expression}%c"
    return f"{present[0]}={expression}%c"


def _require(corpus: StoredCorpus, attribute: str, what: str, column: int) -> None:
    if attribute not in corpus.lexicon.names:
        raise QueryError(
            f"the corpus '{corpus.name}' has no {what}. List the forms, as in go|goes|went, or "
            "tag it with `corpus annotate`.",
            column,
        )
