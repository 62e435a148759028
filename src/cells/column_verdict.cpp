#include "cells/column_verdict.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

/// Words are strays, whatever the values are, if there are so many values for each.
constexpr std::uint64_t kValuesPerStray = 9;
/// Fewer different whole numbers may be the names of classes.
constexpr int kLeastMeasuredValues = 9;
/// So many words that recur, such as ND and <0.5, may outnumber the measurements.
constexpr std::size_t kFewMarks = 5;
/// ValueTally::distinct says little more than "many" from here.
constexpr int kManyValues = 40;

/// A bare number joins amounts of money, and a bare zero joins any unit.
bool joins(const ValueTally& bare, const ValueTally& other) {
  return bare.form == Form::number && bare.unit.empty() && !other.unit.empty() &&
         (bare.largest == 0 || is_currency(other.unit));
}

/// Such as "5 or more", which may recur among numbers as a word does.
bool may_be_level(const ValueTally& other) {
  return other.count > 1 && other.distinct() == 1 && (other.form == Form::date || is_lettered_unit(other.unit));
}

}  // namespace

void DecimalClues::add(const ValueTally& numbers) {
  shows_points = shows_points || numbers.fitting[kPoint] > numbers.fitting[kComma];
  shows_commas = shows_commas || numbers.fitting[kComma] > numbers.fitting[kPoint];
}

ColumnVerdict::ColumnVerdict(const ColumnTally& tally, std::optional<Role> role) : tally_(tally) {
  values_.form = role == Role::date ? Form::date : Form::number;
  const ValueTally* main = nullptr;
  for (const ValueTally& own : tally.values()) {
    ValueTally joined = own;
    for (const ValueTally& bare : tally.values()) {
      if (joins(bare, own)) joined.add(bare);
    }
    const bool is_name = is_lettered_unit(own.unit) && joined.distinct() == 1;  // 4WD
    if (joined.count <= values_.count || (is_name && role != Role::numeric) ||
        (role && has_values(*role) && own.form != values_.form))
      continue;
    values_ = joined;
    main = &own;
  }
  dash_is_zero_ = values_.is_bracketed || is_currency(values_.unit);
  other_cells_ = tally.word_cells();
  const bool is_mass = tally.words().size() > kMostWordLevels;
  for (const auto& [first, count] : tally.words()) {
    if ((dash_is_zero_ && is_dash(first.text)) ||
        (role == Role::numeric && CellParser().read(first.text).form == Form::truth)) {
      other_cells_ -= count;
      continue;
    }
    ++other_kinds_;
    has_only_signs_ =
        has_only_signs_ && (is_dash(first.text) || first.text.find_first_not_of("?-.*") == std::string::npos);
    if (first_other_ == nullptr) first_other_ = &first;
    if (stray_ == nullptr && count == 1) stray_ = &first;
  }
  if (is_mass && stray_ == nullptr) stray_ = first_other_;
  for (const ValueTally& other : tally.values()) {
    if (&other == main || joins(other, values_)) continue;
    other_cells_ += other.count;
    other_kinds_ += static_cast<std::size_t>(other.distinct());
    has_only_signs_ = false;
    if (first_other_ == nullptr) first_other_ = &other.first;
    if (stray_ == nullptr && !may_be_level(other)) stray_ = &other.first;
  }
}

bool ColumnVerdict::are_measurements() const {
  return values_.has_fraction || values_.is_grouped || values_.distinct() >= kLeastMeasuredValues;
}

bool ColumnVerdict::are_codes() const {
  if (values_.form == Form::date) return values_.padded == values_.count && values_.distinct() > 1;
  if (values_.least_padded_digits == 2 && !values_.has_whole && values_.distinct() >= kManyValues / 2)
    return false;  // 03.25
  const std::size_t width = std::min<std::size_t>(values_.least_padded_digits, ValueTally::kWidths - 1);
  const std::uint64_t narrower = std::accumulate(&values_.by_digits[0], &values_.by_digits[width], std::uint64_t{0});
  // Among numbers from 10 to 99, a few such as 07 are slips of the hand.
  const bool is_habit = width >= 4 || (values_.padded >= 2 && (width == 3 || 20 * values_.padded >= values_.count));
  const bool are_few_codes = values_.padded > 0 && width >= 4 && !are_measurements();
  return ((values_.padded > narrower && is_habit) || are_few_codes) && values_.unit != "%" &&
         !is_currency(values_.unit);
}

