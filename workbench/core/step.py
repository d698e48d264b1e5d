"""The declaration of a step's parameters.

The command, its help, the TUI form, the Python call, the session entry and the reference page
are all generated from a subclass of `Parameters`.
"""

import inspect
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Pick, label_of, pick_of
from workbench.core.wording import unknown

REQUIRED: Any = ...
DEFAULT_SEED = 1
MOST_MAIN_OPTIONS = 4


def option(
    default: Any,
    help: str,
    *,
    metavar: str = "",
    rare: bool = False,
    label: str = "",
    pick: Pick = "",
    **bounds: float,
) -> Any:
    """Declare a parameter. `bounds` are ge, gt, le and lt.

    `rare` ones come last in forms. `label` and `pick` replace what core/labels.py has for the name.
    """
    shown = {"metavar": metavar, "rare": rare, "label": label, "pick": pick}
    extra: dict[str, Any] = {"json_schema_extra": shown, **bounds}
    return Field(default, description=help, **extra)


def flag_of(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")  # `with_` is --with


@dataclass(frozen=True)
class Option:
    """One parameter, as front ends need to know it."""

    name: str
    help: str
    metavar: str  # what stands for its value in help texts
    kind: type = str  # bool, int, float or str
    default: Any = None
    required: bool = False
    positional: bool = False
    repeated: bool = False  # it takes a list of values
    choices: tuple[str, ...] = ()
    rare: bool = False
    label: str = ""  # what forms and reports call it
    pick: Pick = ""  # the list that a form offers for it

    @property
    def switch(self) -> bool:
        return self.kind is bool

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    @property
    def shown_default(self) -> str:
        """The default as it would be typed; empty if there is none to show."""
        if self.switch or self.default is None:
            return ""
        return ",".join(map(str, self.default)) if self.repeated else str(self.default)

    @property
    def description(self) -> str:
        if self.shown_default:
            return f"{self.help} Default: {self.shown_default}."
        return self.help


# Every analysis takes these too. They say where it is recorded, and are no part of the step.
RECORDING_OPTIONS = (
    Option("session", "Record the analysis as a step of this session.", "NAME"),
    Option("step", "The step's name. An existing step of that name is replaced.", "NAME"),
    Option("note", "A remark to keep with the step.", "TEXT"),
)


class Parameters(BaseModel):
    """Base of all parameter classes. The subclass's docstring is the command's description."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    positional: ClassVar[tuple[str, ...]] = ()
    # The three or four options that its form opens with. The corpus need not be among them.
    main_options: ClassVar[tuple[str, ...]] = ()
    not_offered: ClassVar[tuple[str, ...]] = ()  # inherited options that do not apply; left as None
    papers: ClassVar[tuple[str, ...]] = ()  # the references that a report's methods section names

    def unused(self, when: str, *names: str) -> None:
        """In a validator: refuse options that would otherwise be ignored."""
        for name in names:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{flag_of(name)} does nothing {when}. Leave it out.")

    @classmethod
    def options(cls) -> list[Option]:
        """The positional parameters, then the class's own, then the inherited ones."""
        owners = [inspect.get_annotations(owner) for owner in cls.__mro__]
        names = [*cls.positional, *(name for owner in owners for name in owner), *cls.model_fields]
        offered = cls.model_fields.keys() - set(cls.not_offered)
        return [cls.option_named(name) for name in dict.fromkeys(names) if name in offered]

    @classmethod
    def main_option_names(cls) -> list[str]:
        """`main_options`, or else the required options and then the first of the usual ones."""
        options = [each for each in cls.options() if each.name != "corpus"]
        if cls.main_options:
            offered = {each.name for each in options}
            return [name for name in cls.main_options if name in offered]
        required = [each.name for each in options if each.required]
        usual = [each.name for each in options if not each.required and not each.rare]
        return required + usual[: max(MOST_MAIN_OPTIONS - len(required), 0)]

    @classmethod
    def option_named(cls, name: str) -> Option:
        info = cls.model_fields[name]
        extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
        kinds = _alternatives(info.annotation)
        lists = [get_args(kind)[0] for kind in kinds if get_origin(kind) is list]
        literals = [kind for kind in kinds + lists if get_origin(kind) is Literal]
        metavar = str(extra.get("metavar") or name.upper())
        return Option(
            name=name,
            help=info.description or "",
            default=None if info.is_required() else info.default,
            required=info.is_required(),
            positional=name in cls.positional,
            kind=kinds[0] if kinds in ([bool], [int], [float]) else str,
            repeated=bool(lists),
            choices=tuple(str(choice) for kind in literals for choice in get_args(kind)),
            metavar=metavar,
            rare=bool(extra.get("rare")),
            label=str(extra.get("label") or label_of(name, metavar)),
            pick=cast(Pick, extra.get("pick")) or pick_of(name, metavar),
        )

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, read_files: Collection[str] = ()) -> Self:
        """Check and convert values as typed, stored or passed from Python. None means unset.

        A parameter in `read_files` that names a table file is replaced by the file's
        contents, so that a session holds its own data and never has to open a file.
        """
        given = {name: value for name, value in values.items() if value is not None}
        for name, value in given.items():
            if isinstance(value, PathLike):
                given[name] = value = fspath(value)
            elif isinstance(value, list | tuple) and any(isinstance(v, PathLike) for v in value):
                given[name] = [fspath(v) if isinstance(v, PathLike) else v for v in value]
            if name not in cls.model_fields or name in cls.not_offered:
                raise WorkbenchError(unknown("option", name, [each.name for each in cls.options()]))
            if isinstance(value, str | int | float) and cls.option_named(name).repeated:
                given[name] = [value]
        try:
            return cls.model_validate(given, context={"read_files": read_files})
        except ValidationError as error:
            raise WorkbenchError(cls._message(error.errors()[0])) from None

    @classmethod
    def _message(cls, fault: Mapping[str, Any]) -> str:
        """One of pydantic's faults, in the terms of the command line."""
        reason: str = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:  # it concerns several options
            return reason
        name = str(fault["loc"][0])
        shown = name.upper() if name in cls.positional else flag_of(name)
        if fault["type"] == "missing":
            return f"{shown} is needed: {cls.option_named(name).help}"
        if isinstance(fault["input"], str | int | float | list | tuple):
            value = " ".join(str(fault["input"]).split())[:60]
            return f"{shown} cannot be '{value}'. {reason}."
        return f"{shown} cannot be this {type(fault['input']).__name__}. {reason}."


