#pragma once

#include "terms/term.hpp"

namespace sparsefit {

/// Adds a curve or a pair. Like ShapeFeatures, it derives their features from those of the earlier terms.
bool express_shape(const Term& term, Expression& out);

}  // namespace sparsefit
