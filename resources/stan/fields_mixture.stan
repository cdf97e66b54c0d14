// MD over time, where the level can step and the rate can change. A filter has already followed
// each eye from every class of first rate and at every noise level, so those likelihoods arrive as
// data and the sampler learns their weights.
// uses: fields_mixture.hpp
functions {
  real weighted_tables_log_likelihood(matrix class_logit, matrix noise_logit, data vector reserve,
                                      data matrix likelihood, data matrix traits);
}
data {
  int<lower=1> E; // eyes with a trusted test
  int<lower=2> C; // classes of rate
  int<lower=2> S; // noise levels
  int<lower=1, upper=C> slow; // the place of this class, and of the next
  int<lower=1, upper=C> improving;
  vector[S] noise_level; // the log of each multiplier
  vector<lower=0, upper=1>[C] reserve; // each class's chance, whatever the data say
  vector<lower=0>[C] concentration; // the Dirichlet prior on the shares of the rest

  // A row is an eye's later tests given its first, up to a factor. The noise level varies fastest.
  matrix<lower=0>[E, C * S] likelihood;
  real log_factor; // the sum of the eyes' log factors, and every other constant of the likelihood
  vector<lower=-0.5, upper=0.5>[E] severity; // of the first test
  vector[E] age; // then, in decades past 65

  vector[E] level; // the first MD, on a logit scale over the range of a perimeter
  int<lower=E> trusted; // tests
  int<lower=0> untrusted; // tests with an MD too high to be real
}
transformed data {
  matrix[E, 3] traits = append_col(ones_vector(E), append_col(severity, age));
}
parameters {
  simplex[C] class_share; // in an eye of middling severity, at 65
  real slow_by_severity; // this and the next two are slopes of log odds
  real slow_by_age;
  real improving_by_severity;
  real<multiplier=0.1> log_noise; // the mean of the log multiplier
  real<multiplier=0.1> log_noise_by_severity;
  real<lower=0.15> noise_spread; // its SD; the noise levels cannot resolve less
  real<multiplier=0.1> level_mean;
  real<lower=0> level_sd;
  real<lower=0, upper=1> untrusted_share;
}
transformed parameters {
  real log_likelihood = log_factor + normal_lpdf(level | level_mean, level_sd)
                        + untrusted * log(untrusted_share) + trusted * log1m(untrusted_share);
  {
    // Each matrix turns an eye's traits into log odds.
    matrix[3, C] class_logit = rep_matrix(0, 3, C);
    class_logit[1] = log(class_share)';
    class_logit[2, slow] = slow_by_severity;
    class_logit[3, slow] = slow_by_age;
    class_logit[2, improving] = improving_by_severity;
    matrix[3, S] noise_logit = [-0.5 * square(noise_level - log_noise)',
                                log_noise_by_severity * noise_level', zeros_row_vector(S)]
                               / square(noise_spread);
    log_likelihood += weighted_tables_log_likelihood(class_logit, noise_logit, reserve, likelihood,
                                                     traits);
  }
}
model {
  target += log_likelihood;

  class_share ~ dirichlet(concentration);
  [slow_by_severity, improving_by_severity] ~ normal(2, 1.5);
  slow_by_age ~ normal(1, 0.75);
  [log_noise, log_noise_by_severity] ~ normal(0, 0.5);
  noise_spread ~ lognormal(log(0.3), 0.35);
  level_mean ~ normal(1, 2);
  level_sd ~ lognormal(log(0.7), 0.7);
  untrusted_share ~ beta(1, 100);
}
