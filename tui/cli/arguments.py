"""The command line's arguments, generated from the commands' declarations."""

import argparse
import inspect
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

from workbench.core.commands import Command, commands
from workbench.core.errors import WorkbenchError
from workbench.core.version import VERSION
from workbench.core.wording import unknown

if TYPE_CHECKING:
    from workbench.core.step import Option

DEMO = "demo"
_DEMO_SUMMARY = "Add the State of the Union corpus and a small study, and open them."
_WORKSPACE_HELP = "The workspace folder. Default: $WORKBENCH_WORKSPACE or your user data folder."


@dataclass
class Request:
    """`command` is None for the TUI. `values` are the declared parameters, as they were typed."""

    command: str | None
    workspace: str | None = None
    values: dict[str, Any] = field(default_factory=dict)
    table: str | None = None
    output: str | None = None
    plot: str | None = None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WorkbenchError(f"{self.prog}: {message}. See `{self.prog} --help`.")


def _overview(prefix: str) -> str:
    """The help text that lists all commands, or those of one group such as `session `."""
    listed = [found for name, found in commands().items() if name.startswith(prefix)]
    sections = {
        "Start": {} if prefix else {"(no command)": "Open the terminal UI.", DEMO: _DEMO_SUMMARY},
        "Analyses": {found.name: found.summary for found in listed if found.is_analysis},
        "Workspace": {found.name: found.summary for found in listed if not found.is_analysis},
    }
    lines = [f"usage: workbench [-w FOLDER] {prefix}COMMAND ...", ""]
    lines += ["Search dated corpora and measure how a language changes, in studies that rerun."]
    for title, entries in sections.items():
        if entries:
            lines += ["", f"{title}:", *(f"  {name:<19} {text}" for name, text in entries.items())]
    lines += [
        "",
        f"  -w, --workspace     {_WORKSPACE_HELP}",
        "  --version           Print the version.",
    ]
    return "\n".join([*lines, "", "`workbench COMMAND --help` describes a command."])


def _value_count(option: "Option") -> str | None:
    """How many words a positional option takes, as argparse's `nargs` says it."""
    if option.repeated:
        return "+" if option.required else "*"
    return None if option.required else "?"


def _add_option(parser: Any, option: "Option") -> None:
    settings: dict[str, Any] = {"help": option.description.replace("%", "%%")}
    metavar = "|".join(option.choices) or option.metavar
    if option.positional:
        parser.add_argument(option.name, metavar=metavar, nargs=_value_count(option), **settings)
    elif option.switch:
        action = argparse.BooleanOptionalAction if option.default else "store_true"
        parser.add_argument(option.flag, dest=option.name, action=action, default=None, **settings)
    else:
        flags = ["-o", option.flag] if option.name == "output" else [option.flag]
        action = "append" if option.repeated else "store"
        if option.name == "predictors":  # no positional follows it, so it can take several words
            action, settings["nargs"] = "extend", "+"
        parser.add_argument(*flags, dest=option.name, action=action, metavar=metavar, **settings)


def command_parser(found: Command) -> argparse.ArgumentParser:
    # These are imported late, since they import pydantic.
    from workbench.core.figure_style import style_options
    from workbench.core.step import RECORDING_OPTIONS
    from workbench.engine.query_file import QUERY_FILE, optional_query, takes_query_file

    declared = found.parameters
    description = f"{found.summary} {inspect.cleandoc(declared.__doc__ or '')}"
    parser = _Parser(f"workbench {found.name}", description=description, allow_abbrev=False)
    rare = parser.add_argument_group("less common options")
    for option in declared.options():
        _add_option(rare if option.rare else parser, optional_query(option))
    if takes_query_file(declared):
        _add_option(parser, QUERY_FILE)
    shared = parser.add_argument_group("output")
    shared.add_argument(
        "--table", dest="_table", metavar="NAME", help="Output this table instead of the main one."
    )
    if "output" not in declared.model_fields:
        text = "Write the table as .csv, .tsv, .xlsx, .parquet or .json."
        shared.add_argument("-o", "--output", dest="_output", metavar="FILE", help=text)
    shared.add_argument(
        "--plot", dest="_plot", metavar="FILE", help="Draw the figure as .svg, .pdf or .png."
    )
    for option in style_options(declared):
        _add_option(shared, option)
    if found.is_analysis:
        for option in RECORDING_OPTIONS:
            _add_option(shared, option)
    shared.add_argument(
        "-w", "--workspace", dest="_workspace", metavar="FOLDER", help=_WORKSPACE_HELP
    )
    return parser


def _signed_values_joined(words: list[str]) -> list[str]:
    """`--sort -1` as `--sort=-1`, which argparse would otherwise take for two options."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1].startswith("--") and word[:1] == "-" and word[1:2].isdigit():
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def parse_arguments(words: list[str]) -> Request:
    general = _Parser("workbench", add_help=False, allow_abbrev=False)
    general.add_argument("-w", "--workspace")
    general.add_argument("-h", "--help", action="store_true")
    general.add_argument("--version", action="version", version=f"workbench {VERSION}")
    general.add_argument("words", nargs=argparse.REMAINDER)
    top = general.parse_args(words)
    words = top.words
    if words[:1] == [DEMO]:
        top = general.parse_args(words[1:], top)
        if top.words:
            general.error("demo takes no arguments")
    name = next((" ".join(words[:n]) for n in (2, 1) if " ".join(words[:n]) in commands()), None)
    if name is None:
        groups = {command.split()[0] for command in commands() if " " in command}
        prefix = f"{words[0]} " if words and words[0] in groups else ""
        if top.help or (prefix and words[1:] in ([], ["-h"], ["--help"])):
            print(_overview(prefix))
            sys.exit(0)
        if not words or words[0] == DEMO:
            return Request(DEMO if words else None, top.workspace)
        if prefix:
            known = [name for name in commands() if name.startswith(prefix)]
            raise WorkbenchError(unknown("command", " ".join(words[:2]), known))
        first_words = dict.fromkeys([DEMO, *(name.split()[0] for name in commands())])
        raise WorkbenchError(unknown("command", words[0], first_words))
    rest = _signed_values_joined(words[len(name.split()) :])
    if top.help:
        rest.append("--help")
    values = vars(command_parser(commands()[name]).parse_intermixed_args(rest))
    shared = {key[1:]: values.pop(key) for key in list(values) if key.startswith("_")}
    shared["workspace"] = shared["workspace"] or top.workspace
    return Request(
        name, values={key: value for key, value in values.items() if value is not None}, **shared
    )
