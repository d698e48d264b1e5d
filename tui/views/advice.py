"""Messages and notes in the TUI's own terms: fields and keys, in place of flags and commands."""

import re
from collections.abc import Sequence
from functools import cache

from rich.text import Text

from workbench.core.commands import commands
from workbench.core.labels import label_of
from workbench.core.step import Option

from .status import Plain

# The command line's own options, which are no field of any form.
_OWN_FLAGS = {
    "--plot": "a figure",
    "--query-file": "a query file (ctrl+o)",
    "--session": "a session",
    "--table": "the table",
    "-o": "“Save as”",
}
_PLACES = {"demo": "the key d in Corpora (F2)", "sql": "the SQL tab (F4)"}
# Not inside a word or quotes, where it is the user's text, nor the flag of Apple's installer.
_FLAG = r"(?<![‘\w'\"-])(?<!xcode-select )(?:--[a-z]+(?:-[a-z]+)*|-o(?= \w))(?![\w-])"
_METAVAR = r"(?: [A-Z]+(?:[=,.][A-Z.]+)*\b)?"
_POSITIONAL = r"(?<![‘\w'\"-])(?:QUERY|CORPUS)\b|^[A-Z_]+(?= is needed:| cannot be )"


@cache
def _pattern() -> re.Pattern[str]:
    """A command stands in backticks, or from a colon to the end of the line."""
    names = "|".join(map(re.escape, sorted({*commands(), *_PLACES}, key=len, reverse=True)))
    opening = r"(?:(?P<tick>`)(?:workbench )?|(?<=: )workbench )"
    call = rf"{opening}(?P<command>{names})\b(?P<arguments>(?(tick)[^`]*|.*))(?(tick)`)"
    flag = rf"(?P<add>\bAdd )?(?P<flag>{_FLAG})(?P<metavar>{_METAVAR})"
    return re.compile(rf"{call}|{flag}|(?P<name>{_POSITIONAL})")


def _options_of(command: str | None) -> Sequence[Option]:
    return commands()[command].parameters.options() if command in commands() else ()


def _command_worded(name: str, arguments: str) -> str:
    if name in _PLACES:
        return f"{_PLACES[name]}{arguments}"
    settings = re.search(rf"{_FLAG}.*", arguments)
    if not settings:
        return f"“{name}” (ctrl+p)"
    if settings[0].startswith("--table"):
        return f"{worded(settings[0], name)} of “{name}” (ctrl+p)"
    return f"“{name}” (ctrl+p, with {worded(settings[0], name)})"


def worded(text: str, command: str | None = None, options: Sequence[Option] = ()) -> str:
    """The text with the fields' labels. They are those of `options`, or of the command's form."""

    def field(flag: str, metavar: str = "", add: str = "") -> str:
        known = {each.flag: each for each in options or _options_of(command)}
        if flag in known:
            return f"{'Tick ' if add and known[flag].switch else add}“{known[flag].label}”"
        if flag in _OWN_FLAGS:
            return add + _OWN_FLAGS[flag]
        if flag.startswith("--no-") and (switch := flag.replace("--no-", "--")) in known:
            return f"{add}“{known[switch].label}” unticked"
        return f"{add}“{label_of(flag[2:].replace('-', '_'), metavar)}”"

    def replacement(found: re.Match[str]) -> str:
        if found["command"]:
            return _command_worded(found["command"], found["arguments"])
        if found["flag"]:
            return field(found["flag"], found["metavar"].strip(), found["add"] or "")
        return field(f"--{found['name'].lower().replace('_', '-')}")

    return _pattern().sub(replacement, text)


class Advice(Plain):
    """Shows messages and notes. `command` is the one that they come from, if that is known."""

    def say(self, text: str | Text, command: str | None = None) -> None:
        super().say(text if isinstance(text, Text) or not text else worded(text, command))
