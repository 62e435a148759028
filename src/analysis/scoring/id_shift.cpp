#include "analysis/scoring/id_shift.hpp"

#include <fmt/format.h>

namespace sparsefit {

void warn_of_shifted_ids(IdRange trained, IdRange seen, std::string_view name, Observer& observer) {
  if (trained.empty() || seen.empty()) return;
  const bool is_lower = trained.first > 0 && seen.first == 0 &&
                        (trained.first == 1 ? seen.last != trained.last : seen.last == trained.last - 1);
  const bool is_higher = trained.first == 0 && seen.first > 0 && seen.last - 1 == trained.last;
  if (!is_lower && !is_higher) return;
  observer.warn(fmt::format(
      "{}: the feature ids run from {} to {}, but the model's training data had {} to {}. If one is zero-based and the "
      "other one-based, every feature is shifted and meets the wrong weight. Write both with the same index base.",
      name, seen.first, seen.last, trained.first, trained.last));
}

}  // namespace sparsefit
