#pragma once

#include <span>

#include "config/settings.hpp"
#include "io/rows/file_kind.hpp"

namespace sparsefit {

struct FileUse {
  std::string path;
  std::string name;  ///< for messages, such as the flag
  /// What an output holds. Of the inputs, only a model that the new one may replace has a kind.
  FileKind kind = FileKind::other;
};

/// The files that the options name to be read.
std::vector<FileUse> files_read(const Settings& settings);

/// Refuses an output that is also an input or another output, or that would replace a file of data or a model with
/// something else. Throws UsageError.
void check_outputs(std::span<const FileUse> outputs, std::span<const FileUse> inputs);

/// That check for all that a command line names, and for standard output.
void check_files(std::string_view command, const Settings& settings, std::span<const std::string> operands);

/// Whether a file of the command goes to standard output, so that nothing else may.
bool fills_standard_output(std::string_view command, const Settings& settings);

}  // namespace sparsefit
