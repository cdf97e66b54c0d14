// One eye's contrast tests under a stored population: the lower two levels of the hierarchy.
// Student-t tails let a diseased eye leave the population, and a changed test leave the eye.
// uses: psychometric.hpp
functions {
  real psychometric_log_likelihood(vector log_cs, data array[] int rows_in_cell,
                                   data vector powered_contrast, data array[] int right,
                                   data array[] int wrong, data vector guess, data real lapse,
                                   data real slope);
}
data {
  int<lower=1> K; // frequencies
  int<lower=1> T; // tests

  // A cell is one test at one frequency; its log CS is a sparse weighting of that test's curve.
  int<lower=1> cells;
  int<lower=cells> weights;
  vector[weights] weight;
  array[weights] int<lower=1, upper=K * T> weight_column;
  array[cells + 1] int<lower=1> weight_start;
  vector<lower=0, upper=1>[cells] guess;
  array[cells] int<lower=1> rows_in_cell;

  // A row is one contrast shown within a cell.
  int<lower=cells> n_rows;
  vector<lower=0>[n_rows] powered_contrast; // contrast ^ slope
  array[n_rows] int<lower=0> right;
  array[n_rows] int<lower=0> wrong;
  real<lower=0, upper=1> lapse;
  real<lower=0> slope;

  matrix[K, T] expected; // the population's log CS at the age of each test
  cholesky_factor_cov[K] individual_scale;
  cholesky_factor_cov[K] test_scale;
  real<lower=1> nu;
}
transformed data {
  matrix[K, K] whiten_individual = inverse(individual_scale);
  matrix[K, K] whiten_test = inverse(test_scale);
}
parameters {
  vector<multiplier=0.1>[K] individual;
  matrix<offset=expected, multiplier=0.1>[K, T] log_cs;
}
model {
  // Multivariate t densities, written out so that the fixed scales are inverted once.
  matrix[K, T] departure = whiten_test * (log_cs - expected - rep_matrix(individual, T));
  target += -0.5 * (nu + K) * log1p(dot_self(whiten_individual * individual) / nu);
  target += -0.5 * (nu + K) * sum(log1p(columns_dot_self(departure) / nu));
  target += psychometric_log_likelihood(csr_matrix_times_vector(cells, K * T, weight,
                                                                weight_column, weight_start,
                                                                to_vector(log_cs)),
                                        rows_in_cell, powered_contrast, right, wrong, guess,
                                        lapse, slope);
}
