// The sum over eyes of the log of a weighted table of likelihoods, with its own gradient. An eye's
// table has a row for each class of first rate and a column for each noise level. Both sets of
// weights are a softmax of the eye's traits, and the classes' are raised to their reserves.
#include <stan/model/model_header.hpp>

namespace sightcast {
template <typename ClassLogit, typename NoiseLogit, typename Reserve, typename Table,
          typename Traits>
stan::return_type_t<ClassLogit, NoiseLogit> weighted_tables_log_likelihood(
    const ClassLogit& class_logit, const NoiseLogit& noise_logit, const Reserve& reserve,
    const Table& likelihood, const Traits& traits, std::ostream*) {
  using Eigen::ArrayXd;
  using Eigen::ArrayXXd;
  using Eigen::MatrixXd;
  const auto& classes = stan::math::to_ref(class_logit);
  const auto& noises = stan::math::to_ref(noise_logit);
  const MatrixXd class_slopes = stan::math::value_of(classes);
  const MatrixXd noise_slopes = stan::math::value_of(noises);
  const Eigen::Index E = likelihood.rows(), C = class_slopes.cols(), S = noise_slopes.cols();
  const double unreserved = 1 - reserve.sum();
  MatrixXd d_class = MatrixXd::Zero(3, C), d_noise = MatrixXd::Zero(3, S);
  double total = 0;

  // Eyes go in blocks that stay in the cache, and each operation runs down a column of eyes.
  constexpr Eigen::Index block = 256;
  for (Eigen::Index first = 0; first < E; first += block) {
    const Eigen::Index n = std::min(block, E - first);
    const MatrixXd own_traits = traits.middleRows(first, n);
    const auto softmax = [&](const MatrixXd& slopes) {
      ArrayXXd weight = own_traits.lazyProduct(slopes).array();
      ArrayXd largest = weight.col(0), sum = ArrayXd::Zero(n);
      for (Eigen::Index k = 1; k < weight.cols(); ++k) largest = largest.max(weight.col(k));
      for (Eigen::Index k = 0; k < weight.cols(); ++k) {
        // The lower bound keeps clear of subnormal numbers, which are slow.
        weight.col(k) = (weight.col(k) - largest).max(-200.0).exp();
        sum += weight.col(k);
      }
      weight.colwise() *= sum.inverse().eval();
      return weight;
    };
    const ArrayXXd share = softmax(class_slopes), noise = softmax(noise_slopes);
    ArrayXXd by_class = ArrayXXd::Zero(n, C), by_noise = ArrayXXd::Zero(n, S);
    ArrayXd marginal = ArrayXd::Zero(n), shared = ArrayXd::Zero(n), chance(n);
    for (Eigen::Index c = 0; c < C; ++c) {
      chance = reserve[c] + unreserved * share.col(c);
      for (Eigen::Index s = 0; s < S; ++s) {
        const auto cell = likelihood.col(c * S + s).segment(first, n).array();
        by_class.col(c) += cell * noise.col(s);
        by_noise.col(s) += cell * chance;
      }
      marginal += chance * by_class.col(c);
      shared += share.col(c) * by_class.col(c);
    }
    total += marginal.log().sum();

    // The gradient of a log mixture in its log odds is the posterior less the prior.
    const ArrayXd inverse = marginal.inverse();
    by_class = (share * (by_class.colwise() - shared)).colwise() * (unreserved * inverse).eval();
    by_noise = noise * (by_noise.colwise() * inverse - 1);
    d_class += own_traits.transpose().lazyProduct(by_class.matrix());
    d_noise += own_traits.transpose().lazyProduct(by_noise.matrix());
  }

  auto result = stan::math::make_partials_propagator(classes, noises);
  if constexpr (!stan::is_constant<ClassLogit>::value) stan::math::partials<0>(result) = d_class;
  if constexpr (!stan::is_constant<NoiseLogit>::value) stan::math::partials<1>(result) = d_noise;
  return result.build(total);
}
}  // namespace sightcast

using sightcast::weighted_tables_log_likelihood;
