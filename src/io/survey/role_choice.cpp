#include "io/survey/role_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/words.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

/// Returns whether that changes how the values are read.
bool take_format(CellFormat found, const ValueTally& values, CellFormat& format) {
  found.is_exact = format.is_exact;
  const CellFormat old = std::exchange(format, found);
  const bool reads_doubts_alike = old.convention == found.convention && old.may_group == found.may_group;
  return old.unit != found.unit || old.dash_is_zero != found.dash_is_zero || old.is_stated != found.is_stated ||
         (values.doubtful > 0 && !reads_doubts_alike);
}

bool is_answer(const ColumnTally::Word& word) {
  constexpr std::array<std::string_view, 8> kAnswers{"yes", "no", "y", "n", "true", "false", "t", "f"};
  return std::ranges::count(kAnswers, folded(word.first.text)) > 0;
}

/// Whether there are many different cells, of several words each.
bool has_sentences(const ColumnTally& tally) {
  constexpr std::size_t kFewestSentences = 10;
  constexpr std::size_t kWordsPerSentence = 3;
  constexpr std::size_t kCharactersPerUnspacedWord = 3;
  const std::size_t cells = tally.words().size();
  std::size_t words = 0;
  for (const ColumnTally::Word& cell : tally.words()) {
    const std::string& text = cell.first.text;
    words += has_unspaced_script(text) ? count_characters(text) / kCharactersPerUnspacedWord
                                       : 1 + static_cast<std::size_t>(std::ranges::count(text, ' '));
  }
  const bool are_many =
      cells == ColumnTally::kMostWords || (cells >= kFewestSentences && 2 * cells > tally.word_cells());
  return are_many && words >= kWordsPerSentence * cells;
}

}  // namespace

Role RoleChoice::role_of(std::size_t column, const ColumnTally& tally) const {
  // A column that has been found to be text is no longer tallied.
  if (const Role role = plan_.start.columns[column].role; !plan_.is_open[column] || role == Role::text) return role;
  const bool is_typed = !facts_.typed_roles.empty();
  if (is_typed && facts_.typed_roles[column]) return *facts_.typed_roles[column];
  const ColumnVerdict verdict(tally);
  const auto is_crossed = [&](const TableTerm& cross) { return cross.column == column || cross.partner == column; };
  if (facts_.finds_text && verdict.role() == Role::categorical && has_sentences(tally) &&
      std::ranges::none_of(plan_.crosses, is_crossed))
    return Role::text;
  const ValueTally& values = verdict.values();
  // Strings that could simply have been numbers were meant as codes.
  const bool are_plain = values.form == Form::number && values.count > 0 && values.fitting[kPoint] == values.count &&
                         values.unit.empty() && !values.is_grouped && !values.is_bracketed &&
                         values.doubtful_commas == 0 && verdict.other_cells() == 0;
  return is_typed && are_plain ? Role::categorical : verdict.role();
}

bool RoleChoice::has_word_target(const ColumnTally& tally) const {
  if (facts_.has_lists || facts_.is_regression || plan_.target_role == Role::numeric) return false;
  const ColumnVerdict verdict(tally);
  const std::string& unit = verdict.values().unit;
  if (verdict.role() != Role::numeric) return true;
  if (plan_.target_role == Role::categorical)
    return verdict.other_cells() > 0 || !unit.empty() || plan_.start.duty_formats[kTarget].is_exact;
  if (verdict.are_measurements()) return false;
  // Such as 0, 1, 2 and 3+, or 36 months and 60 months.
  const bool has_open_class =
      verdict.other_cells() > 0 && verdict.stray() == nullptr && tally.words_with_digits() == tally.word_cells();
  return has_open_class || is_lettered_unit(unit);
}

