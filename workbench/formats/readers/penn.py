"""Penn bracketed files, modern and historical.

The leaves with words are the tokens. Each tree is a region `tree`, and each phrase a region `node`
with its `label`. A trace, an empty element or a CODE is a `node` with no tokens, and has a `text`.
A token's attribute `leaf` has its tag and its text as the file spells them, for tree queries.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from operator import eq

from workbench.formats.batch import PAGE, Document
from workbench.formats.files.inputs import Input
from workbench.formats.readers.penn_trees import Node, trees
from workbench.formats.readers.sentences import Item, Multiword, Sentence, SentenceBuilder, Token
from workbench.formats.reading import Reading

TREE, NODE = "tree", "node"
# The attribute of a tree without words at the end of a file. It belongs to the token before it.
TRAILING = "trailing"
_LEAF = re.compile(r"\(([^\s()]+)\s+([^\s()]+)\)")
_NOT_TEXT = {
    *("ID", "CODE", "-NONE-", "META", "METADATA", "COMMENT", "VERSION", "CODING"),
    *("AUTHOR", "RECIPIENT", "LETTER"),
}
# Traces such as *T*-1 and *pro*, the empty 0, and words in braces that an editor supplied.
_EMPTY = re.compile(r"\*(?:[^*\s]*\*.*|[-=#].*|[A-Z]+-[0-9]+)?|0(?:[-=#].*)?|\{.*\}")
_TAGS_OF_SYMBOLS = ("NUM", "CD", "SYM", "NFP", "PUNC", "LS", "FW", ".", ",")
_PUNCTUATION = {"<paren>": "(", "<$$paren>": ")", "<slash>": "/"}
_PAGE = re.compile(r"<P_([^>]+)>")
# An ellipsis, or a comment such as {COM:poetry_omitted}.
_GAP = re.compile(
    r"(?i)\.{3,}|.*(?:(?:text|poe|verse|word|line|page|leaf).*(?:missing|omitted)|missing_?text"
    r"|illegible|lacuna).*"
)
# After the lemma, PCEEC has the word class and the sense in the OED: love_v1, place_n.II-VII.
_DICTIONARY_ENTRY = re.compile(r"^SEE_|_[a-z]+[0-9]*(?:\.\S*)?$")
_PERSON = ("", "_sex", "_relation", "_born", "_age")
_METADATA_FIELDS = {
    "AUTHOR": [f"author{ending}" for ending in _PERSON],
    "RECIPIENT": [f"recipient{ending}" for ending in _PERSON],
    "LETTER": ["letter", "helsinki_period", "date", "authenticity", "relationship"],
}


def read_penn(files: Iterable[Input], reading: Reading) -> Iterator[Item]:
    for file in files:
        text = _Text(_has_lemmas_after_hyphens(file))
        letter = ""
        yield Document("", file=file.name)
        for tree in trees(file):
            fields = _metadata(tree, letter)
            if fields:
                letter = fields.pop("letter")
                yield from text.builder.finish()
                text.builder = SentenceBuilder()
                yield Document(letter, None, fields, file.name)
            text.add_tree(tree)
            yield from text.builder.take()
        yield from text.finish()


def _has_lemmas_after_hyphens(file: Input) -> bool:
    opening = file.opening().decode(errors="replace")
    words = [text for tag, text in _LEAF.findall(opening) if _is_token(tag, text)]
    return sum("-" in word[1:-1] for word in words) > 0.7 * len(words)


def _is_token(tag: str, text: str) -> bool:
    if tag in _NOT_TEXT or tag.startswith("CODING"):
        return False
    if not _EMPTY.fullmatch(text):
        return True
    # A 0 may be a number, and a star may be printed.
    return tag.startswith(_TAGS_OF_SYMBOLS) and not re.match(r"\*[\w?]+\*|\*-[0-9]|\{", text)


def _metadata(tree: Node, current_letter: str) -> dict[str, str] | None:
    """The fields of a new letter, if this tree's METADATA node starts one."""
    if not tree.children or tree.children[0].label != "METADATA":
        return None
    given = {leaf.label: leaf.text for leaf in tree.children[0].children}
    if given.get("LETTER", current_letter).partition(":")[0] == current_letter:
        return None
    fields = {}
    for label, names in _METADATA_FIELDS.items():
        for name, value in zip(names, given.get(label, "").split(":"), strict=False):
            # A question mark after an estimate would keep the field from being a number.
            is_number = name.endswith(("_born", "_age"))
            fields[name] = value.rstrip("?").strip("_") if is_number else value.strip("_")
    return fields


