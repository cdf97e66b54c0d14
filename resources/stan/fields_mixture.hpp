// The sum over eyes of the log of a weighted table of likelihoods, with its own gradient.
// An eye's weights are a product: noise level (discrete log-normal), rate component, outlier.
#include <stan/model/model_header.hpp>

namespace sightcast {
template <typename Knots, typename Spread, typename Rates, typename Odds, typename Table,
          typename Shares, typename LogNoise>
stan::return_type_t<Knots, Spread, Rates, Odds> eye_mixture_log_likelihood(
    const Knots& log_noise_at_knot, const Spread& noise_spread, const Rates& rate_weight,
    const Odds& outlier_odds, const Table& likelihood, const Shares& knot_share,
    const LogNoise& log_noise, std::ostream*) {
  using Eigen::VectorXd;
  using stan::math::value_of;
  const auto& knots = stan::math::to_ref(log_noise_at_knot);
  const auto& rates = stan::math::to_ref(rate_weight);
  const VectorXd rate = value_of(rates), squared_log_noise = log_noise.array().square();
  const double spread = value_of(noise_spread), odds = value_of(outlier_odds);
  const double precision = 1 / (spread * spread), step = log_noise[1] - log_noise[0];
  constexpr int J = 16;  // noise levels; fixed, so that the products below are unrolled
  using Levels = Eigen::Matrix<double, J, 1>;
  const Eigen::Index K = rate.size(), E = likelihood.cols();
  // The time goes in reading the table, so it is halved, once: a process fits one data set.
  static const Eigen::MatrixXf tables = likelihood.template cast<float>();

  // On an even grid, Gaussian weights are a shared bell times a geometric series: one exp an eye.
  const VectorXd centre = knot_share.transpose() * value_of(knots);
  const VectorXd bell = (-0.5 * precision * squared_log_noise.array()).exp();
  VectorXd column_weight(2 * K);
  column_weight << rate, odds * rate;

  const Eigen::VectorXf light_weight = column_weight.cast<float>();
  Levels prior, posterior;
  VectorXd by_column(2 * K);
  VectorXd d_centre(E), d_column = VectorXd::Zero(2 * K);
  double total = 0, d_spread = 0;
  for (Eigen::Index e = 0; e < E; ++e) {
    const double ratio = std::exp(precision * step * centre[e]);
    double power = 1;
    for (Eigen::Index j = 0; j < J; ++j, power *= ratio) prior[j] = bell[j] * power;
    prior *= 1 / prior.sum();

    // The floor keeps products clear of subnormal numbers, which are slow.
    const Eigen::Matrix<float, J, 1> light_prior = prior.cwiseMax(1e-18).cast<float>();
    Eigen::Matrix<float, J, 1> by_level = Eigen::Matrix<float, J, 1>::Zero();
    for (Eigen::Index c = 0; c < 2 * K; ++c) {
      const Eigen::Map<const Eigen::Matrix<float, J, 1>> column(&tables(J * c, e));
      by_level += light_weight[c] * column;
      by_column[c] = column.dot(light_prior);
    }
    posterior = by_level.cast<double>();
    const double marginal = by_column.dot(column_weight);
    total += std::log(marginal);
    d_column += by_column * (1 / marginal);

    // The gradient of a log mixture is the posterior's mean score less the prior's.
    posterior.array() = prior.array() * (posterior.array() * (1 / marginal) - 1);
    const double moved = posterior.dot(log_noise);
    d_centre[e] = precision * moved;
    d_spread += posterior.dot(squared_log_noise) - 2 * centre[e] * moved;
  }

  using stan::math::partials;
  auto result = stan::math::make_partials_propagator(knots, noise_spread, rates, outlier_odds);
  if constexpr (!stan::is_constant<Knots>::value) partials<0>(result) = knot_share * d_centre;
  if constexpr (!stan::is_constant<Spread>::value)
    partials<1>(result)[0] = d_spread * precision / spread;
  if constexpr (!stan::is_constant<Rates>::value)
    partials<2>(result) = d_column.head(K) + odds * d_column.tail(K);
  if constexpr (!stan::is_constant<Odds>::value)
    partials<3>(result)[0] = rate.dot(d_column.tail(K));
  return result.build(total);
}
}  // namespace sightcast

using sightcast::eye_mixture_log_likelihood;
