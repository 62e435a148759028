#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "model/covariance.hpp"

// A covariance as a model file keeps it; see docs/formats.md.
namespace sparsefit {

std::string covariance_to_text(const Covariance& covariance);

/// Null if it is not valid.
std::shared_ptr<const Covariance> covariance_from_json(const nlohmann::ordered_json& fields);

}  // namespace sparsefit
