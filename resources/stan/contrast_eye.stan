// One eye's contrast tests under a stored population. The eye has a true curve at each visit, and
// each test departs a little from it. At the first visit the eye is like the population's or,
// if diseased, may be far from it; at any later one it may have changed. All have Student-t tails.
// uses: tabulated.hpp
// uses: contrast_eye.hpp
functions {
  real tabulated_log_likelihood(matrix log_cs, data array[] int test, data matrix weight,
                                data matrix table, data real lowest, data real step);
  matrix along_tree(matrix z, data matrix root, data matrix gain, data array[] int parent);
}
data {
  int<lower=1> K; // frequencies
  int<lower=1> T; // tests
  int<lower=1> cells; // see tabulated.hpp
  int<lower=4> nodes;
  array[cells] int<lower=1, upper=T> test;
  matrix[K, cells] weight; // turns the test's curve into the cell's log CS
  matrix[nodes, cells] table;
  real lowest;
  real<lower=0> step;

  int<lower=1, upper=T> V; // visits
  array[T] int<lower=1, upper=V> visit;
  matrix[K, V] expected; // the population's log CS at the age of each visit
  cholesky_factor_cov[K] individual_scale;
  cholesky_factor_cov[K] disease_scale;
  real<lower=0> disease_loss; // the typical one, in log units
  real<lower=0, upper=1> disease_share;
  cholesky_factor_cov[K] change_scale;
  cholesky_factor_cov[K] test_scale;
  real<lower=1> nu;

  // A Gaussian approximation of the posterior. It only sets the sampler's coordinates.
  // Its curves are the visits' and then the tests'. See contrast_eye.hpp.
  matrix[K, V + T] centre;
  matrix[K, K * (V + T)] root;
  matrix[K, K * (V + T)] gain;
  array[V + T] int<lower=0, upper=V> parent;
}
transformed data {
  matrix[K, K] whiten_individual = inverse(individual_scale);
  matrix[K, K] whiten_disease = inverse(disease_scale);
  vector[2] log_share = log([1 - disease_share, disease_share]')
                        + [sum(log(diagonal(whiten_individual))), sum(log(diagonal(whiten_disease)))]';
  matrix[K, K] whiten_change = inverse(change_scale);
  matrix[K, K] whiten_test = inverse(test_scale);
}
parameters {
  matrix[K, V + T] z;
}
model {
  matrix[K, V + T] curves = centre + along_tree(z, root, gain, parent);
  matrix[K, V] true_log_cs = curves[ : , 1 : V];
  matrix[K, T] log_cs = curves[ : , V + 1 : V + T];
  // The densities are written out so that the fixed scales are inverted once.
  matrix[K, V] departure = true_log_cs - expected;
  vector[2] distance = [dot_self(whiten_individual * departure[ : , 1]),
                        dot_self(whiten_disease * (departure[ : , 1] + disease_loss))]';
  target += log_sum_exp(log_share - 0.5 * (nu + K) * log1p(distance / nu));
  if (V > 1) {
    matrix[K, V - 1] change = departure[ : , 2 : V] - departure[ : , 1 : V - 1];
    target += -0.5 * (nu + K) * sum(log1p(columns_dot_self(whiten_change * change) / nu));
  }
  target += -0.5 * dot_self(to_vector(whiten_test * (log_cs - true_log_cs[ : , visit])));
  target += tabulated_log_likelihood(log_cs, test, weight, table, lowest, step);
}
