#pragma once

#include "backend/backend.hpp"

namespace sparsefit::cpu {

LossSums loss(const RowFacts& rows, const LossRequest& request);

}  // namespace sparsefit::cpu
