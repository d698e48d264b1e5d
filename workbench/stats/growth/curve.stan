// The logistic curve of Hou & Smith (2021, section 5.3), with a weight on each year.
// The curve runs from its base to its top as `time` grows; a fall to zero is given mirrored time.
data {
  int<lower=1> T;
  vector[T] time;
  vector[2] midpoints;  // the earliest and the latest
  vector<lower=0>[T] count;
  vector<lower=0>[T] exposure;  // the sizes; for a rate, in units that make the levels about 1
  vector<lower=0>[T] weight;
  int<lower=0, upper=1> share;  // binomial counts out of `exposure`, in place of Poisson counts
  int<lower=0, upper=2> free_levels;  // 0: from 0 to 1; 1: from 0 to a top; 2: from a base to a top
  int<lower=0, upper=1> paper_prior;  // the slope is exponential if 1, and log-normal if 0
  real<lower=0> slope_prior;
  real<lower=0> usual_slope;
  real<lower=0> slope_spread;
  real<lower=0> level_prior;
}
transformed data {
  vector[T] hits = weight .* count;
  vector[T] trials = weight .* exposure;
  // Given the midpoint and the slope, the top of a rate that starts from zero is Gamma.
  int conjugate = !share && free_levels == 1;
  int L = conjugate ? 0 : free_levels;
  real highest = share ? 1 : positive_infinity();
}
parameters {
  real<lower=midpoints[1], upper=midpoints[2]> midpoint;
  real<lower=0> slope;
  vector<lower=0, upper=highest>[L] level;
}
model {
  vector[T] z = slope * (time - midpoint);
  if (paper_prior) {
    slope ~ exponential(slope_prior);
  } else {
    slope ~ lognormal(log(usual_slope), slope_spread);
  }
  if (conjugate) {
    target += dot_product(hits, log_inv_logit(z))
              - (1 + sum(hits)) * log(level_prior + dot_product(trials, inv_logit(z)));
  } else if (L == 0) {
    target += dot_product(hits, z) + dot_product(trials, log1m_inv_logit(z));
  } else if (L == 1) {
    target += dot_product(hits, log(level[1]) + log_inv_logit(z))
              + dot_product(trials - hits, log1m(level[1] * inv_logit(z)));
  } else {
    vector[T] rate = level[1] + (level[2] - level[1]) * inv_logit(z);
    target += dot_product(hits, log(rate));
    if (share) {
      target += dot_product(trials - hits, log1m(rate));
    } else {
      target += -dot_product(trials, rate) - level_prior * sum(level);
    }
  }
}
generated quantities {
  real base = L == 2 ? level[1] : 0;
  real top = 1;
  if (conjugate) {
    top = gamma_rng(1 + sum(hits),
                    level_prior + dot_product(trials, inv_logit(slope * (time - midpoint))));
  } else if (L > 0) {
    top = level[L];
  }
}
