#pragma once

#include <array>
#include <string_view>

namespace sparsefit {

/// The usual marks for a missing cell, which count in any letter case.
constexpr std::array<std::string_view, 10> kMissingMarks{"",     "na",   "nan",  "n/a",  "null",
                                                         "none", "#n/a", "<na>", "n.a.", "-nan"};
/// Those that count only as they are written.
constexpr std::array<std::string_view, 2> kExactMissingMarks{"NaT", "\\N"};

}  // namespace sparsefit
