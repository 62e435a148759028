#pragma once

#include "io/table/table_file.hpp"

namespace sparsefit {

/// What a user asks of a table that is to be encoded.
struct TableRequest : Recipe {
  std::array<std::vector<std::string>, kRoleNames.size()> by_role = {};
  std::vector<std::string> crosses = {};  ///< as A:B
  std::uint64_t min_count = 1;
  /// Its columns, means and levels stay as they are, and new levels join them.
  const Encoding* prior = nullptr;
};

/// A request, checked against a header.
struct TablePlan {
  Encoding start;             ///< with the levels of a prior, or none
  std::vector<bool> is_open;  ///< per column: its cells decide whether it is numeric or categorical
  std::vector<TableTerm> crosses;

  /// Makes the terms anew from the columns' roles, unless they are a prior's.
  void make_terms();
};

/// Throws InputError for a name that the file lacks, and UsageError for requests that contradict each other.
TablePlan plan_table(const TableRequest& request, const TableFile& file);

/// The names that must be in the header: those of the features' columns, and of the given duties.
std::vector<std::string> wanted_columns(const Encoding& encoding, std::span<const Duty> duties);

/// Where each of the encoding's columns is in the file. Those that give no features may be lacking.
std::vector<std::size_t> places_in(const TableFile& file, const Encoding& encoding);

}  // namespace sparsefit
