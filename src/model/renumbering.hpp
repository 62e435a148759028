#pragma once

#include "model/model.hpp"

namespace sparsefit {

/// A table's model with the feature ids of another encoding, by their names, to start a fit from or as its prior.
/// Features that the encoding lacks get ids beyond its own.
Model renumbered(const Model& old, std::shared_ptr<const Encoding> encoding);

}  // namespace sparsefit
