#include <cmath>

#include "objective/preconditioners/preconditioner.hpp"
#include "objective/systems/block_hessian.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The inverse below subtracts numbers that agree to about this share, so a weaker penalty is taken to be this.
constexpr double kLeastL2 = 1e-11;
/// The penalty that stands in for the intercept's. It changes one eigenvalue, by little.
constexpr double kInterceptL2 = 1e-6;
constexpr double kRidge = 1e-15;
constexpr std::size_t kPanelRows = 512;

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

  void prepare(ConstSpan derivative, ConstSpan /*free*/) override {
    if (kernel_.size() > 0 && objective_.rows().traits().is_quadratic) return;
    if (kernel_.size() == 0) make_kernel();
    parallel_tasks(at_.outputs, at_.outputs * rows_ * rows_ * rows_ / 32, [&](std::size_t k) {
      Buffer<double>& roots = classes_[k].roots = BlockHessian(objective_).curvatures(derivative, k);
      for (double& root : roots) root = std::sqrt(root);
      cpu::SymmetricMatrix system(rows_);
      for (std::size_t a = 0; a < rows_; ++a) {
        for (std::size_t b = a; b < rows_; ++b) system[a][b] = roots[a] * kernel_[a][b] * roots[b];
        system[a][a] += 1;
      }
      classes_[k].factor = cpu::CholeskyFactor(system, kRidge);
    });
  }

  double apply(ConstSpan residual, Span out) override {
    return apply_by_class(at_, residual, out, [&](Span values) { solve(values); });
  }

 private:
  struct Class {
    Buffer<double> roots;  ///< √h per row
    cpu::CholeskyFactor factor;
  };

  void make_kernel() {
    const SparseView& matrix = objective_.problem().rows().matrix;
    // The panel is the transpose: a row per feature, and a last one for the intercept.
    Buffer<double> panel((at_.features + 1) * rows_);
    Buffer<double> factors(at_.features + 1);
    for (std::size_t j = 0; j <= at_.features; ++j) {
      factors[j] = at_.scale[j] * std::sqrt(inverse_l2_[j]);
      std::fill_n(&panel[j * rows_], rows_, factors[j] * (j == at_.features ? 1 : -at_.centre[j]));
    }
    constexpr std::size_t kRowsPerLine = 8;  // so that no two threads write to one cache line
    parallel_pieces(rows_, 4 * kRowsPerLine, matrix.nonzeros(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row)
        matrix.for_each_in_row(row,
                               [&](std::uint32_t j, double value) { panel[j * rows_ + row] += factors[j] * value; });
    });
    cpu::SymmetricMatrix kernel(rows_);
    for (std::size_t first = 0; first <= at_.features; first += kPanelRows) {
      objective_.check_time();
      cpu::add_gram(cpu::Panel<double>{&panel[first * rows_], std::min(kPanelRows, at_.features + 1 - first), rows_}, 1,
                    kernel.triangle());
    }
    kernel_ = std::move(kernel);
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
  cpu::SymmetricMatrix kernel_;
  std::vector<Class> classes_;
};

}  // namespace

std::unique_ptr<Preconditioner> make_row_space_preconditioner(Objective& objective) {
  return std::make_unique<RowSpacePreconditioner>(objective);
}

}  // namespace sparsefit
