#pragma once

#include "model/model.hpp"

namespace sparsefit {

/// Gives a table's model the feature ids of another encoding, by their names. Features that it lacks get ids beyond
/// its own.
void renumber_features(Model& model, std::shared_ptr<const Encoding> encoding);

}  // namespace sparsefit
