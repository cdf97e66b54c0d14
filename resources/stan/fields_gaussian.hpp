// The part of the log likelihood that integrating out each eye's intercept and slope adds, with
// its own gradient. With r = X'e for residuals e from the population line, and the Woodbury
// identity, that is (r'Vr / noise variance - log|I + G X'X|) / 2, where V = (G^-1 + X'X)^-1.
#include <stan/model/model_header.hpp>

namespace sightcast {
template <typename Theta, typename Sums>
stan::return_type_t<Theta> integrated_lines(const Theta& theta, const Sums& sums, std::ostream*) {
  const auto& parameters = stan::math::to_ref(theta);
  const Eigen::VectorXd p = stan::math::value_of(parameters);
  const double beta0 = p[0], beta1 = p[1], g00 = p[2], g01 = p[3], g11 = p[4], precision = p[5];
  const double det_g = g00 * g11 - g01 * g01;
  double log_det = 0, explained = 0, d_beta0 = 0, d_beta1 = 0, d_g00 = 0, d_g01 = 0, d_g11 = 0;
  for (Eigen::Index eye = 0; eye < sums.cols(); ++eye) {
    const double n = sums(0, eye), t = sums(1, eye), tt = sums(2, eye), det_x = n * tt - t * t;
    const double r0 = sums(3, eye) - beta0 * n - beta1 * t;
    const double r1 = sums(4, eye) - beta0 * t - beta1 * tt;
    const double det = 1 + g00 * n + 2 * g01 * t + g11 * tt + det_g * det_x, inverse = 1 / det;
    const double s0 = ((g00 + det_g * tt) * r0 + (g01 - det_g * t) * r1) * inverse;
    const double s1 = ((g01 - det_g * t) * r0 + (g11 + det_g * n) * r1) * inverse;
    const double fitted0 = n * s0 + t * s1, fitted1 = t * s0 + tt * s1;
    const double q0 = r0 - fitted0, q1 = r1 - fitted1;
    log_det += std::log(det);
    explained += r0 * s0 + r1 * s1;
    d_beta0 -= fitted0;
    d_beta1 -= fitted1;
    d_g00 += precision * q0 * q0 - (n + g11 * det_x) * inverse;
    d_g01 += precision * q0 * q1 - (t - g01 * det_x) * inverse;
    d_g11 += precision * q1 * q1 - (tt + g00 * det_x) * inverse;
  }
  auto partials = stan::math::make_partials_propagator(parameters);
  if constexpr (!stan::is_constant<Theta>::value) {
    Eigen::VectorXd gradient(6);
    gradient << precision * d_beta0, precision * d_beta1, d_g00 / 2, d_g01, d_g11 / 2, explained / 2;
    stan::math::partials<0>(partials) = gradient;
  }
  return partials.build((precision * explained - log_det) / 2);
}
}  // namespace sightcast

using sightcast::integrated_lines;
