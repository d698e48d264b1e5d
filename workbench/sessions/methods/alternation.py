"""The methods of `alternation`."""

from workbench.analyses.variation.alternation import Alternation
from workbench.analyses.variation.formula.syntax import parse_formula
from workbench.core.phrases import listing
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText
from workbench.stats.mixed.assessment import FOLDS

GLMM = (
    "Lenartowicz, P. (2026). glmm: Mixed-model fitting in Rust, Python and R. Computer software. "
    "https://github.com/pawlenartowicz/glmm"
)


def describe(methods: MethodsText, options: Alternation, result: Result) -> None:
    is_mixed = bool(options.formula and parse_formula(options.formula).random)
    if options.formula:
        kind = "mixed-effects logistic regression" if is_mixed else "logistic regression"
        formula = " ".join(options.formula.split())
        methods.say(f"The choice was modelled by {kind}, with the formula {formula}.")
    else:
        predictors = listing(options.predictors, len(options.predictors))
        methods.say(f"The choice was modelled by logistic regression on {predictors}.")
    if result["terms"]["outcome"].n_unique() > 1:
        methods.say("Each variant was set against the first in a model of its own.")
    if is_mixed:
        methods.uses_design = False
        methods.say(
            "The model was fitted by maximum likelihood with the Laplace approximation "
            f"{methods.source(papers.MIXED_MODELS)}, using glmm {methods.source(GLMM)}. The "
            "intervals are Wald intervals."
        )
    elif options.unit:
        estimator = "the jackknife (CR3)" if options.errors == "jackknife" else "the sandwich (CR1)"
        methods.say(f"Standard errors were clustered by {options.unit}, with {estimator}.")
    if not options.formula:
        return
    if options.held:
        methods.say(f"The fixed terms included {listing(options.held)}.")
    corrected = ", corrected for the clustering" if options.unit and not is_mixed else ""
    methods.say(
        "Each term was tested by a likelihood ratio test, without the interactions that contain "
        f"it{corrected}. C and accuracy were also measured by {FOLDS}-fold cross-validation, in "
        f"which each {result['fit']['held_out'][0]} was held out whole."
    )
    if any("The fit is singular" in note for note in result.notes):
        methods.say("The fit was singular.")
