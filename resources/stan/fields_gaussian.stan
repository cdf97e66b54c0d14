// MD over time with a correlated Gaussian intercept and slope for each eye. The eyes' effects are
// integrated out, so the sampler sees six parameters and each eye enters through five sums.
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
  vector[E] det_xx = n .* sum_tt - square(sum_t);
  matrix[E, 4] for_det = append_col(append_col(n, 2 * sum_t), append_col(sum_tt, det_xx));
  matrix[E, 3] for_r0 = append_col(sum_y, -append_col(n, sum_t));
  matrix[E, 3] for_r1 = append_col(sum_ty, -append_col(sum_t, sum_tt));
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
  real det_g = g00 * g11 - square(g01);

  // With residuals e from the population line: r = X'e, and d = |I + G X'X|.
  vector[E] r0 = for_r0 * [1, beta0, beta1]';
  vector[E] r1 = for_r1 * [1, beta0, beta1]';
  vector[E] d = 1 + for_det * [g00, g01, g11, det_g]';
  real ee = sum_yy - 2 * (beta0 * sum(sum_y) + beta1 * sum(sum_ty)) + square(beta0) * sum(n)
            + 2 * beta0 * beta1 * sum(sum_t) + square(beta1) * sum(sum_tt);

  // Woodbury identity: r'(inverse(G) + X'X)^-1 r is the part of e'e that the effects explain.
  vector[E] u0 = r0 ./ d;
  vector[E] u1 = r1 ./ d;
  real explained = dot_product(u0 .* r0, g00 + det_g * sum_tt)
                   + 2 * dot_product(u0 .* r1, g01 - det_g * sum_t)
                   + dot_product(u1 .* r1, g11 + det_g * n);
  target += -sum(n) * log(sigma) - 0.5 * (sum(log(d)) + (ee - explained) / square(sigma));

  [beta0, beta1, sigma, tau0, tau1] ~ normal(0, 3);
  rho ~ uniform(-1, 1); // LKJ(1) in two dimensions
}
