#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "terms/encoding.hpp"

// An encoding as models and binary data files keep it; see docs/formats.md.
namespace sparsefit {

std::string encoding_to_text(const Encoding& encoding, bool with_shapes = true);

/// The lowest version of a model or a binary data file that can hold it.
int format_version_of(const Encoding& encoding);

/// Null if it is not valid.
std::shared_ptr<const Encoding> encoding_from_json(const nlohmann::ordered_json& fields);
std::shared_ptr<const Encoding> encoding_from_text(std::string_view text);

}  // namespace sparsefit
