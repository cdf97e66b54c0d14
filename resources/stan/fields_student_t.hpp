// Quadrature over each eye's scale s, with its own gradient: the sum over eyes of
// log sum(weight * exp((fit1 s + fit2 s^2) / d) / sqrt(d)), where d = 1 + det1 s + det2 s^2.
#include <stan/model/model_header.hpp>

namespace sightcast {
template <typename Det1, typename Det2, typename Fit1, typename Fit2, typename Scale,
          typename LogWeight>
stan::return_type_t<Det1, Det2, Fit1, Fit2, Scale, LogWeight> scale_mixture_log_likelihood(
    const Det1& det1, const Det2& det2, const Fit1& fit1, const Fit2& fit2, const Scale& scale,
    const LogWeight& log_weight, std::ostream*) {
  using Eigen::ArrayXd;
  using stan::math::to_ref;
  using stan::math::value_of;
  const auto& in0 = to_ref(det1);
  const auto& in1 = to_ref(det2);
  const auto& in2 = to_ref(fit1);
  const auto& in3 = to_ref(fit2);
  const auto& in4 = to_ref(scale);
  const auto& in5 = to_ref(log_weight);
  const ArrayXd d1 = value_of(in0), d2 = value_of(in1), f1 = value_of(in2), f2 = value_of(in3);
  const ArrayXd s = value_of(in4), log_w = value_of(in5), ss = s.square();
  const Eigen::Index E = d1.size(), J = s.size();

  Eigen::VectorXd d_d1(E), d_d2(E), d_f1(E), d_f2(E);
  ArrayXd d_s = ArrayXd::Zero(J), d_log_w = ArrayXd::Zero(J);
  ArrayXd inverse(J), fit(J), share(J), d_fit(J), d_det(J);
  double total = 0;
  for (Eigen::Index e = 0; e < E; ++e) {
    inverse = (1 + d1[e] * s + d2[e] * ss).inverse();
    fit = (f1[e] * s + f2[e] * ss) * inverse;
    const double largest = (fit + log_w).maxCoeff();
    // The lower bound keeps clear of subnormal numbers, which are slow.
    share = (fit + log_w - largest).max(-200.0).exp() * inverse.sqrt();
    const double sum = share.sum();
    total += largest + std::log(sum);
    share *= 1 / sum;
    d_fit = share * inverse;
    d_det = -d_fit * (fit + 0.5);
    d_d1[e] = (d_det * s).sum();
    d_d2[e] = (d_det * ss).sum();
    d_f1[e] = (d_fit * s).sum();
    d_f2[e] = (d_fit * ss).sum();
    d_s += d_det * (d1[e] + 2 * d2[e] * s) + d_fit * (f1[e] + 2 * f2[e] * s);
    d_log_w += share;
  }

  using stan::math::partials;
  auto result = stan::math::make_partials_propagator(in0, in1, in2, in3, in4, in5);
  if constexpr (!stan::is_constant<Det1>::value) partials<0>(result) = d_d1;
  if constexpr (!stan::is_constant<Det2>::value) partials<1>(result) = d_d2;
  if constexpr (!stan::is_constant<Fit1>::value) partials<2>(result) = d_f1;
  if constexpr (!stan::is_constant<Fit2>::value) partials<3>(result) = d_f2;
  if constexpr (!stan::is_constant<Scale>::value) partials<4>(result) = d_s.matrix();
  if constexpr (!stan::is_constant<LogWeight>::value) partials<5>(result) = d_log_w.matrix();
  return result.build(total);
}
}  // namespace sightcast

using sightcast::scale_mixture_log_likelihood;
