#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>

#include "core/observer.hpp"

namespace sparsefit {

/// Names from a file whose lines are all "ID NAME", or else one name per line for the ids 1, 2, ...
class FeatureNames {
 public:
  /// An empty path gives no names.
  explicit FeatureNames(const std::string& path);

  [[nodiscard]] bool given() const { return given_; }
  /// Empty for a feature without a name.
  [[nodiscard]] std::string operator[](std::uint64_t id) const;
  /// `ids` ascend.
  void warn_of_unnamed(std::span<const std::uint64_t> ids, Observer& observer) const;

 private:
  bool given_;
  std::unordered_map<std::uint64_t, std::string> names_;
};

}  // namespace sparsefit
