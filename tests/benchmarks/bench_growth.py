"""Verb frames on 97M tokens, and 400 growth curves against plain Stan sampling."""

import numpy as np
import polars as pl

from tests.benchmarks.harness import Measure, seconds
from tests.series import YEARS, random_rise, simulate
from workbench.stats.stan.sampler import Effort, Job, sample

CURVES = 400
SAMPLED = 12  # Stan's time for all curves is scaled up from that for so many
# The paper's model as it is printed, with Stan's default settings.
PLAIN = """
data { int T; vector[T] t; vector[T] n; array[T] int count; }
parameters { real<lower=0, upper=T> p; real<lower=0> k; real<lower=0> lr; }
model {
  k ~ exponential(0.1);
  lr ~ exponential(1e-5);
  count ~ poisson(n .* (lr * inv_logit(k * (t - p))));
}
"""


def plain_stan(series):
    """The seconds a curve, without compiling and without starting the process."""
    jobs = [
        Job({"T": len(s), "t": YEARS - 1800, "n": s.sizes, "count": s.counts.astype(int)}, ["p"])
        for s in series[: SAMPLED + 1]
    ]
    sample("stan", PLAIN, jobs[:1], 1, Effort())
    one, all_ = (
        seconds(lambda n=n: sample("stan", PLAIN, jobs[:n], 1, Effort())) for n in (1, len(jobs))
    )
    return (all_ - one) / SAMPLED


def run(bench):
    bench.corpus("big")
    took, memory = bench.command("frames", "big")
    yield Measure("frames, 97M tokens, new process", took, target="under 10 s", met=took < 10)
    yield Measure("its peak memory", memory, "GB")
    yield Measure("emerging, 97M tokens, new process", bench.command("emerging", "big")[0])

    rng = np.random.default_rng(1)
    series = [simulate(rng, random_rise(rng)[1], "bursts") for _ in range(CURVES)]
    file = bench.folder / "series.csv"
    pl.concat(
        pl.DataFrame({"series": number, "year": s.years, "count": s.counts, "size": s.sizes})
        for number, s in enumerate(series)
    ).cast(pl.Int64).write_csv(file)
    took = bench.command("growth", "--series", file)[0]
    peer = CURVES * plain_stan(series)
    yield Measure(
        f"growth, {CURVES} curves of {len(YEARS)} years, new process",
        took,
        peer=peer,
        peer_name=f"plain Stan (from {SAMPLED} curves)",
        target="under 10 s, and 15x",
        met=took < 10 and peer > 15 * took,
    )
