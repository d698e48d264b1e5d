"""The phrase structure tree of a hit, with one line for each phrase or word."""

from rich.text import Text

from workbench.output.text import printable
from workbench.query.hits import Hits
from workbench.query.trees.outline import Branch, outline

_MARKED, _BOUNDARY = "bold reverse", "bold underline"
_INDENTS = {"├": "│", "└": " ", "": ""}


def phrase_tree(hit: Hits) -> Text:
    """A phrase outside the boundary node takes one line, so that the hit stays in view."""
    whole = outline(hit)
    has_boundary = any(branch.is_boundary for branch in whole.all())
    text = Text(no_wrap=True, overflow="ellipsis")
    is_inside = whole.is_boundary or not has_boundary
    waiting = [(branch, "", "", is_inside) for branch in reversed(whole.children)]
    while waiting:
        branch, indent, joint, is_inside = waiting.pop()
        text.append(indent + joint, "dim")
        line = [branch]
        while len(line[-1].children) == 1:  # a chain of only children shares a line
            line += line[-1].children
        text.append(Text(" ").join(map(_label, line)))
        if slots := [name for each in line for name in each.slots]:
            text.append(f" ← {', '.join(slots)}", "italic")
        is_inside |= any(each.is_boundary for each in line)
        children, below = line[-1].children, line[-1].all()[1:]
        if not is_inside and not any(each.is_boundary or each.is_marked for each in below):
            words = [each.label for each in below if each.is_token]
            text.append(printable(" ".join(["", *words])), "dim")
            children = []
        text.append("\n")
        indent += _INDENTS[joint]
        waiting += [
            (child, indent, "└" if child is children[-1] else "├", is_inside)
            for child in reversed(children)
        ]
    return text


def _label(branch: Branch) -> Text:
    style = "bold" if branch.is_token else ""
    if branch.is_boundary:
        style = _BOUNDARY
    elif branch.is_marked:
        style = _MARKED
    return Text.assemble((printable(branch.label), style))
