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
NOT_CODED = ("-", "_", "/")  # by custom, the codes for "does not apply"
_REVISIONS = (
    *("replace_label", "append_label", "prepend_label", "pre_crop_label", "post_crop_label"),
    *("co_index", "add_leaf_before", "add_leaf_after", "add_internal_node", "delete_leaf"),
    *("delete_node", "delete_subtree", "move_up_node", "move_up_nodes", "move_to", "extend_span"),
    *("trace_before", "concat"),
)
REVISION = re.compile(rf"(?<!\S)({'|'.join(_REVISIONS)})\s*\{{")

_COMMAND = "|".join((*SEARCH_COMMANDS, *LAYOUT_COMMANDS, *OTHER_COMMANDS))
# CQL may start with a label that has the name of a command, as in node:[pos="NN"].
_START = re.compile(rf"""(?i)\s*(?:{_COMMAND})\s*:(?!\s*(?:["']|\[\s*(?:\]|[^\]]*["'])))""")
# In a list of labels such as ,|/|RMV:* or NP/*, a slash starts no comment.
_COMMENT = re.compile(
    r"(?s)(?<![^\s(){}\ufeff])(?://[^\n]*|/\*.*?(?:\*/|\Z))"
    r"|begin_remark:.*?(?:end_remark|\Z)"
)
# A file's name may hold spaces. It ends with its line, or before the next command.
_DEFINE = re.compile(
    rf"(?i)(?<!\S)define\s*:\s*+(?!\{{)(\S++(?:[ \t]++(?!(?:{_COMMAND})\s*:)\S++)*)"
)
_MAX_FILE_BYTES = 1 << 20
_FOLDERS_ABOVE = 2


def without_comments(text: str) -> str:
    """The text with blanks in place of its comments, so that all positions stay the same."""
    return _COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text).replace("\ufeff", " ")


def is_tree_query(text: str) -> bool:
    """Whether the text starts with a CorpusSearch command, perhaps after comments."""
    return ":" in text and bool(_START.match(without_comments(text)))


def names_definition_file(text: str) -> bool:
    """Whether this is a tree query that `with_definition_files` must complete before it can run."""
    return is_tree_query(text) and bool(_DEFINE.search(without_comments(text)))


def self_contained(text: str, folder: Path) -> str:
    """The text of a query file in this folder, with all that CorpusSearch would read beside it.

    That is its definition files, and the commands of the folder's preference files. Any text but
    a tree query is returned as it is.
    """
    if not is_tree_query(text):
        return text
    for path in sorted(folder.glob("*.prf"), reverse=True):
        # They go on the query's first line, so that messages give the line numbers of its file.
        text = " ".join([*_lines(path), text])
    return with_definition_files(text, folder)


def with_definition_files(text: str, folder: Path) -> str:
    """The query with `define: { ... }` in place of each `define: FILE`."""
    commands = without_comments(text)
    if REVISION.search(commands):  # the parser refuses it, so nobody should hunt for its files
        return text
    for found in reversed(list(_DEFINE.finditer(commands))):
        block = "".join(f"  {line}\n" for line in _lines(_definition_file(found[1], folder)))
        text = f"{text[: found.start(1)]}{{\n{block}}}{text[found.end(1) :]}"
    return text


def _lines(path: Path) -> list[str]:
    """Those of a file that are neither empty nor comments."""
    from workbench.formats.tables.sheet import read_text

    if path.stat().st_size > _MAX_FILE_BYTES:
        raise WorkbenchError(f"{path} is too large. The files of a query may have up to 1 MB each.")
    return [line.strip() for line in without_comments(read_text(path)).splitlines() if line.strip()]


def _definition_file(name: str, folder: Path) -> Path:
    """A shared query often names a folder of its author's, so look beside the query too.

    A project with its queries in subfolders writes the path from a folder above them.
    """
    written = PureWindowsPath(name)  # it understands both kinds of slash
    if written.suffix.lower() != ".def":
        raise WorkbenchError(f"The name of a definition file must end in .def, unlike '{name}'.")
    candidates = [folder / written.name]
    if not written.drive.startswith("\\\\"):  # a shared query must not make us call a server
        candidates.insert(0, folder / Path(written.as_posix()).expanduser())
    if not written.anchor:
        above = folder.resolve().parents[:_FOLDERS_ABOVE]
        candidates += [parent / written.as_posix() for parent in above]
    for path in candidates:
        if path.is_file():
            return path
    raise WorkbenchError(
        f"The definition file '{name}' was not found. Put {written.name} in {folder.resolve()}, "
        "or correct the line define: of the query."
    )
