#pragma once

#include "inference/restated/row_likelihood.hpp"

namespace sparsefit {

/// The dense core of a Hessian has at most so many parameters.
constexpr std::size_t kLargestDenseCore = 4096;
/// A field with no more levels costs little in the core, where any kind of errors can test it as a whole.
constexpr std::size_t kFewestEliminatedLevels = 500;

/// Where each column stands in a Hessian. Those of the core are all coupled. Those outside are not coupled with each
/// other: the levels of one large field, which is exact, and the functions of curves and pairs that the rows say next
/// to nothing about, which have only their diagonal.
class ColumnLayout {
 public:
  ColumnLayout(const RestatedFit& fit, RowLikelihood& rows);

  /// The intercept, the stored columns, and then the functions.
  [[nodiscard]] std::span<const GramColumn> core() const { return core_; }
  [[nodiscard]] std::size_t stored() const { return stored_; }
  /// The levels, and then the functions.
  [[nodiscard]] std::span<const std::uint32_t> outside() const { return outside_; }
  [[nodiscard]] std::size_t levels() const { return levels_; }
  /// Whether they are a category's, whose entries are all 1.
  [[nodiscard]] bool has_plain_levels() const;
  /// A column's place in the core or, from its size on, outside.
  [[nodiscard]] std::size_t place_of(std::size_t column) const { return places_[column]; }
  [[nodiscard]] bool is_in_core(std::size_t column) const { return places_[column] < core_.size(); }
  [[nodiscard]] bool is_exact() const { return levels_ == outside_.size(); }

  /// Throws InputError if the core or the levels' coupling with it is too large.
  void check_size() const;

  /// Writes a row of the core densely.
  void write(std::size_t row, double* out, double factor) const {
    (*write_stored_)(row, out, factor);
    (*write_functions_)(row, out + stored_, factor);
  }

  /// Calls visit(place, value) on a row's entries in the core and among the levels. `scratch` is the caller's own.
  template <class Visit>
  void for_each_in_row(std::size_t row, std::vector<double>& scratch, const Visit& visit) const {
    visit(std::size_t{0}, 1.0);
    fit_.problem().rows().matrix.for_each_in_row(
        row, [&](std::uint32_t column, double value) { visit(std::size_t{places_[column]}, value); });
    if (stored_ == core_.size()) return;
    scratch.resize(core_.size() - stored_);
    (*write_functions_)(row, scratch.data(), 1);
    for (std::size_t at = 0; at < scratch.size(); ++at) visit(stored_ + at, scratch[at]);
  }

 private:
  void choose_field();
  void choose_functions(RowLikelihood& rows);

  const RestatedFit& fit_;
  std::vector<GramColumn> core_;
  std::vector<std::uint32_t> outside_;
  std::size_t stored_ = 0, levels_ = 0;
  Buffer<std::uint32_t> places_;
  std::optional<RowWriter> write_stored_;
  std::optional<ShapeRowWriter> write_functions_;
};

}  // namespace sparsefit
