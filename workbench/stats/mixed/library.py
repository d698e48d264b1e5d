"""The call to the library glmm. It reads only a formula that is made here, of names such as x0."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.stats.mixed.model import (
    GroupEffects,
    Grouping,
    Model,
    ModelFit,
    log_binomial_coefficients,
)
from workbench.stats.regression import LogisticFit, independent_columns

_SINGULAR = 1e-7  # a variance, in the direction of the standardized slopes in which it is least
_ZERO = 1e-3  # the largest coefficient, in standard errors, that counts as held at 0


def require_glmm() -> None:
    if find_spec("glmm") is None:
        raise WorkbenchError(
            "Random effects need the package glmm, which has no build for Intel Macs, or for "
            "Windows and Linux on ARM. Elsewhere, run: pip install glmm. A formula without "
            "(1 | ...) works here, and its errors allow for units. The table `hits` can go to lme4."
        )


@dataclass(frozen=True)
class _Term:
    """A grouping as glmm gets it."""

    levels: Ints  # those that have rows
    codes: Ints  # each row's place in `levels`
    slopes: list[int]  # its places among the slopes of all groupings
    back: Floats  # from the effects of the standardized slopes to those of its own


def fit_with_glmm(model: Model) -> ModelFit | None:
    """The columns of the design must be orthogonal, and have a mean square of 1.

    glmm wants each random slope to be a fixed term too. Where the design spans the slopes, it is
    turned so that they are among its columns. Where it does not, as when a term is being tested,
    the data get a mirror image, with groups of its own, the outcomes swapped and the design
    negated. The slopes are added unchanged to both halves. With their coefficients c, the
    likelihood is L(beta, c) L(beta, -c), which is highest at c = 0: there it is the square of the
    likelihood that is wanted.
    """
    if any(
        np.ptp(g.levels) == 0 or not independent_columns(g.design).all() for g in model.groupings
    ):
        return None
    design, (rows, columns) = model.design, model.design.shape
    slopes, terms = _slopes_and_terms(model.groupings)
    if not columns + slopes.shape[1]:  # glmm needs a fixed term, so it gets one that is held at 0
        slopes = np.ones((rows, 1))
    yes, no, codes = model.successes, model.trials - model.successes, [t.codes for t in terms]
    in_design = design.T @ slopes / rows
    copies = 1 if np.allclose((in_design**2).sum(axis=0), 1, rtol=0, atol=1e-10) else 2
    if copies == 1:
        others = np.linalg.qr(in_design, mode="complete")[0][:, slopes.shape[1] :]
        turn, fixed = np.hstack([in_design, others]), np.hstack([slopes, design @ others])
    else:
        turn = np.hstack([np.zeros_like(in_design), np.eye(columns)])
        fixed = np.block([[slopes, design], [slopes, -design]])
        yes, no = np.append(yes, no), np.append(no, yes)
        codes = [np.append(own, own + own.max() + 1) for own in codes]
    # glmm is ten times as fast if the grouping with the slopes, or else the largest, comes first.
    order = sorted(range(len(terms)), key=lambda n: (not terms[n].slopes, -len(terms[n].levels)))
    fit = _call(yes, no, fixed, [(codes[number], terms[number].slopes) for number in order])
    held = slice(0, slopes.shape[1] if copies == 2 else 0)
    if fit is None or (np.abs(fit.beta[held]) > _ZERO * fit.se[held]).any():
        return None
    covariance = copies * turn @ np.reshape(fit.vcov, (len(fit.beta),) * 2) @ turn.T
    return ModelFit(
        LogisticFit(turn @ fit.beta, covariance, np.inf, converged=True),
        np.ones(columns, dtype=np.bool_),
        fit.loglik / copies - log_binomial_coefficients(model.successes, model.trials),
        columns + sum(each.covariance_count for each in model.groupings),
        [_effects(fit, order.index(number), term) for number, term in enumerate(terms)],
    )


def _slopes_and_terms(groupings: Sequence[Grouping]) -> tuple[Floats, list[_Term]]:
    """Each different slope once, centred and scaled; and the groupings that use them."""
    slopes: list[Floats] = []
    terms = []
    for grouping in groupings:
        own = grouping.design[:, 1:]
        means, spreads, places = own.mean(axis=0), own.std(axis=0), []
        for slope in ((own - means) / spreads).T:
            known = (place for place, other in enumerate(slopes) if np.allclose(slope, other))
            places.append(next(known, len(slopes)))
            if places[-1] == len(slopes):
                slopes.append(slope)
        back = np.diag([1.0, *(1 / spreads)])
        back[0, 1:] = -means / spreads
        terms.append(_Term(*np.unique(grouping.levels, return_inverse=True), places, back))
    return np.reshape(slopes, (len(slopes), len(groupings[0].levels))).T, terms


def _call(yes: Floats, no: Floats, fixed: Floats, terms: list[tuple[Ints, list[int]]]) -> Any:
    """glmm's fit, or None if it failed. A term has each row's level, and its columns of `fixed`."""
    import glmm

    data: dict[str, Any] = {f"x{number}": column for number, column in enumerate(fixed.T)}
    parts = ["cbind(yes, no) ~ 0", *data]
    for number, (codes, slopes) in enumerate(terms):
        data[f"g{number}"] = SimpleNamespace(categories=range(codes.max() + 1), codes=codes)
        parts.append(f"({' + '.join(['1', *(f'x{place}' for place in slopes)])} | g{number})")
    data |= {"yes": yes, "no": no}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glmm.DiagnosticWarning)  # the fit holds them too
        try:
            fit = glmm.fit(data, " + ".join(parts), "binomial", anova_test="Wald")
        except ValueError as error:
            raise WorkbenchError(
                f"These random effects cannot be fitted, so simplify them. glmm says: {error}"
            ) from None
    is_runaway = fit.diagnostics["boundary"] == "upper_limit"
    return fit if fit.converged and not is_runaway and np.isfinite(fit.vcov).all() else None


def _effects(fit: Any, place: int, term: _Term) -> GroupEffects:
    covariance = np.zeros_like(term.back)
    covariance[np.triu_indices(len(covariance))] = fit.varcorr[place]
    covariance += np.triu(covariance, 1).T
    block = fit.ranef_blocks[place]
    rows = np.argsort(np.array(block["levels"], dtype=np.int64))[: len(term.levels)]
    return GroupEffects(
        term.back @ covariance @ term.back.T,
        term.levels,
        block["values"][rows] @ term.back.T,
        singular=bool(np.linalg.eigvalsh(covariance)[0] < _SINGULAR),
    )
