// All of contrast_population.stan that touches every test, with its own gradient: the curves
// log_cs = individual[, eye] + pull * stacked + root * z, their tabulated likelihood, the standard
// normal density of z, and the removal of the Gaussian readings. The first rows of `stacked` are
// those readings.
namespace sightcast {
template <typename Individual, typename Pull, typename Root, typename Z, typename Stacked,
          typename Precision, typename Weights, typename Table>
stan::return_type_t<Individual, Pull, Root, Z> test_level_log_density(
    const Individual& individual, const Pull& pull, const Root& root, const Z& z,
    const Stacked& stacked, const Precision& reading_precision, const std::vector<int>& eye,
    const std::vector<int>& test, const Weights& weight, const Table& table, double lowest,
    double step, std::ostream*) {
  using Eigen::MatrixXd;
  using stan::math::partials;
  using stan::math::to_ref;
  using stan::math::value_of;
  const auto& in0 = to_ref(individual);
  const auto& in1 = to_ref(pull);
  const auto& in2 = to_ref(root);
  const auto& in3 = to_ref(z);
  const MatrixXd own = value_of(in0), scale = value_of(in2), standard = value_of(in3);
  MatrixXd log_cs = MatrixXd(value_of(in1)) * stacked + scale * standard, gradient;
  for (Eigen::Index t = 0; t < log_cs.cols(); ++t) log_cs.col(t) += own.col(eye[t] - 1);

  double total = read_tables(log_cs, gradient, test, weight, table, lowest, step);
  const MatrixXd miss = log_cs - stacked.topRows(log_cs.rows()), push = reading_precision * miss;
  total += (miss.cwiseProduct(push).sum() - standard.squaredNorm()) / 2;
  gradient += push;

  auto result = stan::math::make_partials_propagator(in0, in1, in2, in3);
  if constexpr (!stan::is_constant<Z>::value) {
    MatrixXd by_eye = MatrixXd::Zero(own.rows(), own.cols());
    for (Eigen::Index t = 0; t < log_cs.cols(); ++t) by_eye.col(eye[t] - 1) += gradient.col(t);
    partials<0>(result) = by_eye;
    partials<1>(result) = gradient * stacked.transpose();
    partials<2>(result) = gradient * standard.transpose();
    partials<3>(result) = scale.transpose() * gradient - standard;
  }
  return result.build(total);
}
}  // namespace sightcast

using sightcast::test_level_log_density;
