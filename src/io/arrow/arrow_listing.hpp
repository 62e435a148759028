#pragma once

#include <string>
#include <vector>

namespace sparsefit {

/// The Parquet and Arrow files of one table.
struct ArrowListing {
  struct File {
    std::string path;
    /// What the folders named KEY=VALUE above it say. A missing value is empty.
    std::vector<std::string> keys = {}, values = {};
  };
  std::vector<File> files;  ///< by name, with 2 before 10; all have the same keys
};

/// Whether this is such a file, or a folder with one in it.
bool is_arrow_table(const std::string& path);

/// For such a path. Throws InputError if a folder also holds something else that is not hidden.
ArrowListing list_arrow_table(const std::string& path);

}  // namespace sparsefit
