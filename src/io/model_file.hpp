#pragma once

#include <string>

#include "core/model.hpp"
#include "io/output_file.hpp"

namespace sparsefit {

constexpr int kModelFormatVersion = 1;

/// Streams the model as JSON whose numbers round-trip exactly. The caller commits the file.
void write_model(const Model& model, OutputFile& file);

Model read_model(const std::string& path);

/// Whether a regular file starts like JSON, as no data file does.
bool looks_like_model(const std::string& path);

}  // namespace sparsefit
