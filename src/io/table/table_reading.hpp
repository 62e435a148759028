#pragma once

#include <memory>
#include <optional>

#include "io/table/left_out.hpp"
#include "io/table/source.hpp"

namespace sparsefit {

class LevelIndex;
struct Surveyed;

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

  bool reads_groups = false;  ///< even if it was not
};

}  // namespace sparsefit
