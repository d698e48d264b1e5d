"""A step as a command line, as a Python call, and as a list of its settings."""

import shlex
from collections.abc import Iterator
from typing import Any

from workbench.core.commands import command
from workbench.core.step import Option
from workbench.engine.context import STEP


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


def command_line(analysis: str, parameters: dict[str, Any], session: str | None = None) -> str:
    """The command that runs the step, quoted for a POSIX shell."""
    words = ["workbench", *analysis.split()]
    for option, value in _given(analysis, parameters):
        for item in value if isinstance(value, list) else [value]:
            if option.switch:
                words.append(option.flag if item else option.flag.replace("--", "--no-"))
            elif option.positional:
                words.append(str(item))
            else:
                words += [option.flag, str(item)]
    if session and _needs_session(parameters):
        words += ["--session", session]
    return shlex.join(words)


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
