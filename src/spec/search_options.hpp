#pragma once

#include <string_view>

#include "spec/options.hpp"

namespace sparsefit {

/// By default, groups stay together, and a fold file whose folds ascend from −1 is in time.
enum class Split : std::uint8_t { automatic, random, group, time };

/// How rows are held out. The fields mean what the flags of the same names do; see docs/options.md.
struct SplitOptions {
  Split split = Split::automatic;
  std::optional<std::size_t> folds = {};  ///< by default five, or fewer where the rows or groups are few
  std::string fold_file = {};
  std::int64_t seed = 0;

  /// Whether the only fold is the validation data.
  [[nodiscard]] bool scores_validation() const { return folds == 1U && fold_file.empty(); }
};

/// One of the numbers in PenaltyOptions.
enum class PenaltyKey : std::uint8_t { c, l1, l2 };

constexpr std::string_view name_of(PenaltyKey key) {
  return std::array{"C", "l1", "l2"}.at(static_cast<std::size_t>(key));
}

/// What cross-validation tries, and how it chooses. The fields mean what the flags of the same names do.
struct SearchOptions : SplitOptions {
  std::optional<PenaltyKey> search = {};  ///< by default l1 or l2 if the penalty has one, and otherwise C
  std::vector<double> values = {};        ///< empty for a path from the data
  std::size_t points = 12;
  std::vector<double> l1_ratios = {};
  std::string metric = {};  ///< empty for the loss's own
  bool takes_one_standard_error = false;
  bool binds_folds = false;  ///< FitOptions::tol holds for the folds too, and not only for the refit

  [[nodiscard]] PenaltyKey key_for(const PenaltyOptions& penalty) const {
    if (search) return *search;
    if (!penalty.is_direct()) return PenaltyKey::c;
    return penalty.has_l1() || !penalty.l2 ? PenaltyKey::l1 : PenaltyKey::l2;
  }
};

}  // namespace sparsefit
