#include "analysis/gram/row_space_engine.hpp"

#include "analysis/gram/gram_engine.hpp"
#include "analysis/gram/normal_equations.hpp"
#include "analysis/paths/fold_fitter.hpp"
#include "fit/fitter/scheduler.hpp"
#include "linalg/costs.hpp"

namespace sparsefit {
namespace {

/// With Z the centred rows in the penalty's units, the fitted ones times the roots of their weights, and y likewise,
/// the weights are Zᵀα for the α with (Z Zᵀ + l2 · I) α = y. The gap is half the squared error of that equation.
class RowSpaceFold final : public Shortcut {
 public:
  RowSpaceFold(const PathJob& job, std::size_t index)
      : job_(job),
        fold_(job.folds.make(index)),
        data_(job.data_of(fold_)),
        problem_(job.context.silenced(), data_, job.options) {
    const Targets& targets = problem_.targets();
    for (std::size_t row = 0; row < fold_.weights.size(); ++row) {
      if (targets.weights[row] == 0) continue;
      rows_.push_back(row);
      labels_.push_back(std::sqrt(targets.weights[row]) * (targets.values[row] - targets.null_intercepts[0]));
    }
    for (std::uint32_t j = 0; j < problem_.features(); ++j) {
      if (problem_.square(j) > 0)
        columns_.push_back({j, 1 / problem_.ridge_unit(j), problem_.has_intercept() ? problem_.moments(j).mean : 0});
    }
    rows_.append(fold_.scored);
    if (problem_.rules().spared() > 0 || !multiply_rows()) return;
    SymmetricMatrix fitted(labels_.size());
    for (std::size_t i = 0; i < fitted.size(); ++i) std::copy_n(products_[i], fitted.size(), fitted[i]);
    every_ridge_.emplace(std::move(fitted));
  }

  bool fit(const PenaltyOptions& options, FoldFit& found) override {
    if (!every_ridge_) return false;
    FitOptions own;
    own.penalty = options;
    const double l2 = problem_.penalty(own).l2;
    duals_ = labels_;
    every_ridge_->solve(l2, duals_.data());
    found.gap = certified_gap(l2);
    if (!found.gap) return false;
    found.iterations = 1;
    found.nonzero_weights = dot(labels_.data(), labels_.data(), labels_.size()) > 0 ? columns_.size() : 0;
    found.model = [this] { return model(); };
    found.margins = [this](std::span<double> margins) {
      const Targets& targets = problem_.targets();
      for (std::size_t at = 0, i = labels_.size(); at < margins.size(); ++at, ++i)
        margins[at] =
            targets.shift + targets.scale * (targets.null_intercepts[0] + product(i)) + data_.offset(rows_[i]);
    };
    return true;
  }

 private:
  [[nodiscard]] double root_weight(std::size_t i) const {
    return i < labels_.size() ? std::sqrt(problem_.targets().weights[rows_[i]]) : 1;
  }
  [[nodiscard]] double product(std::size_t i) const { return dot(products_[i], duals_.data(), duals_.size()); }

  /// False if a signal came.
  bool multiply_rows() {
    auto found = row_products(problem_.rows().matrix, rows_, columns_, job_.context.cancelled);
    if (!found) return false;
    products_ = std::move(*found);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (std::size_t j = i; j < rows_.size(); ++j) products_[i][j] *= root_weight(i) * root_weight(j);
    }
    products_.mirror();
    return true;
  }

  /// Empty if it is above the tolerance.
  [[nodiscard]] std::optional<double> certified_gap(double l2) const {
    double reach = 0;
    for (std::size_t i = 0; i < duals_.size(); ++i) reach += std::fabs(duals_[i]) * std::sqrt(products_[i][i]);
    const double doubt = rounding_of_sums(columns_.size()) * reach;
    double gap = 0;
    for (std::size_t i = 0; i < duals_.size(); ++i)
      gap += std::pow(std::fabs(product(i) + l2 * duals_[i] - labels_[i]) + doubt * std::sqrt(products_[i][i]), 2) / 2;
    const double objective = l2 * dot(duals_.data(), labels_.data(), duals_.size()) / 2;
    const bool is_close = gap <= (job_.is_loose ? FitOptions().tol : job_.options.tol) * objective;
    return is_close ? std::optional(gap * problem_.value_unit()) : std::nullopt;
  }

  [[nodiscard]] Model model() const {
    auto sums = Buffer<double>::zeros(problem_.features());
    double total = 0;
    for (std::size_t i = 0; i < duals_.size(); ++i) {
      const double factor = root_weight(i) * duals_[i];
      problem_.rows().matrix.for_each_in_row(rows_[i],
                                             [&](std::uint32_t j, double value) { sums[j] += factor * value; });
      total += factor;
    }
    auto weights = Buffer<double>::zeros(problem_.features() + 1);
    double& intercept = weights[problem_.features()] = problem_.targets().null_intercepts[0];
    for (const GramColumn& column : columns_) {
      weights[column.index] = column.scale * (column.scale * (sums[column.index] - column.centre * total));
      intercept -= column.centre * weights[column.index];
    }
    return problem_.model_of(weights);
  }

  const PathJob& job_;
  Fold fold_;
  Dataset data_;
  Problem problem_;
  Buffer<std::uint64_t> rows_;  ///< the fitted ones, and then the scored
  std::vector<GramColumn> columns_;
  std::vector<double> labels_, duals_;  ///< y and α
  SymmetricMatrix products_;            ///< Z Zᵀ
  std::optional<Tridiagonal> every_ridge_;
};

}  // namespace

double row_space_engine_cost(const PathFacts& facts, const FitOptions& options) {
  constexpr double kProductsToPrepare = 8;
  const double rows = facts.rows;
  const auto at_once = static_cast<double>(fits_at_once(static_cast<std::size_t>(facts.folds)));
  const double bytes = at_once * sizeof(double) * (2 * rows * rows + 2 * facts.nonzeros);
  if (!is_least_squares(facts, options) || facts.has_l1 || bytes > facts.spare_bytes) return INFINITY;
  return facts.folds * (kProductsToPrepare * kSparseEntryCost * facts.nonzeros +
                        facts.features * panel_cost(rows, Precision::doubles) +
                        NormalEquations::cost(rows, rows, facts.points, false));
}

std::unique_ptr<PathEngine> make_row_space_engine(const PathJob& job) {
  return make_shortcut_engine(job, [&job](std::size_t fold) { return std::make_unique<RowSpaceFold>(job, fold); });
}

}  // namespace sparsefit
