#include "inference/hessian/column_layout.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "inference/hessian/sparse_sums.hpp"

namespace sparsefit {
namespace {

/// So many functions are all in the core. Beyond them, one needs this much curvature beside its penalty.
constexpr std::size_t kFewFunctions = 300;
constexpr double kLeastFunctionSignal = 0.05;
constexpr std::size_t kMostCoreFunctions = 1200;

}  // namespace

ColumnLayout::ColumnLayout(const RestatedFit& fit, RowLikelihood& rows)
    : fit_(fit), places_(Buffer<std::uint32_t>::zeros(fit.intercept() + 1)) {
  if (fit.width() == 1) choose_field();
  levels_ = outside_.size();
  for (const std::uint32_t column : outside_) places_[column] = 1;
  core_.push_back({static_cast<std::uint32_t>(fit.intercept())});
  for (std::uint32_t column = 0; column < fit.first_function(); ++column) {
    if (places_[column] == 0) core_.push_back(fit.problem().gram_column(column, 1, 0));
  }
  stored_ = core_.size();
  choose_functions(rows);
  for (std::uint32_t at = 0; at < core_.size(); ++at) places_[core_[at].index] = at;
  for (std::size_t at = 0; at < outside_.size(); ++at)
    places_[outside_[at]] = static_cast<std::uint32_t>(core_.size() + at);

  std::vector<GramColumn> functions(core_.begin() + static_cast<std::ptrdiff_t>(stored_), core_.end());
  for (GramColumn& function : functions) function.index -= static_cast<std::uint32_t>(fit.first_function());
  write_stored_.emplace(fit.problem().rows().matrix, core().first(stored_));
  write_functions_.emplace(fit.shaped().block(), functions);
}

void ColumnLayout::choose_field() {
  const Problem& problem = fit_.problem();
  std::span<const std::uint32_t> largest;
  for (const TermColumns& part : problem.data().matrix.terms()) {
    if (part.is_field && part.columns.size() > std::max(largest.size(), kFewestEliminatedLevels))
      largest = part.columns;
  }
  // A level that the problem has centred is in every row.
  std::ranges::copy_if(largest, std::back_inserter(outside_),
                       [&](std::uint32_t column) { return problem.occurrences(column) < problem.data().total_rows; });
}

bool ColumnLayout::has_plain_levels() const {
  const Encoding* encoding = fit_.shaped().encoding();
  return levels_ > 0 &&
         encoding->terms[encoding->term_of(fit_.problem().data().features.ids[outside_[0]])].kind == TermKind::category;
}

void ColumnLayout::choose_functions(RowLikelihood& rows) {
  if (fit_.first_function() == fit_.intercept()) return;
  const std::size_t width = fit_.width();
  Buffer<double> curvatures(rows.rows() * width);
  for (std::size_t i = 0; i < curvatures.size(); ++i) curvatures[i] = rows.curvature(i / width, i % width, i % width);
  const Buffer<double> diagonal = rows.backward(curvatures, true);
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (auto column = static_cast<std::uint32_t>(fit_.first_function()); column < fit_.intercept(); ++column) {
    const double most = *std::max_element(&diagonal[column * width], &diagonal[column * width] + width);
    // Ramps are too alike to stand alone.
    ranked.emplace_back(fit_.limits(column).is_limited() ? 0 : fit_.penalty(column) / larger(most, kTiniest), column);
  }
  std::ranges::sort(ranked);
  std::vector<bool> is_chosen(fit_.intercept());
  for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
    const auto [weakness, column] = ranked[rank];
    is_chosen[column] = rank * width < kFewFunctions || weakness < 1 ||
                        (rank * width < kMostCoreFunctions && weakness * kLeastFunctionSignal < 1);
  }
  for (auto column = static_cast<std::uint32_t>(fit_.first_function()); column < fit_.intercept(); ++column)
    is_chosen[column] ? core_.push_back({column}) : outside_.push_back(column);
}

void ColumnLayout::check_size() const {
  const Problem& problem = fit_.problem();
  const std::string_view advice =
      "`sparsefit inspect` lists the weights, and `sparsefit cv` gives the scores' errors. For the weights' errors, "
      "train with fewer: see ‹min_count› and ‹ignore›.";
  if (const std::size_t size = core_.size() * fit_.width(); size > kLargestDenseCore)
    throw InputError(fmt::format("{}: errors can be had for {} beside the levels of one category, and there are {}. {}",
                                 fit_.model().name, counted(kLargestDenseCore, "weight"), counted(size, "weight"),
                                 advice));
  const Design& matrix = problem.rows().matrix;
  const std::uint64_t entries = levels_ * (1 + matrix.dense.width + core_.size() - stored_) + matrix.scattered();
  if (const std::uint64_t bytes = sizeof(SparseEntry) * std::min<std::uint64_t>(entries, levels_ * core_.size());
      bytes > problem.memory() / 2)
    throw InputError(fmt::format("{}: the errors of {} would take {}, which is over half of the memory. {}",
                                 fit_.model().name, counted(levels_, "level"), format_bytes(bytes), advice));
}

}  // namespace sparsefit
