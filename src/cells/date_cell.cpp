#include "cells/date_cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstring>
#include <ctime>
#include <optional>

#include "base/text.hpp"

namespace sparsefit {
namespace {

/// A year of two digits lies in the century from here.
constexpr int kFirstShortYear = 1950;
constexpr std::size_t kLongestDate = 63;
constexpr const char* kFigures = "0123456789";

/// Names of months are English, whatever locale the host program has set. Returns the rest of the text, or null.
const char* take_format(const char* text, const char* format, std::tm& fields) {
  static const locale_t english = newlocale(LC_TIME_MASK, "C", nullptr);
  std::tm trial = fields;
  const char* rest = strptime_l(text, format, &trial, english);
  if (rest != nullptr) fields = trial;
  return rest;
}

/// Takes a time of day, its fraction of a second and its zone. False if anything else is left.
bool take_time(const char* rest, std::tm& fields, double& fraction) {
  if (*rest == '\0') return true;
  if (std::strchr("T ,:", *rest) == nullptr) return false;
  const char* const time = rest + 1;
  rest = nullptr;
  for (const char* format : {"%H:%M:%S", "%H:%M"}) rest = rest != nullptr ? rest : take_format(time, format, fields);
  if (rest == nullptr) return false;
  if (*rest == '.' || *rest == ',') {
    const std::size_t digits = std::strspn(rest + 1, kFigures);
    fraction = parse_number({rest + 1, digits}).value_or(0) / std::pow(10.0, digits);
    rest += 1 + digits;
  }
  rest += std::strspn(rest, " ");
  if (strncasecmp(rest, "am", 2) == 0 || strncasecmp(rest, "pm", 2) == 0) {
    if (fields.tm_hour > 12) return false;
    fields.tm_hour = fields.tm_hour % 12 + (strncasecmp(rest, "pm", 2) == 0 ? 12 : 0);
    rest += 2 + std::strspn(rest + 2, " ");
  }
  if (std::strncmp(rest, "UTC", 3) == 0 || std::strncmp(rest, "GMT", 3) == 0) rest += 3;
  // A name such as CST means several zones, so the time stays as it is written.
  if (const std::size_t letters = std::strspn(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"); letters == 3 || letters == 4)
    rest += letters;
  if (*rest != '\0') rest = take_format(rest, "%z", fields);
  return rest != nullptr && *rest == '\0';
}

std::optional<double> seconds_in(const char* text, const char* format) {
  std::tm fields{};
  fields.tm_mday = 1;
  fields.tm_year = 70;
  double fraction = 0;
  const char* rest = take_format(text, format, fields);
  if (rest == nullptr || !take_time(rest, fields, fraction)) return std::nullopt;
  if (std::strstr(format, "%y") != nullptr && fields.tm_year >= 100 + kFirstShortYear % 100) fields.tm_year -= 100;
  const auto date = std::chrono::year(1900 + fields.tm_year) / (fields.tm_mon + 1) / fields.tm_mday;
  if (!date.ok()) return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  if (!is_real_date(days * kSecondsPerDay)) return std::nullopt;  // strptime takes 24 for a %Y too
  const auto time = 3600 * fields.tm_hour + 60 * fields.tm_min + fields.tm_sec - fields.tm_gmtoff;
  return days * kSecondsPerDay + static_cast<double>(time) + fraction;
}

void add_plain_date(double seconds, Cell& cell) {
  for (const Convention convention : {kDayFirst, kMonthFirst, kYearFirst, kStatedFormat}) {
    if (!cell.fits_in(convention)) cell.add_reading(convention, seconds);
  }
}

/// In these formats, a slash stands for the mark that the text has.
std::optional<double> seconds_with(const char* text, std::initializer_list<std::string_view> formats, char mark) {
  for (const std::string_view pattern : formats) {
    std::array<char, 32> format{};
    std::ranges::replace_copy(pattern, format.begin(), '/', mark);
    if (const auto seconds = seconds_in(text, format.data())) return seconds;
  }
  return std::nullopt;
}

/// 31/01/2024, 01/31/24 and the like.
void read_ordered_date(const char* text, char mark, Cell& cell) {
  const auto attempt = [&](Convention convention, std::string_view format) {
    if (const auto seconds = seconds_with(text, {format}, mark)) cell.add_reading(convention, *seconds);
  };
  attempt(kDayFirst, "%d/%m/%Y");
  attempt(kMonthFirst, "%m/%d/%Y");
  const std::size_t length = std::strcspn(text, "T ,");
  const bool has_all_digits = length == 8;
  // 1.2.10 is rather a version.
  if (cell.fits != 0 || length < 6 || text[length - 3] != mark || (mark != '/' && !has_all_digits)) return;
  cell.digits = 2;
  attempt(kDayFirst, "%d/%m/%y");
  attempt(kMonthFirst, "%m/%d/%y");
  if (has_all_digits) attempt(kYearFirst, "%y/%m/%d");
}

void read_usual_date(const char* text, Cell& cell) {
  if (std::tm weekday{}; *text > '9') {
    const char* rest = take_format(text, "%a", weekday);
    if (rest != nullptr) text = rest + std::strspn(rest, ", ");
  }
  const std::size_t lead = std::strspn(text, kFigures);
  const char* const first_mark = std::strpbrk(text, "-/. ");
  const char mark = first_mark == nullptr ? ' ' : *first_mark;
  const bool is_in_figures =
      lead > 0 && first_mark == text + lead && mark != ' ' && std::strspn(first_mark + 1, kFigures) > 0;
  std::optional<double> seconds;
  if (lead == 0 && first_mark != nullptr) {
    seconds = seconds_with(
        text, {"%b %d, %Y", "%b. %d, %Y", "%b/%d/%Y", "%b/%Y", "%b-%y", "%b %d %T %Y", "%b %d %T UTC %Y"}, mark);
  } else if (lead == 4 && is_in_figures) {
    seconds = seconds_with(text, {"%Y/%m/%d"}, mark);
    if (!seconds && std::strlen(text) == 7) seconds = seconds_with(text, {"%Y/%m"}, mark);
    cell.is_padded = std::strlen(text) == 7 && (*parse_id({text, 4}) + 1) % 100 == parse_id({text + 5, 2});
  } else if (lead == 4) {
    seconds = seconds_with(text, {"%Y/%b/%d", "%Y/%b", "%Y年%m月%d日"}, mark);
  } else if (lead == 8) {
    seconds = seconds_with(text, {"%Y%m%dT%H%M%S", "%Y%m%dT%H%M%SZ"}, mark);
  } else if (lead == 1 || lead == 2) {
    seconds = is_in_figures ? seconds_with(text, {"%m/%Y"}, mark)
                            : seconds_with(text, {"%d/%b/%Y", "%d. %b %Y", "%d %b %Y", "%d/%b/%y"}, mark);
    if (!seconds && is_in_figures) read_ordered_date(text, mark, cell);
  }
  if (seconds) add_plain_date(*seconds, cell);
}

}  // namespace

bool read_date(std::string_view text, const std::string& format, bool is_known, Cell& cell) {
  constexpr std::size_t kShortestDate = 6;
  if (text.size() > kLongestDate || (!is_known && text.size() < kShortestDate)) return false;
  std::array<char, kLongestDate + 1> copy{};
  text.copy(copy.data(), text.size());
  if (std::strpbrk(copy.data(), kFigures) == nullptr) return false;
  const auto stated = format.empty() ? std::nullopt : seconds_in(copy.data(), format.c_str());
  if (stated) cell.add_reading(kStatedFormat, *stated);
  read_usual_date(copy.data(), cell);
  if (is_known && cell.fits == 0 && std::strspn(copy.data(), kFigures) == 8) {
    if (const auto seconds = seconds_in(copy.data(), "%Y%m%d")) add_plain_date(*seconds, cell);
  }
  if (cell.fits != 0) cell.form = Form::date;
  return cell.fits != 0;
}

bool is_in_calendar(double seconds) { return std::fabs(seconds) < 9e11; }

bool is_real_date(double seconds) {
  using namespace std::chrono;
  return is_in_calendar(seconds) && day_of(seconds) >= sys_days(1000y / 1 / 1) &&
         day_of(seconds) < sys_days(2999y / 1 / 1);
}

std::chrono::sys_days day_of(double seconds) {
  return std::chrono::sys_days(std::chrono::days(static_cast<std::int64_t>(std::floor(seconds / kSecondsPerDay))));
}

std::string spell_date(double seconds) {
  const std::chrono::year_month_day date(day_of(seconds));
  std::string text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  const std::int64_t micro = std::llround(1e6 * (seconds - kSecondsPerDay * std::floor(seconds / kSecondsPerDay)));
  const std::int64_t whole = micro / 1'000'000;
  if (micro > 0) text += fmt::format(" {:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  if (micro % 1'000'000 > 0) text += fmt::format(".{:06}", micro % 1'000'000);
  return text;
}

}  // namespace sparsefit
