"""The command reference: python -m workbench.tui.cli.reference > docs/commands.md"""

import inspect
import sys

from workbench.core.commands import Command, commands
from workbench.core.step import Option, Parameters

_INTRODUCTION = """# Commands

Generated from the commands' declarations by `python -m workbench.tui.cli.reference`. Each command
is also a form in the TUI and a [Python method](python.md). `workbench` alone opens the TUI, and
`workbench demo` adds the demo and opens it.

On a terminal a table is printed for reading. Into a pipe it is written as CSV, with every row at
full precision. Notes and progress go to standard error. Every command takes these:

| option | |
|---|---|
| `-w`, `--workspace FOLDER` | Default: `WORKBENCH_WORKSPACE` or your user data folder. |
| `--query-file FILE` | Read QUERY from a text file, in the commands that take one. |
| `--table NAME` | Output this table of the result instead of the main one. |
| `-o FILE` | Write the table as .csv, .tsv, .xlsx, .parquet or .json. |
| `--plot FILE`, `--figure NAME` | Draw the first figure, or the named one, as .svg, .pdf or .png. |
| `--title TEXT`, `--x-label TEXT`, `--y-label TEXT` | Label that [figure](figures.md). |
| `--figure-size WxH`, `--greyscale` | Set its size, such as 16x10cm, and draw it without colour. |
| `--session NAME`, `--step NAME`, `--note TEXT` | Record an analysis as a step of a session. |
"""


def _row(option: Option) -> str:
    value = "" if option.switch else " " + (r"\|".join(option.choices) or option.metavar)
    name = option.metavar if option.positional else option.flag + value
    text = option.description.replace("|", r"\|").replace("*", r"\*")
    dots = "..." if option.repeated else ""
    return f"| `{name}`{dots} | {text} |"


def _table(options: list[Option]) -> list[str]:
    return ["", "| option | |", "|---|---|", *map(_row, options)] if options else []


def _section(found: Command, shared: list[Option]) -> list[str]:
    declared: type[Parameters] = found.parameters
    options = declared.options()
    usage = [
        each.metavar if each.required else f"[{each.metavar}]"
        for each in options
        if each.positional
    ]
    common = [f"`{each.flag}`" for each in options if each in shared and not each.positional]
    lines = [
        f"\n### {found.name}\n",
        f"`{' '.join(['workbench', found.name, *usage])}`\n",
        f"{found.summary} {inspect.cleandoc(declared.__doc__ or '')}",
        *_table([each for each in options if each not in shared]),
    ]
    if common:
        lines.append(f"\nShared options: {', '.join(common)}.")
    return lines


def reference() -> str:
    own = commands()["search"].parameters
    shared = [each for each in own.options() if each.name not in inspect.get_annotations(own)]
    lines = [_INTRODUCTION, "## Shared options of the analyses", *_table(shared)]
    for title, analyses in (("Analyses", True), ("The workspace", False)):
        lines.append(f"\n## {title}")
        for found in commands().values():
            if found.is_analysis == analyses:
                lines += _section(found, shared)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
