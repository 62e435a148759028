#pragma once

#include "config/settings.hpp"
#include "io/rows/row_stream.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// How to read the files that a model is made from: with a binary file's own encoding, with one that is learnt now from
/// tables, or with none. A prior's encoding is carried on.
TableReading learn_encoding(const std::vector<std::string>& paths, const Settings& settings, const ReadOptions& options,
                            const Model* prior, Observer& observer);

/// How to read the rows that a model scores.
TableReading reading_for(const Model& model, const Settings& settings);

/// Gives a model from the file `path` the feature ids of data with this encoding, which may be null.
void align_features(Model& model, const std::string& path, const std::shared_ptr<const Encoding>& encoding);

}  // namespace sparsefit
