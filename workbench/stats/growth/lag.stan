// Each verb has two logistic curves of one slope. The second comes `lag` years after the first,
// and the lags are normal around `mean_lag`.
//
// Each curve's late rate is integrated out under the prior 1 / rate. A flat prior would favour
// late midpoints, more so for the rarer form, and so would make a lag out of nothing.
data {
  int<lower=1> V;
  int<lower=1> T;
  vector[T] time;
  array[2, V] vector<lower=0>[T] hits;  // weighted counts
  array[2, V] vector<lower=0>[T] exposure;  // weighted sizes
  // Rough estimates. They choose the coordinates in which NUTS moves, not the posterior.
  vector[V] rough_lag;
  vector<lower=0>[V] rough_error;
}
transformed data {
  array[2] vector[V] total;
  for (form in 1:2) {
    for (v in 1:V) {
      total[form, v] = sum(hits[form, v]);
    }
  }
  vector[V] second_share = total[2] ./ (total[1] + total[2]);
  real span = max(time) - min(time);
}
parameters {
  real mean_lag;
  real<lower=0> spread;
  vector[V] standard_lag;
  // The mean of the two midpoints, weighted by their counts, is nearly independent of the lag.
  vector<lower=min(time), upper=max(time)>[V] centre;
  vector[V] log_slope;
}
transformed parameters {
  // Centred for the verbs with much data, and non-centred for those with little.
  vector[V] shrunk_error = inv_sqrt(inv_square(rough_error) + inv_square(spread));
  vector[V] lag = mean_lag + square(shrunk_error ./ rough_error) .* (rough_lag - mean_lag)
                  + shrunk_error .* standard_lag;
}
model {
  mean_lag ~ normal(0, span / 4);
  spread ~ normal(0, span / 10);
  log_slope ~ normal(log(20 / span), 1);
  target += normal_lpdf(lag | mean_lag, spread) + sum(log(shrunk_error));
  for (v in 1:V) {
    for (form in 1:2) {
      real midpoint = centre[v] + (form - 1 - second_share[v]) * lag[v];
      vector[T] progress = inv_logit(exp(log_slope[v]) * (time - midpoint)) + 1e-12;
      target += dot_product(hits[form, v], log(progress))
                - total[form, v] * log(dot_product(exposure[form, v], progress));
    }
  }
}
