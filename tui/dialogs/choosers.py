"""Opening the list of a form's field, and putting the answer into the field."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.core.commands import Command
from workbench.core.files import user_path
from workbench.core.step import Option
from workbench.engine.options import listed

from ..state import AppState
from ..views.advice import worded
from .fields import Field
from .files import FilePicker
from .form import Form
from .picker import Choice, MultiPicker, Picker
from .prompt import PATH_ERRORS
from .subcorpus import SubcorpusPicker
from .suggestions import Suggestions

_SEVERAL = ("fields", "groups", "predictors", "steps", "word_classes")
# For the options whose help does not describe each choice.
_CHOICES = {
    "by": {
        "frequency": "how often it occurs",
        "types": "how many different words fill its slot",
        "hapaxes": "how many of those words occur only once",
        "share": "its share among the competing forms",
        "collexemes": "which words it attracts",
        "meaning": "what the words in its slot mean",
    },
    "measure": {"rate": "hits per token", "share": "out of all forms, hits or uses of the verb"},
}


def open_list(
    state: AppState, command: Command, given: Mapping[str, Any], form: Form, field: Field
) -> None:
    """`given` has the values that the form opened with."""
    option, values, app = field.option, form.values, form.app

    def put(text: str | None) -> None:
        if text is not None:
            field.put([text])

    def add(text: str | None) -> None:
        if text is not None:
            field.add(_as_item(option, text))

    if option.pick == "file":
        takes_folders = option.metavar in ("PATH", "FOLDER")
        app.push_screen(FilePicker(option.label, _folder(field), folders=takes_folders), add)
    elif option.pick == "subcorpus":
        other = values.get("reference") if option.name == "against" else None
        corpus = other or values.get("corpus") or state.memory.corpus
        state.jobs.start(
            "",
            lambda: state.folder.corpus(corpus).documents,
            lambda _: app.push_screen(SubcorpusPicker(state, corpus, field.value), put),
            key=field,
        )
    elif option.pick == "formula":
        from .formula import build_formula  # late, since it imports the analysis

        build_formula(state, form, given, put)
    elif option.choices:
        _offer(form, field, _described(option, command))
    else:
        state.jobs.start(
            "",
            lambda: Suggestions(state, command, values).choices(option),
            lambda choices: _offer(form, field, choices),
            key=field,
        )


def _offer(form: Form, field: Field, choices: list[Choice]) -> None:
    option, app = field.option, form.app

    def put_all(names: list[str] | None) -> None:
        if names is not None:
            field.put(names if option.choices else [",".join(names)])

    if app.screen is not form:
        return
    if not choices and option.pick == "slot":
        form.fault('The search has no labelled slot. Label a token, as in: "be" verb:[pos="VBN"]')
    elif not choices:
        form.fault(f"There is nothing to pick for {option.flag} yet.")
    elif option.pick in _SEVERAL or (option.repeated and option.choices):
        given = field.value if option.repeated else [field.value]
        ticked = listed([str(text) for text in given or [] if text])
        app.push_screen(MultiPicker(option.label, choices, ticked), put_all)
    else:
        app.push_screen(
            Picker(option.label, choices),
            lambda name: None if name is None else field.add(_as_item(option, name)),
        )


def _described(option: Option, command: Command) -> list[Choice]:
    """Each choice, with the sentence of the option's help that starts with it."""
    sentences = re.split(r"(?<=[a-z)]\.) ", worded(option.help, command.name))
    said = [re.split(r":? ", sentence, maxsplit=1) for sentence in sentences]
    descriptions = {parts[0]: parts[-1] for parts in said}
    descriptions |= _CHOICES.get(option.name, {})
    return [(name, descriptions.get(name, "")) for name in option.choices]


def _as_item(option: Option, text: str) -> str:
    """An option of the form NAME=VALUE gets a name from the value, which the user can change."""
    if not option.metavar.startswith("NAME="):
        return text
    if option.pick == "file":
        return f"{Path(text).stem}={text}"
    quoted = " ".join(re.findall(r'"([^"]*)"', text))
    words = re.findall(r"[^\W_]+", quoted or text)
    return f"{'_'.join(words[:3]) or 'form'}={text}"


def _folder(field: Field) -> Path:
    """Where the list of files starts: beside the file that the field has, or where the user is."""
    last = field.value[-1] if isinstance(field.value, list) else field.value
    with suppress(*PATH_ERRORS):
        if isinstance(last, str) and (folder := user_path(last).absolute().parent).is_dir():
            return folder
    return Path.cwd()
