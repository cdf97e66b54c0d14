// The log likelihood of contrast tests, with its own gradient. A cell is one test at one
// frequency. All that was seen there is a function of one number, its log CS, so that function is
// tabulated once and read here as a cubic B-spline.
#include <stan/model/model_header.hpp>

namespace sightcast {
template <typename Weights, typename Table>
double read_tables(const Eigen::MatrixXd& value, Eigen::MatrixXd& gradient,
                   const std::vector<int>& test, const Weights& weight, const Table& table,
                   double lowest, double step) {
  gradient.setZero(value.rows(), value.cols());
  const Eigen::Index K = value.rows();
  const double last = table.rows() - 2.000001, per_step = 1 / step;
  const auto place = [&](Eigen::Index cell) {
    const double *w = weight.col(cell).data(), *curve = &value(0, test[cell] - 1);
    double at = -lowest;
    for (Eigen::Index k = 0; k < K; ++k) at += w[k] * curve[k];
    return at * per_step;
  };
  std::vector<double> places(table.cols());
  for (Eigen::Index cell = 0; cell < table.cols(); ++cell) places[cell] = place(cell);
  double total = 0;
  for (Eigen::Index cell = 0; cell < table.cols(); ++cell) {
    // A large study's tables outgrow the cache, so each is asked for ahead of its turn.
    if (const Eigen::Index ahead = cell + 24; ahead < table.cols()) {
      const double there = places[ahead] > 1 ? std::min(places[ahead], last) : 1;
      const double* wanted = table.col(ahead).data() + static_cast<int>(there);
      __builtin_prefetch(wanted - 1);
      __builtin_prefetch(wanted + 2);
    }
    const double* w = weight.col(cell).data();
    double at = places[cell];
    const bool inside = at > 1 && at < last;  // beyond the table the likelihood is flat
    if (!inside) at = at > 1 ? last : 1;
    const int node = static_cast<int>(at);
    const double t = at - node, *c = table.col(cell).data() + node - 1;
    const double linear = (c[2] - c[0]) / 2, square = (c[0] + c[2]) / 2 - c[1];
    const double cube = (c[3] - c[0]) / 6 + (c[1] - c[2]) / 2;
    total += c[1] + square / 3 + t * (linear + t * (square + t * cube));
    const double slope = inside * per_step * (linear + t * (2 * square + 3 * t * cube));
    double* own = &gradient(0, test[cell] - 1);
    for (Eigen::Index k = 0; k < K; ++k) own[k] += slope * w[k];
  }
  return total;
}

template <typename LogCs, typename Weights, typename Table>
stan::return_type_t<LogCs> tabulated_log_likelihood(
    const LogCs& log_cs, const std::vector<int>& test, const Weights& weight, const Table& table,
    double lowest, double step, std::ostream*) {
  const auto& curves = stan::math::to_ref(log_cs);
  Eigen::MatrixXd gradient;
  const double total =
      read_tables(stan::math::value_of(curves), gradient, test, weight, table, lowest, step);
  auto partials = stan::math::make_partials_propagator(curves);
  if constexpr (!stan::is_constant<LogCs>::value) stan::math::partials<0>(partials) = gradient;
  return partials.build(total);
}
}  // namespace sightcast

using sightcast::tabulated_log_likelihood;
