// One eye's intercept and slope under fixed population parameters: the cheapest NUTS run per eye.
data {
  int<lower=1> N;
  vector[N] t;
  vector[N] y;
  vector[2] beta;
  cholesky_factor_cov[2] L;
  real<lower=0> sigma;
}
parameters {
  vector[2] line;
}
model {
  line ~ multi_normal_cholesky(beta, L);
  y ~ normal(line[1] + line[2] * t, sigma);
}
