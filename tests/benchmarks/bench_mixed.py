"""Mixed models beside lme4, stanli's first curve, and the error rates of the constant rate test.

lme4 is used if WORKBENCH_BENCH_RSCRIPT names an Rscript that has it. Its time is glmer's alone,
and ours includes reading the file, the groups' effects, the predictions and the figures' data.
"""

import os
import subprocess

import numpy as np
import polars as pl

from tests.benchmarks.harness import Measure, seconds
from tests.constant_rates import EQUAL, SETTINGS, UNEQUAL, share_rejected
from tests.corpora import DATA
from tests.lme4_models import choices
from tests.series import logistic, simulate

RSCRIPT = os.environ.get("WORKBENCH_BENCH_RSCRIPT")
SHARE = float(os.environ.get("WORKBENCH_BENCH_SHARE", "1"))
CROSSED = "y ~ scale(year) + genre + pronoun + log(length) + (1 | author) + (1 | verb)"
_GLMER = """suppressMessages(library(lme4)); given <- commandArgs(TRUE)
rows <- read.csv(given[1], stringsAsFactors = TRUE)
took <- system.time(m <- suppressWarnings(glmer(as.formula(given[2]), rows, binomial)))
cat(took[["elapsed"]], format(c(logLik(m)), digits = 12))"""


def models(bench):
    folder = DATA / "reference" / "mixed"
    for name in ("dative", "will-shall"):
        formula = pl.read_csv(folder / f"{name}.lme4.csv").filter(kind="loglik")["term"].item()
        yield name, folder / f"{name}.csv", formula
    file, hits = bench.folder / "choices.csv", round(100_000 * SHARE)
    choices(hits, authors=200, verbs=500).write_csv(file)
    yield f"{hits:,} hits, 200 authors crossed with 500 verbs", file, CROSSED


def beside_lme4(bench):
    ratios, whole_ratios = [], []
    for name, file, formula in models(bench):

        def fit(file=file, formula=formula):
            return bench.workspace.alternation(data=file, formula=formula)

        took, whole = seconds(fit, 2), seconds(lambda: fit().tables)
        peer = None
        if RSCRIPT:
            printed = subprocess.check_output([RSCRIPT, "-e", _GLMER, file, formula], text=True)
            peer, height = map(float, printed.split())
            ratios.append(peer / took)
            whole_ratios.append(peer / whole)
        yield Measure(f"{name}: the fit", took, peer=peer, peer_name="lme4")
        yield Measure("with the test of each term and the held-out fits", whole)
        if RSCRIPT:
            gain = fit()["fit"]["log_likelihood"].item() - height
            what = "log likelihood above lme4's"
            yield Measure(what, gain, "", target="-0.1 or more", met=gain >= -0.1)
    if ratios:
        mean, whole = (np.exp(np.log(each).mean()) for each in (ratios, whole_ratios))
        yield Measure(
            "lme4's time over ours, geometric mean", mean, "x", target="10x", met=mean >= 10
        )
        yield Measure("the same, with our 12 to 17 fits against its one", whole, "x")


def first_curve(bench):
    series, file = simulate(np.random.default_rng(1), logistic(1900, 0.1, 5e-5)), "one_series.csv"
    table = pl.DataFrame({"year": series.years, "count": series.counts, "size": series.sizes})
    table.cast(pl.Int64).write_csv(bench.folder / file)
    took = bench.command("growth", "--series", bench.folder / file, "--engine", "stanli")[0]
    return Measure("a first curve with stanli, new process", took, target="under 2 s", met=took < 2)


def run(bench):
    yield first_curve(bench)
    yield from beside_lme4(bench)
    for setting in SETTINGS:
        false = 100 * share_rejected(EQUAL, setting, round(500 * SHARE))
        found = 100 * share_rejected(UNEQUAL, setting, round(100 * SHARE))
        what = f"constant rate, {setting}: equal slopes rejected"
        yield Measure(what, false, "%", target="at most 8%", met=false <= 8)
        what = "slopes of 0.02, 0.03 and 0.04 rejected"
        yield Measure(what, found, "%", target="at least 80%", met=found >= 80)
