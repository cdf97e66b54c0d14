// Contrast sensitivity on three levels: a population mean for each group of tests, the individual
// eye, and the test, with a full covariance over frequencies at both lower levels.
//
// Neither a centred nor a non-centred form suits both 25-trial tests and 2,000-trial ones. So the
// sampler works on residuals from what the lower levels would be if each test were a Gaussian
// reading with covariance `reading_cov`, and the density corrects for that pretence exactly.
// uses: tabulated.hpp
// uses: contrast_population.hpp
functions {
  real test_level_log_density(matrix individual, matrix pull, matrix root, matrix z,
                              data matrix stacked, data matrix reading_precision,
                              data array[] int eye, data array[] int test, data matrix weight,
                              data matrix table, data real lowest, data real step);

  // The log density of independent zero-mean Gaussian vectors, from their sum of outer products.
  real scatter_log_density(matrix scatter, real count, matrix cov) {
    return -0.5 * (count * log_determinant_spd(cov) + trace(mdivide_left_spd(cov, scatter)));
  }

  // A Cholesky factor near `rough`, from the logs of K conditional SDs and then the regression
  // slopes between frequencies. Its log Jacobian is K times the sum of those logs.
  matrix root_near(matrix rough, vector free) {
    int K = rows(rough);
    vector[K] sd = exp(free[1 : K]);
    matrix[K, K] root = diag_matrix(sd);
    int next = K + 1;
    for (i in 2 : K) {
      for (j in 1 : i - 1) {
        root[i, j] = free[next] * sd[i] * sd[j];
        next += 1;
      }
    }
    return rough * root;
  }

  // The covariance of a Gaussian once it has been seen through noise.
  matrix updated(matrix cov, matrix noise_cov) {
    return symmetrize_from_lower_tri(cov * mdivide_left_spd(cov + noise_cov, noise_cov));
  }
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

  int<lower=1> G; // groups with a mean of their own
  array[T] int<lower=1, upper=G> group;
  int<lower=1> E; // eyes, in order of their number of tests
  array[T] int<lower=1, upper=E> eye;
  int<lower=1> B; // blocks of eyes with equally many tests
  array[B] int<lower=1> eyes_in_block;
  array[B] int<lower=1> tests_per_eye;

  // Inverse-Wishart priors: each has a mean with this SD and no correlation.
  real<lower=K + 1> individual_prior_freedom;
  real<lower=K + 1> test_prior_freedom;
  real<lower=0> individual_prior_sd;
  real<lower=0> test_prior_sd;

  // These only set the sampler's coordinates.
  matrix[K, G] rough_mu;
  cholesky_factor_cov[K] rough_individual_root;
  cholesky_factor_cov[K] rough_test_root;
  matrix[K, T] reading;
  cov_matrix[K] reading_cov;
}
transformed data {
  matrix[K, K] individual_prior = individual_prior_sd * sqrt(individual_prior_freedom - K - 1)
                                  * identity_matrix(K);
  matrix[K, K] test_prior = test_prior_sd * sqrt(test_prior_freedom - K - 1) * identity_matrix(K);
  matrix[K, K] reading_precision = inverse_spd(reading_cov);

  // With residuals R = reading - mu * membership: the sums of products within and between eyes
  // come from these without touching every test again.
  matrix[K + G, T] stacked = append_row(reading, identity_matrix(G)[ : , group]);
  matrix[K + G, E] eye_mean = rep_matrix(0, K + G, E);
  vector[E] tests = zeros_vector(E);
  for (t in 1 : T) {
    eye_mean[ : , eye[t]] += stacked[ : , t];
    tests[eye[t]] += 1;
  }
  eye_mean = diag_post_multiply(eye_mean, inv(tests));
  matrix[K + G, K + G] within = tcrossprod(stacked - eye_mean[ : , eye]);
  array[B] matrix[K + G, K + G] between;
  for (b in 1 : B) {
    int before = sum(eyes_in_block[1 : b - 1]);
    between[b] = tcrossprod(eye_mean[ : , before + 1 : before + eyes_in_block[b]]);
  }
}
parameters {
  matrix<offset=rough_mu, multiplier=0.15 / sqrt(E)>[K, G] mu;
  vector<multiplier=1.5 / sqrt(E + 10)>[choose(K + 1, 2)] individual_free;
  vector<multiplier=1.5 / sqrt(T - E + 20)>[choose(K + 1, 2)] test_free;
  matrix[K, E] individual_z;
  matrix[K, T] test_z;
}
transformed parameters {
  matrix[K, K] individual_root = root_near(rough_individual_root, individual_free);
  matrix[K, K] test_root = root_near(rough_test_root, test_free);
  matrix[K, K] individual_cov = multiply_lower_tri_self_transpose(individual_root);
  matrix[K, K] test_cov = multiply_lower_tri_self_transpose(test_root);
  // The parts of log_cs: see generated quantities.
  matrix[K, E] individual_part;
  matrix[K, K + G] pull;
  matrix[K, K] residual_root;
  real readings_log_density;
  {
    matrix[K, K] seen_cov = test_cov + reading_cov;
    matrix[K, K + G] to_residual = append_col(identity_matrix(K), -mu);
    readings_log_density = scatter_log_density(quad_form(within, to_residual'), T - E, seen_cov);

    matrix[K, K] trust = mdivide_right_spd(test_cov, seen_cov);
    matrix[K, K] rest = identity_matrix(K) - trust;
    pull = append_col(trust, rest * mu);
    residual_root = cholesky_decompose(updated(test_cov, reading_cov));

    int first = 1;
    for (b in 1 : B) {
      int last = first + eyes_in_block[b] - 1;
      matrix[K, K] mean_cov = seen_cov / tests_per_eye[b];
      readings_log_density += scatter_log_density(quad_form(between[b], to_residual'),
                                                  eyes_in_block[b], individual_cov + mean_cov);
      matrix[K, K + G] gain = rest * mdivide_right_spd(individual_cov, individual_cov + mean_cov)
                              * to_residual;
      matrix[K, K] root = rest * cholesky_decompose(updated(individual_cov, mean_cov));
      individual_part[ : , first : last] = gain * eye_mean[ : , first : last]
                                           + root * individual_z[ : , first : last];
      first = last + 1;
    }
  }
}
model {
  target += readings_log_density - 0.5 * dot_self(to_vector(individual_z))
            + test_level_log_density(individual_part, pull, residual_root, test_z, stacked,
                                     reading_precision, eye, test, weight, table, lowest, step);

  to_vector(mu) ~ normal(1.2, 1);
  target += inv_wishart_cholesky_lupdf(individual_root | individual_prior_freedom, individual_prior)
            + inv_wishart_cholesky_lupdf(test_root | test_prior_freedom, test_prior)
            + K * (sum(individual_free[1 : K]) + sum(test_free[1 : K]));
}
generated quantities {
  matrix[K, T] log_cs = individual_part[ : , eye] + pull * stacked + residual_root * test_z;
}
