#pragma once

#include "io/table/source.hpp"

namespace sparsefit {

/// What a user asks of a table that is to be encoded.
struct TableRequest : Recipe {
  std::array<std::vector<std::string>, kRoleNames.size()> by_role = {};
  std::vector<std::string> exact = {};
  std::vector<std::string> crosses = {};  ///< as A:B
  std::uint64_t min_count = 1;
  bool finds_text = false;
  /// Its columns, means and levels stay as they are, and new levels join them.
  const Encoding* prior = nullptr;
  std::vector<std::string> classes = {};  ///< the prior's
};

/// A request, checked against a header.
struct TablePlan {
  Encoding start;                   ///< with the levels of a prior, or none
  std::vector<bool> is_open;        ///< per column: its cells decide its role
  std::optional<Role> target_role;  ///< if the user gave one
  std::vector<TableTerm> crosses;

  /// Makes the terms anew from the columns' roles, unless they are a prior's.
  void make_terms();
};

/// Throws InputError for a name that the source lacks, and UsageError for requests that contradict each other.
TablePlan plan_table(const TableRequest& request, const Source& source);

}  // namespace sparsefit
