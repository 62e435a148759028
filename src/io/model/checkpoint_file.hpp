#pragma once

#include <string>

#include "io/stream/output_file.hpp"
#include "model/snapshot.hpp"

namespace sparsefit {

struct Checkpoint {
  std::uint64_t data_checksum = 0;
  std::string options;  ///< a JSON object of those that the state depends on
  Snapshot state;
};

/// The layout is in docs/formats.md. The caller commits the file.
void write_checkpoint(const Checkpoint& checkpoint, OutputFile& file);
Checkpoint read_checkpoint(const std::string& path);
bool is_checkpoint(const std::string& path);

}  // namespace sparsefit
