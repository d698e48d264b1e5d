"""A step as a command line, as a Python call, and as a list of its settings."""

import sys
from collections.abc import Iterator
from typing import Any

from workbench.core.commands import command
from workbench.core.shell import shell_line
from workbench.core.step import Option
from workbench.engine.context import STEP
from workbench.engine.query_text import is_sql_query
from workbench.query.quotes import with_single_quotes
from workbench.query.trees.text import is_tree_query


def _settings(analysis: str, parameters: dict[str, Any]) -> Iterator[tuple[Option, Any]]:
    """Each option that has a value. A table that the step holds is given by its file's name."""
    for option in command(analysis).parameters.options():
        value = parameters.get(option.name, option.default)
        if isinstance(value, dict) and "name" in value:
            yield option, value["name"]
        elif value not in (None, "", []):
            yield option, value


def _given(analysis: str, parameters: dict[str, Any]) -> Iterator[tuple[Option, Any]]:
    """The settings that a user would have to type."""
    for option, value in _settings(analysis, parameters):
        if option.positional or value != option.default:
            yield option, value


def _needs_session(parameters: dict[str, Any]) -> bool:
    return any(STEP in text or "steps." in text for text in map(str, parameters.values()))


def command_line(
    analysis: str,
    parameters: dict[str, Any],
    session: str | None = None,
    platform: str = sys.platform,
) -> str:
    """The command that runs the step, quoted for the shell of that platform."""
    words = ["workbench", *analysis.split()]
    for option, value in _given(analysis, parameters):
        for item in value if isinstance(value, list) else [value]:
            if option.switch:
                words.append(option.flag if item else option.flag.replace("--", "--no-"))
                continue
            text = _for_powershell(option, str(item)) if platform == "win32" else str(item)
            words += [text] if option.positional else [option.flag, text]
    if session and _needs_session(parameters):
        words += ["--session", session]
    return shell_line(words, platform)


def _for_powershell(option: Option, text: str) -> str:
    """PowerShell 5 removes double quotes, so CQL gets single ones."""
    query = text.partition("=")[2] if option.metavar.startswith("NAME=") else text
    if not option.metavar.endswith(("QUERY", "CQL")) or is_sql_query(query) or is_tree_query(query):
        return text
    return text.removesuffix(query) + with_single_quotes(query)


def python_call(analysis: str, parameters: dict[str, Any], session: str | None = None) -> str:
    arguments = [f"{option.name}={value!r}" for option, value in _given(analysis, parameters)]
    if session and _needs_session(parameters):
        arguments.append(f"session={session!r}")
    return f"workspace.{command(analysis).python_name}({', '.join(arguments)})"


def settings(analysis: str, parameters: dict[str, Any]) -> list[tuple[str, str]]:
    """The name and value of every setting that the step ran with, including the defaults."""
    return [
        (option.flag.removeprefix("--"), _value_text(option, value))
        for option, value in _settings(analysis, parameters)
    ]


def _value_text(option: Option, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if option.switch:
        return "yes" if value else "no"
    return str(value)
