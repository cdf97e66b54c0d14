// MD over time with a skewed, heavy-tailed rate, a noise level for each eye that follows severity,
// a slow drift and an occasional outlying test. Every eye is a mixture over fixed Gaussian
// components, so their likelihoods arrive as data and the sampler learns only their weights.
// uses: fields_mixture.hpp
functions {
  real eye_mixture_log_likelihood(vector log_noise_at_knot, real noise_spread, vector rate_weight,
                                  real outlier_odds, data matrix likelihood,
                                  data matrix knot_share, data vector log_noise);
}
data {
  int<lower=1> E; // eyes with a trusted test
  int<lower=16, upper=16> J; // noise levels; see fields_mixture.hpp
  int<lower=1> K; // rate components
  int<lower=2> S; // severity knots, from the worst field to the best
  vector[J] log_noise; // log dB, evenly spaced and rising
  vector<lower=0>[K] rate_concentration; // Dirichlet prior on the learned rate weights
  vector<lower=0, upper=1>[K] reserved_rate_weight; // kept for fast rates whatever the data say

  // A column is one eye, up to a factor. Noise level varies fastest, then rate component. The first
  // half has no outlying test; the second is summed over which one test is outlying.
  matrix<lower=0>[J * K * 2, E] likelihood;
  real log_factor; // the sum of the eyes' log factors, and every other constant of the likelihood
  matrix<lower=0, upper=1>[S, E] knot_share; // interpolates the knots at each eye's mean MD

  int<lower=1> N; // most trusted tests of any eye
  vector<lower=0>[N] eyes_with_tests; // how many eyes have 1, 2, ... trusted tests
  vector[E] level; // mean MD, on a logit scale over the range of a perimeter
  int<lower=E> trusted; // tests
  int<lower=0> untrusted; // tests with an MD too high to be real
}
transformed data {
  vector[N] tests = linspaced_vector(N, 1, N);
}
parameters {
  simplex[K] learned_rate_weight;
  vector<multiplier=0.1>[S] log_noise_at_knot; // median, log dB
  real<lower=0.15> noise_spread; // SD of log noise; the noise levels cannot resolve less
  real<lower=0> outlier_odds; // that a given test is outlying, against none
  real<multiplier=0.1> level_mean;
  real<lower=0> level_sd;
  real<lower=0, upper=1> untrusted_share;
}
transformed parameters {
  vector[K] rate_weight = reserved_rate_weight
                          + (1 - sum(reserved_rate_weight)) * learned_rate_weight;
  real log_likelihood = log_factor
                        + eye_mixture_log_likelihood(log_noise_at_knot, noise_spread, rate_weight,
                                                     outlier_odds, likelihood, knot_share,
                                                     log_noise)
                        - dot_product(eyes_with_tests, log1p(outlier_odds * tests))
                        + normal_lpdf(level | level_mean, level_sd)
                        + untrusted * log(untrusted_share) + trusted * log1m(untrusted_share);
}
model {
  target += log_likelihood;

  learned_rate_weight ~ dirichlet(rate_concentration);
  log_noise_at_knot ~ normal(0, 1);
  // A knot with few eyes near it borrows from its neighbours.
  target += normal_lupdf(log_noise_at_knot[2 : S] | log_noise_at_knot[1 : S - 1], 0.7);
  noise_spread ~ lognormal(log(0.4), 0.35);
  outlier_odds ~ lognormal(log(0.1), 0.8);
  level_mean ~ normal(1, 2);
  level_sd ~ lognormal(log(0.7), 0.7);
  untrusted_share ~ beta(1, 100);
}
