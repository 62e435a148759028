#pragma once

#include <map>
#include <optional>

#include "io/model/feature_names.hpp"
#include "spec/options.hpp"

namespace sparsefit {

class LevelIndex;

/// Adds what users say about single features, by id or name, to FeatureRules. docs/formats.md gives the forms.
class RuleReader {
 public:
  /// Warns of ids that are neither among `columns` nor in the rules' prior.
  RuleReader(const FeatureNames& names, const FeatureSet& columns, FeatureRules& rules, Observer& observer);

  void read_factors(const std::string& path);
  void read_limits(const std::string& path);
  /// Each item is a feature, a table's column, or the part of some names before a '=' or a ':'.
  void spare(std::span<const std::string> items);

 private:
  struct Entry {
    std::uint64_t id;
    std::vector<double> numbers;  ///< NaN for an empty cell
    std::string place;            ///< with the line's text
  };
  std::vector<Entry> read_entries(const std::string& path, std::size_t numbers, std::string_view form);
  [[nodiscard]] std::optional<std::uint64_t> find(std::string_view feature) const;
  [[nodiscard]] std::string why_unknown(std::string_view feature) const;
  void warn_of_absent(std::span<const std::uint64_t> ids, std::string_view source) const;

  std::multimap<std::string, std::uint64_t, std::less<>> ids_;
  const Encoding* table_;
  mutable std::shared_ptr<const LevelIndex> levels_;  ///< of the table, once a name needs them
  const FeatureSet& columns_;
  FeatureRules& rules_;
  Observer& observer_;
};

}  // namespace sparsefit
