"""Simulated choices, some models of them, and lme4's fits of those models.

To record lme4's fits anew:   python -m tests.lme4_models PATH/TO/Rscript
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

ANSWERS = Path(__file__).with_name("lme4_answers.json")
# R gets the year in centuries from its median, as it needs to converge.
MODELS = {
    "crossed": "y ~ year + genre + (1 | author) + (1 | verb)",
    "slopes": "y ~ year * genre + (1 | author) + (1 + year | verb)",
    "additive slopes": "y ~ year + genre + (1 | author) + (1 + year | verb)",
    "random slope alone": "y ~ genre + (1 | author) + (1 + year | verb)",
    "slopes on both": "y ~ year + pronoun + (pronoun | author) + (year | verb)",
    "nested": "y ~ year + log(length) + (1 | author/text)",
    "spline": "y ~ ns(year, 3) * pronoun + (1 | verb)",
    "polynomial": "y ~ poly(length, 2) + bs(year, 4) + (1 | verb)",
    "no main effect": "y ~ genre/scale(length) + (1 | verb)",
    "no intercept": "y ~ 0 + genre + genre:pronoun + (1 | verb)",
    "powers": "y ~ (genre + pronoun + log(length + 1))^2 - genre:pronoun + (1 | verb)",
    "relevelled": "y ~ relevel(factor(genre), ref = 'talk') + I((length - 3)^2) + (1 | verb)",
    "singular": "y ~ year + (1 | verb) + (1 | noise)",
    "collinear": "y ~ length + I(2 * length) + pronoun + (1 | verb)",
    "counts": "cbind(length, y) ~ genre + (1 | verb)",
    "second of three": "form ~ year + pronoun + (1 | verb)",
    "third of three": "form ~ year + pronoun + (1 | verb)",
}
SUBSETS = {"second of three": "form != 'c'", "third of three": "form != 'b'"}
_SCRIPT = """
suppressMessages({library(lme4); library(splines)})
all <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
all$year <- all$year - floor(median(all$year))
models <- read.csv(commandArgs(TRUE)[2])
say <- function(...) cat(paste(..., sep = "\\t"), sep = "\\n")
control <- glmerControl("bobyqa", tolPwrss = 1e-10)
for (i in seq_len(nrow(models))) {
  name <- models$name[i]
  rows <- droplevels(all[with(all, eval(parse(text = models$subset[i]))), ])
  rows$year <- rows$year / 100
  m <- glmer(as.formula(models$formula[i]), rows, binomial, control = control)
  say(name, "estimate", fixef(m)); say(name, "error", sqrt(diag(as.matrix(vcov(m)))))
  say(name, "fit", c(logLik(m), AIC(m), BIC(m), isSingular(m)))
  spreads <- as.data.frame(VarCorr(m))
  say(name, paste("spread", spreads$grp), spreads$sdcor)
  if (name %in% "slopes") {
    own <- as.data.frame(ranef(m))
    say(name, paste("effect", own$grpvar), own$condval)
    say(name, paste("effect error", own$grpvar), own$condsd)
  }
  if (name == "crossed") {
    ratio <- function(less) 2 * (logLik(m) - logLik(update(m, less)))
    say(name, "ratio", sapply(c(. ~ . - year, . ~ . - genre, . ~ . - (1 | author),
                                . ~ . - (1 | verb)), ratio))
  }
}
"""


def choices(rows=1500, authors=24, verbs=20, seed=1):
    """A change that each author and each verb joins at a time, and a pace, of its own."""
    random = np.random.default_rng(seed)
    author, verb = random.integers(authors, size=rows), random.integers(verbs, size=rows)
    text, genre = random.integers(3, size=rows), random.integers(3, size=rows)
    pronoun, length = random.integers(2, size=rows), random.integers(1, 9, size=rows)
    year = random.integers(1750, 1980, size=authors)[author] + 7 * text
    centuries = (year - 1870) / 100
    log_odds = (
        centuries * (1.2 + random.normal(0, 0.9, verbs)[verb])
        + 0.4 * genre
        + pronoun * (0.6 + random.normal(0, 0.8, authors)[author])
        - 0.5 * np.log(length)
        + random.normal(0, 0.8, authors)[author]
        + random.normal(0, 0.6, (authors, 3))[author, text]
        + random.normal(0, 1, verbs)[verb]
    )
    y = random.random(rows) < expit(log_odds)
    columns = {
        "y": y.astype(int),
        "form": np.where(y, np.where(random.random(rows) < expit(centuries), "c", "b"), "a"),
        "year": year,
        "genre": np.array(["letters", "news", "talk"])[genre],
        "pronoun": np.array(["no", "yes"])[pronoun],
        "length": length,
        "author": [f"a{number:03}" for number in author],
        "text": [f"t{number}" for number in text],
        "verb": [f"v{number:03}" for number in verb],
    }
    # The groups of `noise` take turns within each outcome, so they vary less than by chance.
    return pl.DataFrame(columns).with_columns(noise=pl.int_range(pl.len()).over("y") % 8)


def record(rscript):
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name) / each for each in ("fit.R", "data.csv", "models.csv")]
        files[0].write_text(_SCRIPT, encoding="utf-8")
        choices().write_csv(files[1])
        subsets = [SUBSETS.get(name, "y >= 0") for name in MODELS]
        models = {"name": list(MODELS), "formula": list(MODELS.values()), "subset": subsets}
        pl.DataFrame(models).write_csv(files[2])
        printed = subprocess.check_output([rscript, *files], text=True)
    answers = {name: {} for name in MODELS}
    for name, what, value in (line.split("\t") for line in printed.splitlines()):
        answers[name].setdefault(what, []).append(float(f"{float(value):.7g}"))
    lines = [f"{json.dumps(name)}: {json.dumps(found)}" for name, found in answers.items()]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    record(sys.argv[1])
