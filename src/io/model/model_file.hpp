#pragma once

#include <string>

#include "io/stream/output_file.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// A model that version 1 can express is written as version 1.
constexpr int kModelFormatVersion = 3;

/// Streams the model as JSON whose numbers round-trip exactly. The caller commits the file.
void write_model(const Model& model, OutputFile& file);

/// Writes and commits. If that fails, it keeps the model under a new name in the first folder that takes it (that of
/// `path`, the current one, the temporary one), and throws an InputError that says where.
void save_model(const Model& model, OutputFile& file, const std::string& path);

Model read_model(const std::string& path);

/// Whether a regular file starts like JSON, as no data file does.
bool looks_like_model(const std::string& path);

}  // namespace sparsefit
