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
_KEYS = {
    "--plot": "the key p",
    "--output": "the key e",
    "--table": "the key ]",
    "--session": "the Session tab (F5)",
}
_FLAG = r"(?<![‘\w'\"-])--[a-z]+(?:-[a-z]+)*(?![\w-])"
_METAVAR = r"(?: [A-Z]+(?:[=,.][A-Z.]+)*\b)?"
_POSITIONAL = r"(?<![\w'\"])(?:QUERY|CORPUS)\b"


@cache
def _pattern() -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(commands(), key=len, reverse=True)))
    call = rf"`(?:workbench )?(?P<command>{names})\b(?P<arguments>[^`]*)`"
    return re.compile(rf"{call}|(?P<flag>{_FLAG})(?P<metavar>{_METAVAR})|(?P<name>{_POSITIONAL})")


def _options_of(command: str | None) -> Sequence[Option]:
    return commands()[command].parameters.options() if command in commands() else ()


def worded(text: str, command: str | None = None, options: Sequence[Option] = ()) -> str:
    """The text with the fields' labels. They are those of `options`, or of the command's form."""

    def field(flag: str, metavar: str = "") -> str:
        own = [each.label for each in options or _options_of(command) if each.flag == flag]
        if not own and flag in _KEYS:
            return _KEYS[flag]
        return f"“{own[0] if own else label_of(flag[2:].replace('-', '_'), metavar)}”"

    def replacement(found: re.Match[str]) -> str:
        if name := found["command"]:
            settings = re.search(rf"{_FLAG}.*", found["arguments"])
            fields = f", with {worded(settings[0], name)}" if settings else ""
            return f"“{name}” (ctrl+p{fields})"
        if found["flag"]:
            return field(found["flag"], found["metavar"].strip())
        return field(f"--{found['name'].lower()}")

    return _pattern().sub(
        replacement, text.replace("`workbench demo`", "the key d in Corpora (F2)")
    )


class Advice(Plain):
    """Shows messages and notes. `command` is the one that they come from, if that is known."""

    def say(self, text: str | Text, command: str | None = None) -> None:
        super().say(text if isinstance(text, Text) or not text else worded(text, command))
