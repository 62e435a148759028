#pragma once

#include <chrono>

#include "cells/cell.hpp"

namespace sparsefit {

/// Fills a fresh cell if the text is a date, perhaps with a time, in a usual spelling or in `format`, which is empty or
/// one of strptime.
bool read_date(std::string_view text, const std::string& format, Cell& cell);

/// The same for a column that is known to hold dates, where 20240131 is one too.
bool read_known_date(std::string_view text, const std::string& format, Cell& cell);

/// Whether a calendar can say it: within some 30,000 years.
bool is_in_calendar(double seconds);

std::chrono::sys_days day_of(double seconds);

/// In ISO form, with a time unless it is midnight.
std::string spell_date(double seconds);

}  // namespace sparsefit
