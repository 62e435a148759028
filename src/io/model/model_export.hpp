#pragma once

#include "io/model/feature_names.hpp"
#include "io/stream/output_file.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// LIBLINEAR's model format. Throws InputError, before writing, for a model that it cannot hold.
void export_liblinear(const Model& model, OutputFile& file);

/// A row per feature, after one for the intercept, and a column of weights per output.
void export_csv(const Model& model, const FeatureNames& names, OutputFile& file, bool verbatim = false);

}  // namespace sparsefit
