#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/stream/byte_source.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// A stretch of one file, as shares of its size.
struct FilePart {
  std::string path;
  double from = 0;
  double to = 1;
  std::size_t file_index = 0;  ///< among the files given

  [[nodiscard]] bool is_whole() const { return from == 0 && to == 1; }
};

/// Throws InputError unless every rank can read the file.
void check_shareable(const std::string& path);

/// This rank's stretch of the files taken end to end. Plain text and binary files are cut; any other file goes whole
/// to the rank that holds its middle.
std::vector<FilePart> share_of(const std::vector<std::string>& paths, const Cluster& cluster);

/// The lines that start within a part of a plain text file.
std::unique_ptr<ByteSource> open_part(const FilePart& part);

/// Whether the part begins at the first byte of its plain text file.
bool starts_file(const FilePart& part);

/// The number of lines before such a part. It reads them, so it is for error messages only.
std::uint64_t lines_before(const FilePart& part);

}  // namespace sparsefit
