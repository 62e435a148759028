#pragma once

#include <algorithm>
#include <string_view>

#include "base/error.hpp"

namespace sparsefit {

/// Whether these first bytes are those of a Parquet file, or of an Arrow file or stream. A header may start with PAR1
/// too, but has no control characters.
inline bool starts_arrow_data(std::string_view head) {
  const bool is_marked = head.starts_with("PAR1") || head.starts_with("ARROW1") || head.starts_with("\xFF\xFF\xFF\xFF");
  return is_marked && std::ranges::any_of(head, [](unsigned char byte) {
           return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
         });
}

/// Such data where text is expected.
struct MisplacedArrowData : InputError {
  using InputError::InputError;
};

}  // namespace sparsefit
