"""The options of the analyses that fit growth curves."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from workbench.core.errors import WorkbenchError
from workbench.core.step import Step, option
from workbench.stats.stan.sampler import Effort, Sampler

MAX_CURVES = 4_000


def check_curves(number: int) -> None:
    if number > MAX_CURVES:
        raise WorkbenchError(f"{number:,} curves are too many. Fit up to {MAX_CURVES:,} at once.")


class CurveOptions(Step):
    former_defaults: ClassVar[Mapping[str, Any]] = {"engine": "exact"}
    # What --table NAME sets, unless the user has: only Stan has draws.
    settings_for_table: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "draws": {"draws": Effort.draws}
    }
    mended_faults: ClassVar[tuple[str, ...]] = (
        "A series was called flat where the data were too few to show a change, a gradual change "
        "was missed, and the intervals of a curve with two free ends were too narrow.",
    )

    counts_model: Literal["bursty", "poisson"] = option(
        "bursty",
        "bursty allows for words that come in bursts, and for the habits of units. poisson takes "
        "tokens as independent, as Hou & Smith do, and gives intervals that are too narrow.",
        rare=True,
    )
    engine: Literal["auto", "exact", "stanli", "stan"] = option(
        "auto",
        "exact integrates the posterior on a grid. stanli samples it with Stan, and needs no "
        "compiler. stan does the same with PyStan. auto: stanli where Stan is needed, as for "
        "--draws, and otherwise exact.",
        rare=True,
    )
    draws: int | None = option(
        None,
        f"Number of draws in each of Stan's 4 chains. Default: {Effort.draws}.",
        rare=True,
        ge=20,
        le=20_000,
        metavar="N",
    )

    @property
    def needs_stan(self) -> bool:
        return self.draws is not None

    @property
    def sampler(self) -> Sampler | None:
        """The program that samples the posterior, if it is sampled at all."""
        if self.engine == "auto":
            return "stanli" if self.needs_stan else None
        return None if self.engine == "exact" else self.engine

    @property
    def chain_length(self) -> int:
        return self.draws or Effort.draws
