#pragma once

#include <chrono>

#include "cells/cell.hpp"

namespace sparsefit {

/// Fills a fresh cell if the text is a date, perhaps with a time, in a usual spelling or in `format`, which is empty or
/// one of strptime. In a column that `is_known` to hold dates, 20240131 is one too.
bool read_date(std::string_view text, const std::string& format, bool is_known, Cell& cell);

/// Whether a calendar can say it: within some 30,000 years.
bool is_in_calendar(double seconds);

/// Whether it lies in the years 1000 to 2998. Others, such as 9999-12-31, stand for "never" or "unknown".
bool is_real_date(double seconds);

std::chrono::sys_days day_of(double seconds);

/// In ISO form, with a time unless it is midnight.
std::string spell_date(double seconds);

}  // namespace sparsefit
