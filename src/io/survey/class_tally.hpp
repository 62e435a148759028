#pragma once

#include <map>

#include "io/table/table_batch.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Counts the spellings of a target of words, or of its lists of labels.
class ClassTally {
 public:
  explicit ClassTally(bool has_lists) : has_lists_(has_lists) {}

  void add(const TableBatch& batch);
  /// One spelling per class: a prior's, or else the commonest. Logs those that it joins.
  [[nodiscard]] std::vector<std::string> classes(const Encoding& encoding, std::span<const std::string> known,
                                                 Observer& observer) const;
  /// Whether the first row has only words, and a class and levels that no other has, as a second line of a header does.
  [[nodiscard]] bool starts_with_a_heading(const Encoding& encoding) const;
  [[nodiscard]] const std::string& first_class() const { return first_row_.back(); }

 private:
  bool has_lists_;
  std::map<std::string, std::uint64_t, std::less<>> rows_;
  std::vector<std::string> first_row_;  ///< its words per column, and then its class; empty if it has a value
  bool has_begun_ = false;
};

}  // namespace sparsefit
