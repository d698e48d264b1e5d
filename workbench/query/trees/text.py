"""The text of a tree query: telling it from other queries, its comments, and its definition files.

Every query passes through this module, so it imports little.
"""

import re
from pathlib import Path, PureWindowsPath

from workbench.core.errors import WorkbenchError

SEARCH_COMMANDS = (
    *("node", "query", "coding_query", "define", "remove_nodes"),
    *("ignore_nodes", "add_to_ignore", "ignore_words", "add_to_ignore_words"),
    *("print_complement", "print_only"),
)
# These change only how CorpusSearch reads its input or lays out its output.
LAYOUT_COMMANDS = (
    *("nodes_only", "print_indices", "print_comments", "print_ur_text", "ur_text_only"),
    *("print_parsed", "only_ur_text", "set_margin", "corpus_encoding", "corpus_file_extension"),
    *("add_IDs", "copy_corpus", "begin_remark"),
)
OTHER_COMMANDS = (
    *("make_lexicon", "make_label_list", "make_tag_list", "local_frames"),
    *("reformat_corpus", "pos_labels", "text_labels"),
)

_COMMAND = "|".join((*SEARCH_COMMANDS, *LAYOUT_COMMANDS, *OTHER_COMMANDS))
_START = re.compile(rf"(?i)[\s\ufeff]*(?:{_COMMAND})\s*:")
# In a list of labels such as ,|/|RMV:* or NP/*, a slash starts no comment.
_COMMENT = re.compile(
    r"(?s)(?<![^\s(){}\ufeff])(?://[^\n]*|/\*.*?(?:\*/|\Z))"
    r"|begin_remark:.*?(?:end_remark|\Z)"
)
_DEFINE = re.compile(
    rf"(?i)(?<!\S)define\s*:\s*+(?!\{{)([^\n]+?)(?=\s+(?:{_COMMAND})\s*:|\s*\n|\s*\Z)"
)
_MAX_DEFINITION_BYTES = 1 << 20


def without_comments(text: str) -> str:
    """The text with blanks in place of its comments, so that all positions stay the same."""
    return _COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text).replace("\ufeff", " ")


def is_tree_query(text: str) -> bool:
    """Whether the text starts with a CorpusSearch command, perhaps after comments."""
    return ":" in text and bool(_START.match(without_comments(text)))


def names_definition_file(text: str) -> bool:
    """Whether this is a tree query that `self_contained` must complete before it can run."""
    return is_tree_query(text) and bool(_DEFINE.search(without_comments(text)))


def self_contained(text: str, folder: Path) -> str:
    """The query with `define: { ... }` in place of each `define: FILE`.

    Files are looked for from `folder`. Any text but a tree query is returned as it is.
    """
    if not is_tree_query(text):
        return text
    from workbench.formats.tables.sheet import read_text

    for found in reversed(list(_DEFINE.finditer(without_comments(text)))):
        lines = without_comments(read_text(_definition_file(found[1], folder))).splitlines()
        block = "".join(f"  {line.strip()}\n" for line in lines if line.strip())
        text = f"{text[: found.start(1)]}{{\n{block}}}{text[found.end(1) :]}"
    return text


def _definition_file(name: str, folder: Path) -> Path:
    """A shared query often names a folder of its author's, so look beside the query too."""
    written = PureWindowsPath(name)  # it understands both kinds of slash
    if written.suffix.lower() != ".def":
        raise WorkbenchError(f"The name of a definition file must end in .def, unlike '{name}'.")
    candidates = [folder / written.name]
    if not written.drive.startswith("\\\\"):  # a shared query must not make us call a server
        candidates.insert(0, folder / Path(written.as_posix()).expanduser())
    for path in candidates:
        if path.is_file():
            if path.stat().st_size > _MAX_DEFINITION_BYTES:
                raise WorkbenchError(f"{path} is too large: a definition file may have up to 1 MB.")
            return path
    raise WorkbenchError(
        f"The definition file '{name}' was not found. Put {written.name} in {folder.resolve()}, "
        "or correct the line define: of the query."
    )
