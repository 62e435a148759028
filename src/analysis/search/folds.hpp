#pragma once

#include "analysis/paths/path_engine.hpp"
#include "spec/search_options.hpp"

namespace sparsefit {

struct Folds {
  Buffer<std::int16_t> of_row;  ///< −1 for a row that is never scored
  std::size_t count = 0;
  bool is_ordered = false;  ///< a fold's fit sees only the rows before it

  /// It refers to this and to the data.
  [[nodiscard]] FoldList list(const Dataset& data) const;
};

// Both throw InputError if a group would be parted, a fit would have too few classes, or some part would have no row
// with a weight.

/// Each gets its share of every class, if the loss has classes.
Folds make_folds(const Dataset& data, const SplitOptions& options, const Loss& loss, Observer& observer);
/// Flags that share of the rows. The options' folds do not count.
Buffer<std::uint8_t> choose_holdout(const Dataset& data, double share, SplitOptions options, const Loss& loss,
                                    Observer& observer);

}  // namespace sparsefit
