// The `gaussian` model with every eye's effects as parameters, non-centred and vectorised.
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
  matrix[2, E] z;
}
transformed parameters {
  real rho = L[2, 1];
}
model {
  matrix[E, 2] theta = (diag_pre_multiply([tau0, tau1]', L) * z)';
  y ~ normal(beta0 + theta[eye, 1] + (beta1 + theta[eye, 2]) .* t, sigma);
  to_vector(z) ~ std_normal();
  [beta0, beta1, sigma, tau0, tau1] ~ normal(0, 3);
  L ~ lkj_corr_cholesky(1);
}