bool RoleChoice::settle(std::span<const ColumnTally> tallies) {
  Encoding& start = plan_.start;
  const std::size_t count = start.columns.size();
  bool has_changed = false;
  for (std::size_t index = 0; index < count; ++index) {
    const Role role = role_of(index, tallies[index]);
    has_changed |= std::exchange(start.columns[index].role, role) != role;
  }
  const ColumnTally& target = tallies[count + kTarget];
  const bool has_words = has_word_target(target);
  const bool has_none =
      (has_words || facts_.has_lists) &&
      std::ranges::none_of(start.missing, [](const std::string& mark) { return folded(mark) == "none"; }) &&
      (facts_.has_lists || !std::ranges::all_of(target.words(), is_answer));
  has_changed |= std::exchange(start.target_is_words, has_words) != has_words;
  has_changed |= std::exchange(is_none_a_class_, has_none) != has_none;

  const auto role_at = [&](std::size_t index) {
    if (index < count) return start.columns[index].role;
    const bool is_numeric = index == count + kTarget ? !has_words && !facts_.has_lists : index != count + kGroup;
    return is_numeric && !start.duties[index - count].empty() ? Role::numeric : Role::ignored;
  };
  DecimalClues clues = facts_.clues;
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    if (role_at(index) == Role::numeric) clues.add(ColumnVerdict(tallies[index], Role::numeric).values());
  }
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    CellFormat& format = index < count ? start.columns[index].format : start.duty_formats[index - count];
    if (!has_values(role_at(index))) {
      format = {.is_exact = format.is_exact};
      continue;
    }
    const ColumnVerdict verdict(tallies[index], role_at(index));
    CellFormat found = verdict.format(clues);
    if (facts_.prior != nullptr && index < count) {
      found = verdict.adapt(facts_.prior->columns[index].format, clues);
      found.takes_words = found.takes_words || verdict.other_cells() > 0;
      found.may_group =
          found.may_group && (verdict.format(clues).may_group || facts_.prior->columns[index].format.may_group);
    }
    if (index >= count)
      found.takes_words = found.takes_words && index == count + kTarget && plan_.target_role == Role::numeric;
    has_changed |= index >= count && found.takes_words != format.takes_words;
    has_changed |= take_format(found, verdict.values(), format);
  }
  plan_.make_terms();
  return has_changed;
}

void RoleChoice::refuse(const Example& cell, const std::string& name, Role role, CellFormat format) const {
  format.takes_words = true;
  const Cell read =
      role == Role::date ? plan_.start.parser().read_as_date(cell.text) : plan_.start.parser().read(cell.text);
  const auto fault =
      read.form == Form::number && role == Role::numeric ? CellFormat::Fault::other_unit : CellFormat::Fault::word;
  throw InputError(fmt::format("{}: {}", cell.place,
                               explain_cell(cell.text, read, fault, name, role, format, facts_.prior == nullptr)));
}

void RoleChoice::check(std::span<const ColumnTally> tallies, Observer& observer) const {
  const Encoding& start = plan_.start;
  for (std::size_t index = 0; index < start.columns.size(); ++index) {
    const auto& [name, role, mean, format] = start.columns[index];
    if (!has_values(role)) continue;
    const ColumnVerdict verdict(tallies[index], role);
    const ValueTally& values = verdict.values();
    if (!values.first.text.empty() &&
        format.value_of(start.parser().read(values.first.text), {}, role).fault == CellFormat::Fault::other_unit)
      refuse(values.first, name, role, format);
    const bool is_stated =
        !plan_.is_open[index] && (facts_.prior == nullptr || facts_.prior->columns[index].format.takes_words);
    if (is_stated && values.count == 0 && verdict.first_other() != nullptr && facts_.prior == nullptr)
      refuse(*verdict.first_other(), name, role, format);
    if (verdict.lacks_centuries())
      throw InputError(
          fmt::format("{}: the column {} has years of two digits on both sides of 50, such as 1950 and 2049, or else "
                      "1949 and 1950. Write them with four digits.",
                      values.first.place, quote(name)));
    if (verdict.stray() == nullptr) continue;
    // Many cells that are no dates are rather in a spelling that needs --date-format.
    if (!is_stated || (role == Role::date && values.count < 9 * verdict.other_cells()))
      refuse(*verdict.stray(), name, role, format);
    observer.warn(fmt::format("{}: {} in the column {} counts as missing, as does any other word that does not recur",
                              verdict.stray()->place, quote(verdict.stray()->text), quote(name)));
  }
  for (const TableTerm& cross : plan_.crosses) {
    for (const std::size_t index : {cross.column, cross.partner}) {
      if (start.columns[index].role != Role::date) continue;
      throw UsageError(
          fmt::format("‹cross›: the column {} holds dates. To cross its days as levels, pass it to ‹categorical›.",
                      quote(start.columns[index].name)));
    }
  }
  const ColumnVerdict target(tallies[start.columns.size() + kTarget], Role::numeric);
  const bool is_settled =
      start.target_is_words || facts_.has_lists || (plan_.target_role == Role::numeric && target.values().count > 0);
  if (!is_settled && target.first_other() != nullptr)
    refuse(*target.first_other(), start.duties[kTarget], Role::numeric, start.duty_formats[kTarget]);
}

}  // namespace sparsefit
