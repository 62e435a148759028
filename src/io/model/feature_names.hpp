#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "model/model.hpp"
#include "runtime/observer.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

/// Names from a file of "ID NAME" lines, or from a plain list. docs/formats.md gives the forms.
class FeatureNames {
 public:
  /// An empty path gives a table's own names, or none. Warns if the names may not fit the model's features.
  FeatureNames(const std::string& path, const Model& model, Observer& observer);
  /// For data with these ids.
  FeatureNames(const std::string& path, IdRange ids, const Encoding* table, Observer& observer);

  [[nodiscard]] bool given() const { return given_; }
  /// Empty for a feature without a name.
  [[nodiscard]] std::string operator[](std::uint64_t id) const;

  [[nodiscard]] std::multimap<std::string, std::uint64_t, std::less<>> ids_by_name() const;
  /// Null unless the names are a table's.
  [[nodiscard]] const Encoding* table() const { return table_; }

 private:
  const Encoding* table_;
  bool given_;
  std::unordered_map<std::uint64_t, std::string> names_;
};

}  // namespace sparsefit
