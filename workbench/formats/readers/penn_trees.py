"""Parsing the labelled brackets of Penn files into trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workbench.formats.batch import MAX_TOKEN_LENGTH
from workbench.formats.entries import TOO_LONG
from workbench.formats.files.inputs import Input

MAX_DEPTH = 300
_PART = re.compile(r"[()]|[^\s()]+")
_COMMENTS = {"/*": "*/", "/~*": "*~/", "<+": "+>"}  # how each starts and ends


@dataclass(slots=True)
class Node:
    """A leaf has a text, and a phrase has children. The outer bracket of a tree has no label."""

    label: str = ""
    text: str = ""
    children: list["Node"] = field(default_factory=list)


def _lines(file: Input) -> Iterator[tuple[int, str]]:
    """The numbered lines, without CorpusSearch's comments and the Penn Treebank's banner."""
    ending = ""
    for number, line in file.lines():
        if not ending and line.startswith((*_COMMENTS,)):
            ending = next(end for start, end in _COMMENTS.items() if line.startswith(start))
        if ending:
            ending = "" if ending in line else ending
        elif not line.startswith(("*x*", "//", ";;")):
            yield number, line


def trees(file: Input) -> Iterator[Node]:
    open_nodes: list[Node] = []
    first_line = 0
    for number, line in _lines(file):
        if open_nodes and line.startswith("( ("):
            break
        if len(line) > MAX_TOKEN_LENGTH and max(map(len, _PART.findall(line))) > MAX_TOKEN_LENGTH:
            raise file.fault(number, TOO_LONG)
        for part in _PART.findall(line):
            if part == "(":
                node = Node()
                if not open_nodes:
                    first_line = number
                elif len(open_nodes) == MAX_DEPTH:
                    raise file.fault(number, f"a tree may be up to {MAX_DEPTH} brackets deep.")
                else:
                    open_nodes[-1].children.append(node)
                open_nodes.append(node)
            elif not open_nodes:
                if part == ")":
                    raise file.fault(number, "this closes a bracket that was never opened.")
            elif part == ")":
                node = open_nodes.pop()
                if not open_nodes:
                    yield node
            elif not (node := open_nodes[-1]).label:
                node.label = part
            else:
                node.text = f"{node.text} {part}" if node.text else part
    if open_nodes:
        reason = "the tree that starts here is never closed. Is the file cut short?"
        raise file.fault(first_line, reason)
