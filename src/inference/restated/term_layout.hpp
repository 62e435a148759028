#pragma once

#include "inference/restated/restated_fit.hpp"

namespace sparsefit {

/// The columns of a restated fit as a reader sees them: by term, and against base levels.
class TermLayout {
 public:
  /// A term with any curve of its own. Data that is no table is one term.
  struct Group {
    std::size_t term = 0;
    std::vector<std::uint32_t> columns = {};  ///< by id, and then the functions
    std::optional<std::size_t> shape = {};
  };

  /// `bases` are written COLUMN=LEVEL. Throws UsageError for one that names no level.
  TermLayout(const RestatedFit& fit, std::span<const std::string> bases);

  [[nodiscard]] std::span<const Group> groups() const { return groups_; }
  /// The column that a level is compared with; kNoColumn if there is none.
  [[nodiscard]] std::uint32_t base_of(std::size_t column) const { return base_of_[column]; }
  /// One per field that has a base.
  [[nodiscard]] std::span<const std::uint32_t> bases() const { return bases_; }
  /// Whether other columns can always stand in for this one, so that its weight is 0 by convention.
  [[nodiscard]] bool is_redundant(std::size_t column) const { return is_redundant_[column] != 0; }
  [[nodiscard]] bool is_constant(std::size_t column) const;

 private:
  void choose_base(const TermColumns& field, std::span<const std::string> wanted, std::vector<bool>& is_used);
  void spare_cells_of_bases(const TermColumns& cross);
  [[nodiscard]] bool are_free(std::span<const std::uint32_t> columns) const;

  const RestatedFit& fit_;
  const Dataset& data_;
  const Encoding* encoding_;
  std::vector<Group> groups_;
  Buffer<std::uint32_t> base_of_;
  Buffer<std::uint8_t> is_redundant_;
  std::vector<std::uint32_t> bases_;
  bool has_constant_;  ///< an intercept, or a field without a penalty that stands in for one
  /// By the table's column, for a category without a penalty its base level, and for such a number no text.
  std::map<std::size_t, std::string_view> free_columns_;
};

}  // namespace sparsefit
