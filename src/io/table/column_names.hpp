#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace sparsefit {

constexpr std::size_t kMostColumns = 100'000;

/// The same for all ways to write a column's name.
std::string name_key(std::string_view name);

/// Whether a list of names, which may have been cut at the commas within a name, holds this one.
bool lists_column(std::span<const std::string> pieces, const std::string& name);

/// A table's names. An empty one is a column that nobody can ask for.
class ColumnNames {
 public:
  ColumnNames() = default;
  /// `advice` is added for a name that is not found.
  explicit ColumnNames(std::vector<std::string> names, std::string advice = {});

  [[nodiscard]] const std::vector<std::string>& all() const { return names_; }
  /// The column with this name or, failing that, the only one that differs from it just in letter case or Unicode form.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  /// For a list that was cut at its commas: joins the neighbours that are one name, such as "Sales, 2020".
  [[nodiscard]] std::vector<std::string> rejoin(std::span<const std::string> pieces) const;
  /// Throws InputError if there are too many, or two are the same.
  void check(std::string_view place) const;
  [[nodiscard]] std::string advise_on(const std::string& name) const;
  [[nodiscard]] std::string listing() const;

 private:
  std::vector<std::string> names_;
  std::string advice_, repeated_;
  std::unordered_map<std::string, std::size_t> exact_;
  mutable std::unordered_multimap<std::string, std::size_t> folded_;  ///< filled at the first miss
};

}  // namespace sparsefit
