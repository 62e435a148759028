#pragma once

#include "io/rows/row_stream.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {

struct Converted {
  std::uint64_t rows, features, nonzeros, bytes;
  LabelSet labels;
};

/// Streams data into a binary file. Columns can be numbered only at the end, so the rows wait in scratch files in
/// `scratch_folder`, and memory grows only with the distinct features. The caller commits the file.
Converted convert_to_binary(const std::vector<std::string>& paths, const ReadOptions& options,
                            const std::string& scratch_folder, OutputFile& file, Observer& observer);

}  // namespace sparsefit
