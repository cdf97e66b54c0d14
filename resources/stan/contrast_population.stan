// Contrast sensitivity on three levels: a population mean for each condition, the individual eye,
// and the test, with a full covariance over frequencies at both lower levels. The individual level
// is integrated out: an eye's mean test and its tests' departures from it are independent.
// uses: psychometric.hpp
functions {
  real psychometric_log_likelihood(vector log_cs, data array[] int rows_in_cell,
                                   data vector powered_contrast, data array[] int right,
                                   data array[] int wrong, data vector guess, data real lapse,
                                   data real slope);
}
data {
  int<lower=1> K; // frequencies
  int<lower=1> T; // tests, in order of eye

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

  int<lower=1> C; // conditions
  array[T] int<lower=1, upper=C> condition;
  int<lower=1> E; // eyes, in order of their number of tests
  int<lower=1> G; // groups of eyes with the same number of tests
  array[G] int<lower=1> eyes_in_group;
  array[G] int<lower=1> tests_per_eye;
  array[T] int<lower=1, upper=E> eye;
  real<lower=0> smallest_sd; // log units; keeps the test level away from a singular covariance
}
transformed data {
  // A sparse matrix that averages each eye's tests.
  vector[T] share;
  array[T] int test = linspaced_int_array(T, 1, T);
  array[E + 1] int first_test = rep_array(1, E + 1);
  {
    int e = 1;
    for (g in 1 : G) {
      for (i in 1 : eyes_in_group[g]) {
        first_test[e + 1] = first_test[e] + tests_per_eye[g];
        share[first_test[e] : first_test[e + 1] - 1] = rep_vector(1.0 / tests_per_eye[g],
                                                                  tests_per_eye[g]);
        e += 1;
      }
    }
  }
}
parameters {
  matrix[K, C] mu;
  vector<lower=0>[K] individual_spread;
  vector<lower=0>[K] test_spread;
  cholesky_factor_corr[K] individual_factor;
  cholesky_factor_corr[K] test_factor;
  matrix[K, T] log_cs;
}
transformed parameters {
  matrix[K, K] individual_cov
    = multiply_lower_tri_self_transpose(diag_pre_multiply(individual_spread, individual_factor));
  matrix[K, K] test_cov
    = add_diag(multiply_lower_tri_self_transpose(diag_pre_multiply(test_spread, test_factor)),
               square(smallest_sd));
}
model {
  matrix[K, T] residual = log_cs - mu[ : , condition];
  matrix[K, E] eye_mean;
  for (k in 1 : K) {
    eye_mean[k] = csr_matrix_times_vector(E, T, share, test, first_test, residual[k]')';
  }
  matrix[K, K] within = cholesky_decompose(test_cov);
  target += -(T - E) * sum(log(diagonal(within)))
            - 0.5 * sum(columns_dot_self(mdivide_left_tri_low(within,
                                                              residual - eye_mean[ : , eye])));
  int first = 1;
  for (g in 1 : G) {
    matrix[K, K] between = cholesky_decompose(individual_cov + test_cov / tests_per_eye[g]);
    int last = first + eyes_in_group[g] - 1;
    target += -eyes_in_group[g] * sum(log(diagonal(between)))
              - 0.5 * sum(columns_dot_self(mdivide_left_tri_low(between,
                                                                eye_mean[ : , first : last])));
    first = last + 1;
  }
  target += psychometric_log_likelihood(csr_matrix_times_vector(cells, K * T, weight,
                                                                weight_column, weight_start,
                                                                to_vector(log_cs)),
                                        rows_in_cell, powered_contrast, right, wrong, guess,
                                        lapse, slope);

  to_vector(mu) ~ normal(1.2, 1);
  individual_spread ~ lognormal(log(0.15), 0.6);
  // With one test per eye the data cannot split the two levels, and this prior does.
  test_spread ~ lognormal(log(0.06), 0.4);
  individual_factor ~ lkj_corr_cholesky(1);
  test_factor ~ lkj_corr_cholesky(2);
}
