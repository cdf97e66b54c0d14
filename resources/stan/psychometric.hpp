// The likelihood of contrast trials under a Weibull psychometric function, with its own gradient.
// A cell is one test at one frequency; a row is one contrast shown within a cell.
#include <stan/model/model_header.hpp>

namespace sightcast {
template <typename LogCs, typename Powered, typename Guess>
stan::return_type_t<LogCs> psychometric_log_likelihood(
    const LogCs& log_cs, const std::vector<int>& rows_in_cell, const Powered& powered_contrast,
    const std::vector<int>& right, const std::vector<int>& wrong, const Guess& guess,
    double lapse, double slope, std::ostream*) {
  const auto& cells = stan::math::to_ref(log_cs);
  const Eigen::VectorXd value = stan::math::value_of(cells);
  const double steepness = slope * stan::math::LOG_TEN;
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(value.size());
  double total = 0;
  for (int cell = 0, row = 0; cell < value.size(); ++cell) {
    const double powered_cs = std::exp(std::min(steepness * value[cell], 600.0));
    for (const int end = row + rows_in_cell[cell]; row < end; ++row) {
      const double drive = powered_contrast[row] * powered_cs;
      const double unseen = (1 - guess[cell] - lapse) * std::exp(-std::min(drive, 600.0));
      const double p_wrong = lapse + unseen;
      if (right[row]) total += right[row] * std::log(1 - p_wrong);
      if (wrong[row]) total += wrong[row] * std::log(p_wrong);
      if (drive < 600)
        gradient[cell] +=
            (right[row] / (1 - p_wrong) - wrong[row] / p_wrong) * unseen * drive * steepness;
    }
  }
  auto partials = stan::math::make_partials_propagator(cells);
  if constexpr (!stan::is_constant<LogCs>::value) stan::math::partials<0>(partials) = gradient;
  return partials.build(total);
}
}  // namespace sightcast

using sightcast::psychometric_log_likelihood;
