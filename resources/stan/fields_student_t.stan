// MD over time with a bivariate Student-t intercept and slope for each eye. Given an eye's scale,
// its effects are Gaussian and are integrated out exactly; the scale is integrated by quadrature.
// uses: fields_student_t.hpp
functions {
  real scale_mixture_log_likelihood(vector det1, vector det2, vector fit1, vector fit2,
                                    vector scale, vector log_weight);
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
  vector[E] det_xx = n .* sum_tt - square(sum_t);
  matrix[E, 3] xx = append_col(n, append_col(2 * sum_t, sum_tt));
  matrix[E, 3] for_r0 = append_col(sum_y, -append_col(n, sum_t));
  matrix[E, 3] for_r1 = append_col(sum_ty, -append_col(sum_t, sum_tt));
  // Trapezoid nodes for the log scale, in units of its posterior SD. They reach far to the right
  // because tests a few days apart can imply a slope of hundreds of dB/y.
  int J = 28;
  vector[J] node = linspaced_vector(J, -5, 22);
}
parameters {
  real beta0; // dB
  real beta1; // dB/y
  real<lower=0> sigma; // dB
  real<lower=0> tau0; // dB
  real<lower=0> tau1; // dB/y
  real<lower=-1, upper=1> rho;
  real<lower=0> nu;
}
transformed parameters {
  real log_likelihood;
  {
    // The scale is inverse-gamma(nu / 2, nu / 2), and multiplies the covariance of the effects.
    real half = nu / 2;
    real spacing = inv_sqrt(half + 1);
    vector[J] log_scale = spacing * node;
    vector[J] log_weight = log(spacing) + lmultiply(half, half) - lgamma(half)
                            - half * (log_scale + exp(-log_scale));

    // G is the covariance at scale 1, in units of the noise variance.
    real g00 = square(tau0 / sigma);
    real g11 = square(tau1 / sigma);
    real g01 = rho * tau0 * tau1 / square(sigma);
    real det_g = g00 * g11 - square(g01);

    // With residuals e from the population line, r = X'e.
    vector[E] r0 = for_r0 * [1, beta0, beta1]';
    vector[E] r1 = for_r1 * [1, beta0, beta1]';
    vector[E] r00 = square(r0);
    vector[E] r01 = r0 .* r1;
    vector[E] r11 = square(r1);
    real ee = sum_yy - 2 * (beta0 * sum(sum_y) + beta1 * sum(sum_ty)) + square(beta0) * sum(n)
              + 2 * beta0 * beta1 * sum(sum_t) + square(beta1) * sum(sum_tt);

    // By the Woodbury identity, the determinant and the part of e'e that the effects explain are
    // built from quadratics in the scale.
    real h = 0.5 / square(sigma);
    log_likelihood = -sum(n) * log(sigma * sqrt(2 * pi())) - h * ee
                     + scale_mixture_log_likelihood(xx * [g00, g01, g11]', det_g * det_xx,
                         (h * g00) * r00 + (2 * h * g01) * r01 + (h * g11) * r11,
                         (h * det_g) * (sum_tt .* r00 - (2 * sum_t) .* r01 + n .* r11),
                         exp(log_scale), log_weight);
  }
}
model {
  target += log_likelihood;

  [beta0, beta1, sigma, tau0, tau1] ~ normal(0, 3);
  rho ~ uniform(-1, 1); // LKJ(1) in two dimensions
  nu ~ gamma(2, 0.1);
}
