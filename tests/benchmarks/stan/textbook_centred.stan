// The `gaussian` model line for line as its equations are written.
data {
  int<lower=1> N;
  int<lower=1> E;
  array[N] int<lower=1, upper=E> eye;
  vector[N] t;
  vector[N] y;
}
parameters {
  real beta0;
  real beta1;
  real<lower=0> sigma;
  real<lower=0> tau0;
  real<lower=0> tau1;
  cholesky_factor_corr[2] L;
  array[E] vector[2] theta;
}
transformed parameters {
  real rho = L[2, 1];
}
model {
  theta ~ multi_normal_cholesky(zeros_vector(2), diag_pre_multiply([tau0, tau1]', L));
  y ~ normal(beta0 + to_vector(theta[eye, 1]) + (beta1 + to_vector(theta[eye, 2])) .* t, sigma);
  [beta0, beta1, sigma, tau0, tau1] ~ normal(0, 3);
  L ~ lkj_corr_cholesky(1);
}
