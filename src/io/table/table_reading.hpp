#pragma once

#include <map>
#include <memory>

#include "io/stream/byte_source.hpp"
#include "model/encoding.hpp"

namespace sparsefit {

/// How one file is written. 0 and empty leave it to the file.
struct Dialect {
  char delimiter = 0;
  char decimal = 0;
  std::string encoding = {};
};

/// What it takes to read tables as rows of features.
struct TableReading {
  std::shared_ptr<const Encoding> encoding = {};  ///< null if the data is not a table
  Dialect dialect = {};
  std::vector<std::string> keep = {};  ///< columns to copy into ParsedRows::kept
  bool reads_offsets = true;

  /// Set if the encoding was made from these very files.
  struct Surveyed {
    char decimal;
    std::uint64_t bytes;
    std::map<std::string, std::shared_ptr<StreamCopy>> copies;  ///< of the pipes among them
  };
  std::shared_ptr<const Surveyed> surveyed = {};
};

}  // namespace sparsefit
