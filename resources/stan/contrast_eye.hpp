// Turns standard normal coordinates into curves that hang from one another in a tree, with its own
// gradient. Each curve is root * z, plus gain times its parent, so the cost is linear in the curves.
// `root` and `gain` hold one square block for each curve, side by side.
namespace sightcast {
template <typename Z, typename Root, typename Gain>
Eigen::Matrix<stan::return_type_t<Z>, -1, -1> along_tree(const Z& z, const Root& root,
                                                         const Gain& gain,
                                                         const std::vector<int>& parent,
                                                         std::ostream*) {
  using Eigen::MatrixXd;
  const Eigen::Index K = z.rows(), N = z.cols();
  const MatrixXd standard = stan::math::value_of(z);
  MatrixXd curves(K, N);
  for (Eigen::Index n = 0; n < N; ++n) {
    curves.col(n) = root.middleCols(n * K, K).lazyProduct(standard.col(n));
    if (parent[n]) curves.col(n) += gain.middleCols(n * K, K).lazyProduct(curves.col(parent[n] - 1));
  }
  if constexpr (stan::is_constant<Z>::value) {
    return curves;
  } else {
    stan::arena_t<Eigen::Matrix<stan::math::var, -1, -1>> in = z, out = curves;
    // The data outlive the gradient, so they are not copied.
    const double *roots = root.data(), *gains = gain.data();
    const int* parents = parent.data();
    stan::math::reverse_pass_callback([=]() mutable {
      using Block = Eigen::Map<const MatrixXd>;
      MatrixXd by_curve = out.adj(), by_z(K, N);
      for (Eigen::Index n = N - 1; n >= 0; --n) {
        by_z.col(n) = Block(roots + n * K * K, K, K).transpose().lazyProduct(by_curve.col(n));
        if (parents[n]) {
          by_curve.col(parents[n] - 1) +=
              Block(gains + n * K * K, K, K).transpose().lazyProduct(by_curve.col(n));
        }
      }
      in.adj() += by_z;
    });
    return out;
  }
}
}  // namespace sightcast

using sightcast::along_tree;
