#pragma once

#include <cstdint>
#include <string>

namespace sparsefit {

enum class FileKind : std::uint8_t {
  other,      ///< also a file that is empty, unreadable or absent
  model,      ///< of sparsefit
  converted,  ///< by `sparsefit convert`
  libsvm,     ///< with labels
  pairs,      ///< libsvm rows without a plain label, or what predict --top writes
  lines,      ///< of numbers or of cells, as tables, side files and predictions have
  foreign,    ///< no text, such as a workbook or an archive
};

struct FileGuess {
  FileKind kind = FileKind::other;
  std::string first_line;
};

/// What the start of a regular file looks like, once it is unpacked.
FileGuess guess_file(const std::string& path);

}  // namespace sparsefit
