// MD over time with a correlated Gaussian intercept and slope for each eye. The eyes' effects are
// integrated out, so the sampler sees six parameters and each eye enters through five sums.
// uses: fields_gaussian.hpp
functions {
  real integrated_lines(vector theta, data matrix sums);
}
data {
  int<lower=1> E; // eyes
  vector<lower=1>[E] n; // tests
  vector<lower=0>[E] sum_t; // t: years from the eye's first test
  vector<lower=0>[E] sum_tt;
  vector[E] sum_y; // y: MD, dB
  vector[E] sum_ty;
  real<lower=0> sum_yy; // over all eyes
}
transformed data {
  matrix[5, E] sums = [n', sum_t', sum_tt', sum_y', sum_ty'];
  vector[5] total = sums * ones_vector(E);
}
parameters {
  real beta0; // dB
  real beta1; // dB/y
  real<lower=0> sigma; // dB
  real<lower=0> tau0; // dB
  real<lower=0> tau1; // dB/y
  real<lower=-1, upper=1> rho;
}
model {
  // G is the covariance of an eye's effects, in units of the noise variance.
  real g00 = square(tau0 / sigma);
  real g11 = square(tau1 / sigma);
  real g01 = rho * tau0 * tau1 / square(sigma);
  real squared_residuals = sum_yy
                           + [square(beta0), 2 * beta0 * beta1, square(beta1), -2 * beta0, -2 * beta1]
                             * total;
  target += -total[1] * log(sigma) - 0.5 * squared_residuals / square(sigma)
            + integrated_lines([beta0, beta1, g00, g01, g11, inv_square(sigma)]', sums);

  [beta0, beta1, sigma, tau0, tau1] ~ normal(0, 3);
  rho ~ uniform(-1, 1); // LKJ(1) in two dimensions
}
