#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/libsvm/row_parser.hpp"

namespace sparsefit {

bool is_id_and_value(std::string_view word);

/// What is wrong with a row's first token and what to do about it, if anything is.
std::optional<std::string> label_fault(std::string_view token, RowStart start);

struct TokenContext {
  std::string_view line;
  RowStart start = RowStart::label;
  bool before_features = false;
  bool first_in_file = false;
};

/// Why `token` is not an id:value pair and what to do about it.
std::string pair_fault(std::string_view token, const TokenContext& context);

}  // namespace sparsefit
