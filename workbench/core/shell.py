"""A command as the user's shell must be given it."""

import re
import shlex
import sys

_PLAIN = re.compile(r"-{0,2}[^\W_][\w-]*|[^\W_][\w./\\-]*")
# A doubled quote keeps cmd inside the quotes too. The other escapes are PowerShell's alone.
_ESCAPES = str.maketrans({'"': '""', "\n": "`n", "\r": "`r"} | {s: f"`{s}" for s in "$`“”„"})


def shell_line(words: list[str], platform: str = sys.platform) -> str:
    """The words quoted for a POSIX shell or, on Windows, for PowerShell.

    PowerShell 5 removes double quotes from a word, so give it none. Unless a word has a line
    break, a $ or a backtick, the line for Windows is also right for cmd.
    """
    if platform != "win32":
        return shlex.join(words)
    return " ".join(
        word if _PLAIN.fullmatch(word) else f'"{word.translate(_ESCAPES)}"' for word in words
    )