class Step(Parameters):
    """Base of the parameters of an analysis, which a session can record."""

    # True if the analysis gives --group a meaning of its own. Otherwise it runs once per group.
    handles_groups: ClassVar[bool] = False
    needs_parses: ClassVar[bool] = False  # if so, the TUI offers it only for a parsed corpus
    # Each class declares these two for its own options only; those of its bases are added.
    # The settings that version 0.1.0 ran with, where today's default gives another result.
    # They are written into its stored steps, so each must be a value that a user could type.
    former_defaults: ClassVar[Mapping[str, Any]] = {}
    # The faults of version 0.1.0 that changed this step's numbers, as `session run` names them.
    mended_faults: ClassVar[tuple[str, ...]] = ()

    seed: int = option(DEFAULT_SEED, "Seed for the random numbers in this step.", rare=True, ge=0)

    @field_validator("*")
    @classmethod
    def _with_composed_accents(cls, value: Any, info: ValidationInfo) -> Any:
        """Corpora are stored in Unicode's form NFC, so words and SQL must be in it to match."""
        if isinstance(value, list):
            return [cls._with_composed_accents(item, info) for item in value]
        if isinstance(value, str) and info.field_name != "model":  # which may be a folder
            return unicodedata.normalize("NFC", value)
        return value

    @classmethod
    def all_former_defaults(cls) -> dict[str, Any]:
        """The former defaults of this class and its bases, for the options that it has."""
        gathered: dict[str, Any] = {}
        for owner in reversed(cls.__mro__):
            gathered |= vars(owner).get("former_defaults", {})
        return {name: value for name, value in gathered.items() if name in cls.model_fields}

    @classmethod
    def all_mended_faults(cls) -> list[str]:
        """The mended faults of this class, then those of its bases."""
        faults = (fault for owner in cls.__mro__ for fault in vars(owner).get("mended_faults", ()))
        return list(dict.fromkeys(faults))


def _alternatives(annotation: Any) -> list[Any]:
    """The types that an annotation allows, other than None."""
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in _alternatives(part)]
    return [] if annotation is NoneType else [annotation]
