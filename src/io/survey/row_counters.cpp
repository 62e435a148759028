#include "io/survey/row_counters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "cells/column_verdict.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

/// So many distinct numbers are proof enough, which bounds the memory.
constexpr std::size_t kMostCompared = 1'000'000;

bool names_a_counter(std::string_view name) {
  constexpr std::array<std::string_view, 20> kNames{
      "id", "index", "idx", "row",      "rowname", "rownames", "rowid", "rownum", "rownumber", "rowindex",
      "no", "nr",    "#",   "unnamed0", "obs",     "serial",   "sno",   "srno",   "slno",      "indexlevel0"};
  const auto is_joint = [](char letter) { return std::string_view(" _.:-").find(letter) != std::string_view::npos; };
  std::string key = folded(name);
  const std::size_t size = key.size();
  const bool ends_in_id =
      size > 2 && key.ends_with("id") &&
      (is_joint(key[size - 3]) || (name.substr(name.size() - 2, 1) == "I" &&
                                   std::islower(static_cast<unsigned char>(name[name.size() - 3])) != 0));
  const bool starts_with_id = size > 2 && key.starts_with("id") && is_joint(key[2]);
  std::erase_if(key, is_joint);
  return ends_in_id || starts_with_id || std::ranges::count(kNames, key) > 0;
}

}  // namespace

RowCounters::RowCounters(const TablePlan& plan) {
  for (std::size_t index = 0; index < plan.is_open.size(); ++index) {
    if (plan.is_open[index] && names_a_counter(plan.start.columns[index].name)) seen_[index];
  }
  for (const TableTerm& cross : plan.crosses) {
    seen_.erase(cross.column);
    seen_.erase(cross.partner);
  }
}

void RowCounters::start_source() {
  for (auto& entry : seen_) entry.second = {};
}

void RowCounters::add(const Batch& batch) {
  std::erase_if(seen_, [&](const auto& entry) {
    IdTable& seen = seen_.at(entry.first);
    if (seen.size() >= kMostCompared) return false;
    const BatchColumn& column = batch.columns[entry.first];
    Buffer<std::uint64_t> keys;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (column.values.empty()) {
        keys.push_back(checksum(column.word_of(row)));
      } else if (!std::isnan(column.values[row])) {
        keys.push_back(std::bit_cast<std::uint64_t>(column.values[row]));
      }
    }
    const std::size_t before = seen.size();
    Buffer<std::uint32_t> numbers(keys.size());
    seen.add(keys, numbers.data());
    return seen.size() < before + keys.size();
  });
}

void RowCounters::ignore_in(Encoding& encoding, std::span<const ColumnTally> tallies, Observer& observer) const {
  bool has_any = false;
  for (const auto& [index, seen] : seen_) {
    const ColumnVerdict verdict(tallies[index]);
    const ValueTally& values = verdict.values();
    if (values.form != Form::number || values.count < 2 || values.has_fraction || !values.unit.empty() ||
        verdict.other_cells() > 0)
      continue;
    // These also name gases and observed counts.
    const std::string name = folded(encoding.columns[index].name);
    if ((name == "no" || name == "obs") && values.largest > static_cast<double>(values.count)) continue;
    encoding.columns[index] = {encoding.columns[index].name, Role::ignored};
    observer.note(fmt::format("the column {} only numbers the rows, and is ignored. To use it, pass it to ‹numeric›",
                              quote(encoding.columns[index].name)));
    has_any = true;
  }
  if (!has_any) return;
  const Encoding old = encoding;
  encoding.terms.clear();
  encoding.levels.clear();
  encoding.counts.clear();
  for (const Term& term : terms_of(old)) {
    if (term.kind != TermKind::hashed && term.own().role == Role::ignored) continue;
    for (std::size_t at = term.begin; at < term.end; ++at) {
      encoding.levels.push_back(old.levels[at]);
      encoding.counts.push_back(old.counts[at]);
    }
    encoding.terms.emplace_back(old.terms[term.index]).end = encoding.levels.size();
  }
}

}  // namespace sparsefit
