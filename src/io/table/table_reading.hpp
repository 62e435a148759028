#pragma once

#include <memory>
#include <optional>

#include "io/table/source.hpp"

namespace sparsefit {

class LevelIndex;
struct Surveyed;

/// The rows of a table that cannot be fitted or scored.
struct LeftOut {
  std::uint64_t no_target = 0;
  std::uint64_t no_exposure = 0;  ///< and no events
  std::uint64_t totals = 0;

  void add(const LeftOut& other) {
    no_target += other.no_target;
    no_exposure += other.no_exposure;
    totals += other.totals;
  }
};

/// "3 rows with no target and a last row of totals". Empty if there are none.
std::string describe_left_out(const LeftOut& rows);

/// What it takes to read tables as rows of features.
struct TableReading {
  std::shared_ptr<const Encoding> encoding = {};  ///< null if the data is not a table
  Dialect dialect = {};                           ///< as far as the user has stated it
  std::vector<std::string> keep = {};             ///< columns to copy into ParsedRows::kept
  bool reads_offsets = true;
  std::vector<std::string> classes = {};         ///< a target takes the spelling of the one that it matches
  double exposure_power = 0;                     ///< a row's weight is multiplied by its exposure to this power
  std::optional<Sources> sources = {};           ///< in place of files
  std::shared_ptr<const LevelIndex> index = {};  ///< of the encoding, if the caller keeps one

  /// These two are set if the encoding was made from these very tables.
  std::shared_ptr<Surveyed> surveyed = {};
  LeftOut left_out = {};
};

}  // namespace sparsefit
