"""A command as the user's shell must be given it."""

import re
import shlex
import sys

# After this word PowerShell passes the rest of a line on unchanged. Other shells pass the word.
STOP_PARSING = "--%"
_PLAIN = re.compile(r"-{0,2}[^\W_][\w-]*|[^\W_][\w./:\\-]*")
_READ_BY_POWERSHELL = re.compile(r'["$`]|\\$|^$')
# cmd ends a command at a line break, and PowerShell takes typographic quotes for its own.
_CANNOT_BE_QUOTED = re.compile(r"[\r\n“”„]")


def can_be_quoted(word: str, platform: str = sys.platform) -> bool:
    return platform != "win32" or not _CANNOT_BE_QUOTED.search(word)


def shell_line(words: list[str], platform: str = sys.platform) -> str:
    """The words quoted for a POSIX shell or, on Windows, for PowerShell 5 and 7 and for cmd.

    Three dots stand for a word that cannot be quoted.
    """
    if platform != "win32":
        return shlex.join(words)
    program, *arguments = [word if can_be_quoted(word, platform) else "..." for word in words]
    if any(_READ_BY_POWERSHELL.search(word) for word in arguments):
        program = f"{program} {STOP_PARSING}"
    return " ".join([program, *map(_for_windows, arguments)])


def _for_windows(word: str) -> str:
    """A quote is doubled, and not escaped, so that the shell too stays inside the quotes."""
    if _PLAIN.fullmatch(word):
        return word
    with_backslashes = re.sub(r'(\\+)(?="|$)', r"\1\1", word)
    return '"' + with_backslashes.replace('"', '""') + '"'
