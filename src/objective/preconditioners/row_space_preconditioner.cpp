#include <cmath>
#include <numeric>

#include "objective/preconditioners/preconditioner.hpp"
#include "objective/preconditioners/staleness.hpp"
#include "objective/systems/block_hessian.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The inverse below subtracts numbers that agree to about this share, so a weaker penalty is taken to be this.
constexpr double kLeastL2 = 1e-11;
/// The penalty that stands in for the intercept's. It changes one eigenvalue, by little.
constexpr double kInterceptL2 = 1e-6;

/// With the penalty D and the rows A = √h · X, the Woodbury identity gives
///     (D + AᵀA)⁻¹ = D⁻¹ − D⁻¹ Aᵀ (I + A D⁻¹ Aᵀ)⁻¹ A D⁻¹,
/// and the kernel X D⁻¹ Xᵀ is the same at every point.
class RowSpacePreconditioner final : public Preconditioner {
 public:
  explicit RowSpacePreconditioner(Objective& objective)
      : objective_(objective),
        at_(objective.coordinates()),
        rows_(objective.problem().rows().matrix.rows),
        inverse_l2_(at_.features + 1),
        margins_(objective.margin_vector()),
        pulled_(objective.parameter_vector()),
        classes_(at_.outputs) {
    for (std::size_t j = 0; j < at_.features; ++j) inverse_l2_[j] = 1 / larger(at_.l2[j], kLeastL2);
    inverse_l2_[at_.features] = 1 / kInterceptL2;
  }

  void prepare(const HessianAt& hessian) override {
    objective_.note_system("row space");
    if (!staleness_.needs_renewal(hessian.curvature)) return;
    if (kernel_.size() == 0) make_kernel();
    parallel_tasks(at_.outputs, at_.outputs * rows_ * rows_ * rows_ / 32, [&](std::size_t k) {
      Buffer<double>& roots = classes_[k].roots = BlockHessian(objective_).curvatures(hessian.curvature, k);
      for (double& root : roots) root = std::sqrt(root);
      classes_[k].factor.factor(rows_, kRoundingRidge, [&](SymmetricMatrix& system) {
        for (std::size_t a = 0; a < rows_; ++a) {
          for (std::size_t b = a; b < rows_; ++b) system[a][b] = roots[a] * kernel_[a][b] * roots[b];
          system[a][a] += 1;
        }
      });
    });
  }

  double apply(ConstSpan residual, Span out) override {
    staleness_.count_use();
    return apply_by_class(at_, {}, residual, out, [&](Span values) { solve(values); });
  }

 private:
  struct Class {
    Buffer<double> roots;  ///< √h per row
    CholeskyFactor factor;
  };

  void make_kernel() {
    const Problem& problem = objective_.problem();
    std::vector<GramColumn> columns;
    for (std::uint32_t j = 0; j <= at_.features; ++j)
      columns.push_back(problem.gram_column(j, at_.scale[j] * std::sqrt(inverse_l2_[j]), at_.centre[j]));
    std::vector<std::uint64_t> rows(rows_);
    std::iota(rows.begin(), rows.end(), 0);
    auto kernel = row_products(problem.rows().matrix, rows, columns, objective_.is_due());
    if (!kernel) throw CutShort();
    kernel_ = std::move(*kernel);
  }

  void solve(Span values) {
    const std::size_t outputs = at_.outputs;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= inverse_l2_[i / outputs];
    objective_.margin_change(values, margins_);
    parallel_tasks(outputs, outputs * rows_ * rows_, [&](std::size_t k) {
      auto& [roots, factor] = classes_[k];
      std::vector<double> own(rows_);
      for (std::size_t row = 0; row < rows_; ++row) own[row] = roots[row] * margins_.data()[row * outputs + k];
      factor.solve(own.data());
      for (std::size_t row = 0; row < rows_; ++row) margins_.data()[row * outputs + k] = roots[row] * own[row];
    });
    objective_.pull_back(margins_, values, 0, pulled_);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= inverse_l2_[i / outputs] * pulled_.data()[i];
  }

  Objective& objective_;
  const CoordinateFacts& at_;
  std::size_t rows_;
  Buffer<double> inverse_l2_;
  Vector margins_, pulled_;
  SymmetricMatrix kernel_;
  std::vector<Class> classes_;
  Staleness staleness_{objective_};
};

}  // namespace

std::unique_ptr<Preconditioner> make_row_space_preconditioner(Objective& objective) {
  return std::make_unique<RowSpacePreconditioner>(objective);
}

}  // namespace sparsefit