bool ColumnVerdict::is_mostly_values() const {
  const std::uint64_t values = values_.count;
  if (values >= kValuesPerStray * other_cells_) return true;
  if (values == 0) return false;
  if (has_only_signs_) return true;
  if (other_kinds_ == 1) return values > other_cells_ || (are_measurements() && values_.distinct() >= 3);
  // Tickets such as 113803 and PC 17599, and seats such as 12A, are codes, of which some look like numbers.
  const bool is_plain_whole = values_.form == Form::number && !values_.has_fraction && !values_.is_grouped;
  const bool have_codes = other_kinds_ > kMostWordLevels && 2 * tally_.words_with_digits() > other_cells_;
  if (is_plain_whole && !is_currency(values_.unit) &&
      (values_.unit.empty() ? have_codes && values_.largest >= 1000 : tally_.values().size() > 3))
    return false;
  if (values_.has_fraction && values_.distinct() >= 3 && stray_ == nullptr && other_kinds_ <= kFewMarks) return true;
  const bool are_amounts = values_.has_fraction || is_currency(values_.unit);
  const bool are_many = values_.distinct() >= (are_amounts ? kLeastMeasuredValues : kManyValues);
  return are_measurements() && (std::cmp_greater(values_.distinct(), other_kinds_) ||
                                (are_many && (are_amounts ? 4 : 2) * values >= other_cells_));
}

Role ColumnVerdict::role() const {
  if (!is_mostly_values() || are_codes()) return Role::categorical;
  return values_.form == Form::date ? Role::date : Role::numeric;
}

Convention ColumnVerdict::date_order() const {
  const auto fits = [&](Convention order) { return values_.fitting[order] == values_.count; };
  const auto span = [&](Convention order) {
    return values_.latest[order - kDayFirst] - values_.earliest[order - kDayFirst];
  };
  if (fits(kDayFirst) == fits(kMonthFirst)) return !fits(kDayFirst) && fits(kYearFirst) ? kYearFirst : kUnsettled;
  const Convention order = fits(kDayFirst) ? kDayFirst : kMonthFirst;
  // Any dd/mm/yy is a yy/mm/dd too. The rarer order is a rival only if it brings the dates closer together.
  return fits(kYearFirst) && span(kYearFirst) <= span(order) ? kUnsettled : order;
}

std::optional<CellFormat> ColumnVerdict::shown_mark(const DecimalClues& clues) const {
  if (clues.stated != 0)
    return CellFormat{.convention = clues.stated == ',' ? kComma : kPoint, .may_group = true, .is_stated = true};
  const auto [points, commas] = std::pair(values_.fitting[kPoint], values_.fitting[kComma]);
  if (points == commas && clues.shows_points == clues.shows_commas) return std::nullopt;
  const Convention mark = (points != commas ? commas > points : clues.shows_commas) ? kComma : kPoint;
  // Between commas, another column's 1,2 may be a list, and is too little to make 4.678 thousands.
  const bool is_weak = points == commas && mark == kComma && clues.is_comma_delimited && !has_signs_of_groups();
  return CellFormat{.convention = mark, .may_group = std::max(points, commas) == values_.count && !is_weak};
}

bool ColumnVerdict::lacks_centuries() const {
  constexpr double kNearlyCentury = 90 * 365 * kSecondsPerDay;
  const Convention order = date_order();
  return values_.form == Form::date && values_.by_digits[2] == values_.count && order != kUnsettled &&
         values_.latest[order - kDayFirst] - values_.earliest[order - kDayFirst] > kNearlyCentury;
}

CellFormat ColumnVerdict::format(const DecimalClues& clues) const {
  CellFormat format;
  const std::uint64_t doubtful_points = values_.doubtful - values_.doubtful_commas;
  if (values_.form == Form::date) {
    format.convention = values_.fitting[kStatedFormat] == values_.count ? kStatedFormat : date_order();
  } else if (const auto shown = shown_mark(clues)) {
    // A later row that shows nothing by itself is read as grouped only if these were.
    format = *shown;
    const bool has_groups =
        values_.is_grouped || (format.convention == kPoint ? values_.doubtful_commas : doubtful_points) > 0;
    format.may_group = format.may_group && (has_groups || format.is_stated);
  } else if (values_.doubtful > 0) {
    // Commas between the cells show that points are decimal.
    format.convention = clues.is_comma_delimited && !has_signs_of_groups() ? kPoint : kUnsettled;
  }
  format.dash_is_zero = dash_is_zero_;
  format.takes_words = other_cells_ > 0 || values_.count == 0;  // an empty column may be of any kind
  format.unit = values_.unit;
  return format;
}

CellFormat ColumnVerdict::adapt(CellFormat known, const DecimalClues& clues) const {
  if (values_.form == Form::date) {
    if (known.convention == kUnsettled || values_.fitting[known.convention] < values_.count)
      known.convention = date_order();
    return known;
  }
  known.dash_is_zero = known.dash_is_zero || (dash_is_zero_ && !known.takes_words);
  if (const auto shown = shown_mark(clues)) {
    std::tie(known.convention, known.may_group, known.is_stated) =
        std::tie(shown->convention, shown->may_group, shown->is_stated);
  } else if (clues.is_comma_delimited && !known.may_group && values_.doubtful > values_.doubtful_commas) {
    known.convention = kPoint;
  }
  return known;
}

bool ColumnVerdict::contradicts(const CellFormat& format) const {
  if (values_.doubtful == 0 || format.is_stated || format.convention == kUnsettled) return false;
  return values_.fitting[format.convention] < std::ranges::max(values_.fitting);
}

}  // namespace sparsefit
