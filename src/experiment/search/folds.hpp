#pragma once

#include "config/settings.hpp"
#include "data/dataset.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

struct Folds {
  Buffer<std::int16_t> of_row;  ///< −1 for a row that is never scored
  std::size_t count = 0;
  bool is_ordered = false;  ///< a fold's fit sees only the rows before it

  /// Per row, whether the fold scores it; and whether its fit must not see it.
  [[nodiscard]] Buffer<std::uint8_t> scored(std::size_t fold) const;
  [[nodiscard]] Buffer<std::uint8_t> hidden(std::size_t fold) const;
};

// Both throw InputError if a group would be parted, a fit would have too few classes, or some part would have no row
// with a weight.

/// Those of --fold-file, or --folds of them by --split. By default there are fewer where the rows or groups are few.
Folds make_folds(const Dataset& data, const Settings& settings, Observer& observer);
/// Flags the rows of --holdout.
Buffer<std::uint8_t> choose_holdout(const Dataset& data, const Settings& settings, Observer& observer);

}  // namespace sparsefit