@lru_cache(1 << 16)
def _word_and_lemma(leaf: str, after_hyphen: bool) -> tuple[str, str | None]:
    word, mark, lemma = leaf.partition("#")
    if word and mark and lemma and not after_hyphen:
        return word, None if lemma in ("NA", "cNA") else _DICTIONARY_ENTRY.sub("", lemma)
    cuts = [n for n in range(1, min(len(leaf) - 1, 200)) if leaf[n] == "-"]
    if not after_hyphen or not cuts:
        return leaf, None
    folded = leaf.lower()

    def fit(cut: int) -> tuple[int, int]:
        """The word and the lemma may hold hyphens too. Cut where the two start most alike."""
        alike = takewhile(bool, map(eq, folded[:cut], folded[cut + 1 :]))
        return sum(alike), -abs(2 * cut + 1 - len(leaf))

    cut = max(cuts, key=fit)
    return leaf[:cut], leaf[cut + 1 :]


class _Text:
    """Turns the trees of one file into sentences."""

    def __init__(self, lemmas_after_hyphens: bool) -> None:
        self.builder = SentenceBuilder()
        self._lemmas_after_hyphens = lemmas_after_hyphens
        self._last_word = ""  # with the marks of a split word
        # Trees without words, such as the codes above a letter, go with the next tree that has any.
        self._waiting: list[Node] = []

    def add_tree(self, tree: Node) -> None:
        self._waiting.append(tree)
        if self._has_tokens(tree):
            self._add_waiting({})
            self.builder.end_sentence()

    def finish(self) -> list[Sentence]:
        """The last sentences of the file, with the trees that follow its last word."""
        sentences, self.builder = self.builder.finish(), SentenceBuilder()
        self._add_waiting({TRAILING: "yes"})
        for last in sentences[-1:]:
            trailing = (tag for tag in self.builder.current.tags if tag.name != PAGE)
            last.tags += [tag._replace(position=len(last.tokens)) for tag in trailing]
        return sentences

    def _add_waiting(self, attributes: dict[str, str]) -> None:
        for tree in self._waiting:
            self._add_regions(tree, attributes)
        self._waiting = []

    def _add_regions(self, tree: Node, attributes: dict[str, str]) -> None:
        ids = (child.text for child in tree.children if child.label == "ID")
        self.builder.start_region(TREE, {"id": next(ids, ""), **attributes})
        self._last_word = ""
        for node in [tree] if tree.label else tree.children:
            self._add(node, in_text=True)
        self.builder.end_region(TREE)

    def _has_tokens(self, node: Node) -> bool:
        if node.text:
            return _is_token(node.label, node.text)
        return node.label not in _NOT_TEXT and any(map(self._has_tokens, node.children))

    def _add(self, node: Node, in_text: bool) -> None:
        if node.text and in_text and _is_token(node.label, node.text):
            self._add_token(node)
            return
        attributes = {"label": node.label}
        if node.text:
            attributes["text"] = node.text
            self._read_code(node)
        self.builder.start_region(NODE, attributes)
        for child in node.children:
            self._add(child, in_text and node.label not in _NOT_TEXT)
        self.builder.end_region(NODE)

    def _read_code(self, leaf: Node) -> None:
        if leaf.label == "CODE":
            if page := _PAGE.fullmatch(leaf.text):
                self.builder.start_region(PAGE, {"n": page[1]})
            elif _GAP.fullmatch(leaf.text[:200]):
                self.builder.add_gap()

    def _add_token(self, leaf: Node) -> None:
        marked, lemma = _word_and_lemma(leaf.text, self._lemmas_after_hyphens)
        word = _PUNCTUATION.get(marked, marked)
        mark = self._last_word[-1:]
        continues = mark in ("@", "$") and marked.startswith(mark) and len(self._last_word) > 1
        if not self._lemmas_after_hyphens:
            # In the English corpora @ marks where a word was split, and $ an emended word.
            word = word.strip("@") or word
            if re.match(r"\$[^\W\d]", word) and not continues:
                word = word[1:]
        tokens = self.builder.current.tokens
        if continues:
            self._join_to_last(word.removeprefix(mark).removesuffix(mark), mark)
        tokens.append(Token(word, lemma, leaf.label, leaf=f"{leaf.label} {leaf.text}"))
        self._last_word = marked

    def _join_to_last(self, part: str, mark: str) -> None:
        """A word that was split for the parse, such as can@ @not, keeps its written form."""
        sentence = self.builder.current
        last = len(sentence.tokens) - 1
        earlier = Multiword(last, 1, sentence.tokens[last].word.removesuffix(mark))
        if any(each.first + each.size > last for each in sentence.multiwords[-1:]):
            earlier = sentence.multiwords.pop()
        sentence.multiwords.append(
            Multiword(earlier.first, earlier.size + 1, earlier.written + part)
        )
