"""The methods of `dispersion`."""

from workbench.analyses.dispersion import PAPER, Dispersion
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Dispersion, result: Result) -> None:
    methods.say("Each instance was located by its position as a share of its text's length.")
    if result["summary"]["dp"].count():
        methods.say(
            "The spread of the instances over the texts was measured by the deviation of "
            f"proportions, DP {methods.source(PAPER)}."
        )
