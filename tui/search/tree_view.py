"""The phrase structure tree of a hit, with one line for each phrase or word."""

from rich.text import Text

from workbench.output.text import printable
from workbench.query.hits import Hits
from workbench.query.trees.outline import Branch, outline

_MARKED, _BOUNDARY = "bold reverse", "bold underline"
_INDENTS = {"├": "│", "└": " ", "": ""}


def phrase_tree(hit: Hits) -> Text:
    """The boundary node comes first, so that it is in view. Its place in the sentence follows."""
    whole = outline(hit)
    boundary = next((branch for branch in whole.all() if branch.is_boundary), whole)
    if boundary is whole or any(boundary is branch for branch in whole.children):
        return _drawn(whole.children, folded=False)
    text = _drawn([boundary], folded=False).append("\nIn the sentence:\n", "dim")
    for branch in boundary.all()[1:]:
        branch.is_marked, branch.slots = False, []
    return text.append(_drawn(whole.children, folded=True))


def _drawn(roots: list[Branch], folded: bool) -> Text:
    """If it is `folded`, a phrase that holds no matched node is one line with its words."""
    text = Text(no_wrap=True, overflow="ellipsis")
    waiting = [(branch, "", "") for branch in reversed(roots)]
    while waiting:
        branch, indent, joint = waiting.pop()
        line = [branch]
        while len(line[-1].children) == 1:  # a chain of only children shares a line
            line += line[-1].children
        text.append(indent + joint, "dim").append(Text(" ").join(map(_label, line)))
        if slots := [name for each in line for name in each.slots]:
            text.append(f" ← {', '.join(slots)}", "italic")
        children, below = line[-1].children, line[-1].all()[1:]
        if folded and not any(each.is_boundary or each.is_marked for each in below):
            words = [each.label for each in below if each.is_token]
            text.append(printable(" ".join(["", *words])), "dim")
            children = []
        text.append("\n")
        indent += _INDENTS[joint]
        waiting += [
            (child, indent, "└" if child is children[-1] else "├") for child in reversed(children)
        ]
    return text


def _label(branch: Branch) -> Text:
    style = "bold" if branch.is_token else ""
    if branch.is_boundary:
        style = _BOUNDARY
    elif branch.is_marked:
        style = _MARKED
    return Text.assemble((printable(branch.label), style))
