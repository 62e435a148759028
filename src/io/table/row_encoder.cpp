#include "io/table/row_encoder.hpp"

#include <fmt/format.h>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {

RowEncoder::RowEncoder(const TableReading& table, const TargetReader& target)
    : table_(table),
      encoding_(*table.encoding),
      target_(target),
      index_(table.index ? table.index : std::make_shared<LevelIndex>(encoding_)) {}

namespace {

/// A row's label is its successes over its trials. Without trials it has no weight, and any label will do.
void add_shares(const TableBatch& batch, Levels& spellings, ParsedRows& rows) {
  spellings.clear();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double trials = batch.duty(kTrials).values[row];
    rows.labels.push_back(trials > 0 ? batch.duty(kTarget).values[row] / trials : 0);
    spellings.push_back(spell_number(rows.labels[row]));
  }
  for (std::size_t row = 0; row < batch.rows; ++row) rows.label_tokens.push_back({spellings[row], batch.lines[row]});
}

}  // namespace

void RowEncoder::add_labels(const TableBatch& batch, Levels& spellings, ParsedRows& rows) const {
  struct Token {
    double value;
    bool is_word;
  };
  if (!batch.duty(kTrials).values.empty()) return add_shares(batch, spellings, rows);
  // Each different cell has a run of tokens, and each token a spelling.
  const BatchColumn& column = batch.duty(kTarget);
  Buffer<Token> tokens;
  Buffer<std::size_t> starts(1, 0);
  const auto add = [&](std::string_view text, double value) {
    tokens.push_back({std::isnan(value) ? 0 : value, std::isnan(value)});
    if (std::isnan(value)) return spellings.push_back(target_.spelling_of(text));
    parse_number(text) == value ? spellings.push_back(text) : spellings.push_back(spell_number(value));
  };
  spellings.clear();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (column.codes[row] + 1 < starts.size()) continue;
    if (!target_.has_lists()) add(column.word_of(row), column.values[row]);
    for (const std::string_view label :
         target_.has_lists() ? split_labels(column.word_of(row)) : std::vector<std::string_view>()) {
      const double number = parse_number(label).value_or(NAN);
      add(label, std::isfinite(number) ? number + 0.0 : NAN);
    }
    starts.push_back(tokens.size());
  }
  for (std::size_t row = 0; row < batch.rows; ++row) {
    for (std::size_t at = starts[column.codes[row]]; at < starts[column.codes[row] + 1]; ++at) {
      rows.labels.push_back(tokens[at].value);
      rows.label_tokens.push_back({spellings[at], batch.lines[row], tokens[at].is_word});
    }
    if (target_.has_lists()) rows.label_ends.push_back(rows.labels.size());
  }
}

void RowEncoder::add_groups(const BatchColumn& column, ParsedRows& rows) const {
  Buffer<std::uint64_t> groups;
  for (std::size_t code = 0; code < column.words.size(); ++code) {
    const std::string_view text = column.words[code];
    const std::string identity =
        encoding_.duty_formats[kGroup].is_exact ? std::string(text) : identity_of(text, index_->parser());
    groups.push_back(identity.empty() ? kNoGroup : checksum(identity));
  }
  for (const std::uint32_t code : column.codes) rows.groups.push_back(groups[code]);
}

void RowEncoder::encode(const TableBatch& batch, Scratch& scratch, ParsedRows& rows) const {
  rows.clear();
  rows.left_out.append(batch.left_out_rows);
  scratch.features.start(batch.rows);
  scratch.gaps.clear();
  for (const Term& term : terms_of(encoding_)) {
    scratch.gaps.push_back(term.rules().encode(term, batch, *index_, scratch.features));
  }
  scratch.features.write(encoding_.hash_bits > 0, rows.offsets, rows.ids, rows.values);
  index_->shapes().add_to(rows.offsets, rows.ids, rows.values);
  rows.classify_values();
  if (!batch.duty(kTarget).codes.empty()) add_labels(batch, scratch.spellings, rows);
  add_groups(batch.duty(kGroup), rows);
  rows.weights.append(batch.weights);
  const Buffer<double>& offsets = batch.duty(kOffset).values;
  const Buffer<double>& exposures = batch.duty(kExposure).values;
  for (std::size_t row = 0; row < std::max(offsets.size(), exposures.size()); ++row)
    rows.row_offsets.push_back((offsets.empty() ? 0 : offsets[row]) +
                               (exposures.empty() ? 0 : std::log(exposures[row])));
  if (table_.exposure_power == 0) return;
  while (rows.weights.size() < exposures.size()) rows.weights.push_back(1);
  for (std::size_t row = 0; row < exposures.size(); ++row)
    rows.weights[row] *= std::exp(table_.exposure_power * std::log(exposures[row]));
}

double RowEncoder::missing_share(const Term& term) const {
  constexpr double kShareOfEmptyTexts = 0.1;  // training does not count them
  if (term.kind == TermKind::words) return kShareOfEmptyTexts;
  const std::uint32_t number =
      term.kind == TermKind::category ? index_->find(term, "") : index_->find_exact(term, "missing");
  return number == IdTable::kAbsent ? 0 : encoding_.counts[number] / encoding_.rows;
}

void RowEncoder::report(std::span<const Gaps> gaps, std::uint64_t rows, Observer& observer) const {
  constexpr double kLeastChance = 0.005;
  std::vector<std::string> unseen;
  std::vector<std::string> unknown;
  std::vector<std::string> missing;
  for (std::size_t index = 0; index < gaps.size() && rows > 0; ++index) {
    const Term term(encoding_, index);
    const Gaps& own = gaps[index];
    if (own.missing_rows == rows) {
      if (std::pow(missing_share(term), static_cast<double>(rows)) < kLeastChance)
        missing.push_back(quote(term.title()));
    } else if (own.unseen > 0) {
      unseen.push_back(fmt::format("{} in {}", counted(own.unseen, term.kind == TermKind::words ? "word" : "cell"),
                                   quote(term.title())));
      if (own.unknown_rows + own.missing_rows == rows) unknown.push_back(quote(term.title()));
    }
  }
  if (!missing.empty())
    observer.warn(
        fmt::format("every row lacks a value in {}, unlike the training data. Check the table.", listed(missing)));
  if (unseen.empty()) return;
  const std::string message = fmt::format("unseen levels and words count as 0: {}", listed(unseen));
  unknown.empty() ? observer.note(message)
                  : observer.warn(fmt::format("{}. The model knows nothing that is in {}; check its spelling.", message,
                                              listed(unknown)));
}

}  // namespace sparsefit
