#include <Eigen/QR>

#include "objective/systems/block_hessian.hpp"
#include "objective/systems/dense_hessian.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {
namespace {

/// The least share of the uncentred diagonal that counts as a parameter's own.
constexpr double kCentringFloor = 1e-6;
/// The rescaling of a smaller diagonal could overflow.
constexpr double kLeastDiagonal = 1e-280;
/// With a reciprocal condition above this, Cholesky keeps seven digits and the ridge changes three.
constexpr double kTrustedCondition = 1e-9;

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Added to the unit diagonal, so that Cholesky survives collinear columns.
constexpr double kDenseSystemRidge = 1e-12;
constexpr double kLargestDenseRidge = 1e-10;
/// Directions whose singular value is below this share of the largest count as collinear.
constexpr double kRankCutoff = 1e-12;
/// Up to this many multiplications, any doubt about Cholesky is settled by QR.
constexpr double kCheapQr = 1e8;
/// A solve that is granted so many products is a last resort, and may cost anything.
constexpr std::size_t kLastResortProducts = 1000;

/// Cholesky of the Hessian when it is well conditioned, otherwise a rank-revealing QR of its square root. Both work
/// on the free parameters, rescaled to a unit diagonal, and give collinear directions no step.
class DenseSystem final : public NewtonSystem {
 public:
  explicit DenseSystem(Objective& objective)
      : objective_(objective), rows_(objective.problem().rows()), coordinates_(objective.coordinates()) {
    const std::array arrays{&coordinates_.scale, &coordinates_.centre, &coordinates_.l1, &coordinates_.l2};
    for (std::size_t at = 0; at < arrays.size(); ++at)
      *arrays[at] = objective.backend().on_host({*arrays[at], coordinates_.features + 1}, staged_[at]).data();
  }

  void prepare(const HessianAt& where) override {
    objective_.note_system("dense");
    curvature_ = objective_.backend().on_host(where.curvature, curvature_staging_);
    Buffer<double> staging;
    const auto sides = where.free.empty() ? where.free : objective_.backend().on_host(where.free, staging);
    // The squared loss has one Hessian.
    if (!rows_.traits().is_quadratic || gram_.size() == 0) make_gram();
    choose_free(sides);
    // Centring leaves errors of about ε times the uncentred diagonal, which rescaling must not blow up.
    double floor = 0;
    for (Index k = 1; k <= outputs(); ++k) floor = larger(floor, kCentringFloor * loss_at(size() - k, size() - k));
    unit_.resize(static_cast<Index>(free_.size()));
    for (Index at = 0; at < unit_.size(); ++at) {
      const Index i = free_[static_cast<std::size_t>(at)];
      const double centre = coordinates_.centre[feature_of(i)] * coordinates_.scale[feature_of(i)];
      const double diagonal =
          larger(hessian_at(i, i), floor * centre * centre * objective_.problem().targets().null_curvature);
      unit_[at] = diagonal > kLeastDiagonal ? 1 / std::sqrt(diagonal) : 1;
    }
    bool failed = !factor_by_cholesky(kDenseSystemRidge);
    // The sums over many rows may round a dependency to below zero. More ridge adds doubt, but may spare a long QR.
    while (failed && ridge_ < kLargestDenseRidge && qr_work() >= kCheapQr) failed = !factor_by_cholesky(4 * ridge_);
    uses_qr_ = false;
    if (free_.empty()) return;
    trusted_ = !failed && ridge_ == kDenseSystemRidge && cholesky_.reciprocal_condition() > kTrustedCondition;
    if (failed || (!trusted_ && qr_work() < kCheapQr)) factor_by_qr();
  }

  NewtonStep solve(ConstSpan gradient, const SolveGoal& goal, Span step) override {
    Buffer<double> staging;
    const Eigen::Map<const VectorXd> whole(objective_.backend().on_host(gradient, staging).data(), size());
    const VectorXd right = -unit_.cwiseProduct(whole(free_));
    VectorXd solution;
    NewtonStep result;
    if (!uses_qr_) {
      cholesky_.solve((solution = right).data());
      // The ridge leaves the residual ridge · solution, which a curvature of 1e-16 would magnify.
      result = {right.dot(solution), trusted_ ? 0 : (ridge_ * solution).squaredNorm() / kLeastCurvature};
      if (result.doubt > larger(result.decrement, goal.doubt) && affords_qr(goal)) factor_by_qr();
    }
    if (uses_qr_) {
      const VectorXd half = inverse_.transpose() * right;
      solution = inverse_ * half;
      const double unsolved = collinear_ ? (right - factor_.transpose() * half).norm() : 0;
      result = {half.squaredNorm(), unsolved * std::sqrt(objective_.problem().targets().null_value)};
    }
    result.has_full_rank = trusted_;
    VectorXd full = VectorXd::Zero(size());
    full(free_) = unit_.cwiseProduct(solution);
    objective_.backend().upload({full.data(), step.size()}, step);
    return result;
  }

 private:
  [[nodiscard]] Index size() const { return static_cast<Index>(rows_.parameter_count()); }
  [[nodiscard]] Index outputs() const { return static_cast<Index>(rows_.outputs); }
  [[nodiscard]] std::size_t feature_of(Index parameter) const {
    return static_cast<std::size_t>(parameter / outputs());
  }
  [[nodiscard]] double qr_work() const {
    return static_cast<double>(objective_.problem().data().total_rows * rows_.outputs) *
           std::pow(static_cast<double>(rows_.parameter_count()), 2);
  }
  /// With L1 the solve only serves a gap, which the solver's next steps usually close for less.
  [[nodiscard]] bool affords_qr(const SolveGoal& goal) const {
    return !objective_.penalty().has_corners() || goal.most_products >= kLastResortProducts ||
           qr_work() < static_cast<double>(goal.most_products * objective_.problem().data().total_nonzeros);
  }
  void make_gram() {
    std::vector<std::size_t> parameters(rows_.parameter_count());
    places_.resize(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i)
      parameters[places_[i] = i % rows_.outputs * (rows_.matrix.columns + 1) + i / rows_.outputs] = i;
    BlockHessian hessian(objective_, coordinates_.scale, coordinates_.centre);
    if (!hessian.is_kept(parameters))
      objective_.count_passes(dense_system_cost(objective_.problem()) / pass_cost(objective_.problem()));
    gram_ = hessian.of_parameters(parameters, curvature_, Fidelity::exact);
  }

  [[nodiscard]] double loss_at(Index i, Index m) const {
    const auto [first, second] =
        std::minmax(places_[static_cast<std::size_t>(i)], places_[static_cast<std::size_t>(m)]);
    return gram_[first][second];
  }

  [[nodiscard]] double hessian_at(Index i, Index m) const {
    if (std::abs(i - m) >= outputs() || feature_of(i) != feature_of(m)) return loss_at(i, m);
    return loss_at(i, m) + (i == m ? coordinates_.l2[feature_of(i)] : 0) + pins_[feature_of(i)];
  }

  void choose_free(std::span<const double> sides) {
    free_.clear();
    pins_.assign(rows_.matrix.columns + 1, 0);
    for (std::size_t j = 0; j <= rows_.matrix.columns; ++j) {
      if (coordinates_.scale[j] == 0) continue;
      const std::size_t first = j * rows_.outputs;
      const std::size_t earlier = free_.size();
      for (std::size_t i = first; i < first + rows_.outputs; ++i) {
        if (sides.empty() || sides[i] != 0) free_.push_back(static_cast<Index>(i));
      }
      // Softmax ignores a number added to all of a feature's weights, so without a penalty that direction is flat.
      const bool unpenalised = coordinates_.l1[j] == 0 && coordinates_.l2[j] == 0;
      if (rows_.outputs == 1 || !unpenalised || free_.size() < earlier + rows_.outputs) continue;
      pins_[j] = INFINITY;
      for (const Index i : std::span(free_).last(rows_.outputs))
        pins_[j] = smaller(pins_[j], larger(loss_at(i, i), 0) / static_cast<double>(outputs()));
    }
  }

  bool factor_by_cholesky(double ridge) {
    ridge_ = ridge;
    return cholesky_.factor(free_.size(), DBL_EPSILON, [&](SymmetricMatrix& system) {
      for (std::size_t a = 0; a < free_.size(); ++a) {
        for (std::size_t b = a; b < free_.size(); ++b)
          system[a][b] = unit_.data()[a] * hessian_at(free_[a], free_[b]) * unit_.data()[b];
        system[a][a] += ridge;
      }
    });
  }

  void factor_by_qr() {
    objective_.note_system("QR");
    if (!rows_.traits().is_quadratic || root_.size() == 0) {
      MatrixXd start = MatrixXd::Zero(size() + std::ssize(pins_) - std::ranges::count(pins_, 0), size());
      for (Index i = 0, row = size(); i < size(); ++i) {
        start(i, i) = std::sqrt(coordinates_.l2[feature_of(i)]);
        if (const double pin = pins_[feature_of(i)]; pin != 0 && i % outputs() == 0)
          start.row(row++).segment(i, outputs()).fill(std::sqrt(pin));
      }
      root_ = LossCurvature{rows_, coordinates_.scale, coordinates_.centre, curvature_, objective_.is_due()}
                  .triangular_factor(start);
    }
    factor_ = root_(Eigen::seqN(0, root_.rows()), free_) * unit_.asDiagonal();
    Eigen::CompleteOrthogonalDecomposition<MatrixXd> decomposition(factor_.rows(), factor_.cols());
    decomposition.setThreshold(kRankCutoff).compute(factor_);
    inverse_ = decomposition.pseudoInverse();
    collinear_ = decomposition.rank() < factor_.cols();
    uses_qr_ = true;
  }

  Objective& objective_;
  const TrainingRows& rows_;
  CoordinateFacts coordinates_;  ///< on the host, but for the limits
  std::array<Buffer<double>, 4> staged_;
  Buffer<double> curvature_staging_;
  std::span<const double> curvature_;
  std::vector<Index> free_;
  std::vector<double> pins_;  ///< per feature, a curvature of ordinary size if it has a flat direction, and else 0
  SymmetricMatrix gram_;      ///< of the loss, class by class
  std::vector<std::size_t> places_;  ///< of each parameter in that
  MatrixXd root_;                    ///< over all parameters
  VectorXd unit_;
  CholeskyFactor cholesky_;
  MatrixXd factor_, inverse_;
  bool trusted_ = true;
  double ridge_ = kDenseSystemRidge;
  bool uses_qr_ = false;
  bool collinear_ = false;
};

}  // namespace

std::unique_ptr<NewtonSystem> make_dense_system(Objective& objective) {
  return std::make_unique<DenseSystem>(objective);
}

}  // namespace sparsefit
