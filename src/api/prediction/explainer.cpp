#include "api/prediction/explainer.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "io/model/training_record.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

MarginMeans best_known_means(const Model& model, Observer& observer) {
  MarginMeans means = means_in(model);
  if (!means.parts.empty() || model.features.empty()) return means;
  if (!model.encoding) {
    observer.note(
        fmt::format("the amounts are measured from 0: only a model that was trained from files, with at most {}, keeps "
                    "its training means",
                    counted(MarginMeans::kMostWeights, "weight")));
    return means;
  }
  observer.note(
      "the model has not kept its training means, so they are estimated from its counts. Train it again for exact "
      "ones");
  return MarginMeans::guess(model);
}

}  // namespace

Explainer::Explainer(const Model& model, Observer& observer) : model_(model), mean_margins_(model.intercept) {
  const Encoding* table = model.encoding.get();
  const std::vector<Sharers> of_terms = table == nullptr ? std::vector<Sharers>() : share_terms();
  if (model.has_offsets) {
    const bool has_column = table != nullptr && table->has_offsets();
    const std::size_t place =
        column_named(has_column ? table->duties[table->duties[kExposure].empty() ? kOffset : kExposure] : "offset");
    offset_column_ = columns() - names_.size() + place;
  }
  const MarginMeans means = best_known_means(model, observer);
  const std::size_t outputs = model.outputs();
  mean_offset_ = means.offset;
  centres_.resize(outputs, std::vector<double>(table != nullptr || !means.parts.empty() ? columns() : 0));
  by_size_.resize(outputs);
  for (std::size_t k = 0; k < outputs; ++k) {
    std::vector<double>& centres = centres_[k];
    mean_margins_[k] += means.offset;
    for (std::uint32_t part = 0; part < means.parts.size() / outputs; ++part) {
      const double mean = means.parts[part * outputs + k];
      if (mean == 0) continue;
      mean_margins_[k] += mean;
      for (const std::uint32_t column : table == nullptr ? Sharers{part, part} : of_terms[part])
        centres[column] += mean / 2;
      if (table == nullptr) by_size_[k].push_back(part);
    }
    std::ranges::stable_sort(by_size_[k], std::greater(), [&](std::size_t part) { return std::fabs(centres[part]); });
  }
}

std::uint32_t Explainer::column_named(const std::string& name) {
  const auto place = static_cast<std::uint32_t>(std::ranges::find(names_, name) - names_.begin());
  if (place == names_.size()) names_.push_back(name);
  return place;
}

std::vector<Explainer::Sharers> Explainer::share_terms() {
  const Encoding& table = *model_.encoding;
  // The hashed term counts as one more column.
  const auto sources_of = [&](const Term& term) -> std::array<std::size_t, 2> {
    if (term.kind == TermKind::hashed) return {table.columns.size(), table.columns.size()};
    if (!term.axes.empty()) return {term.axes.front().column, term.axes.back().column};
    return {term.column, term.has_partner() ? term.partner : term.column};
  };
  std::vector<std::uint32_t> places(table.columns.size() + 1);
  for (const Term& term : terms_of(table)) {
    for (const std::size_t source : sources_of(term)) places[source] |= term.size() > 0 ? 1 : 0;
  }
  for (std::size_t source = 0; source < places.size(); ++source) {
    if (places[source] == 0) continue;
    places[source] = static_cast<std::uint32_t>(names_.size());
    names_.push_back(source < table.columns.size() ? table.columns[source].name : "#");
  }
  std::vector<Sharers> of_terms;
  for (const Term& term : terms_of(table))
    of_terms.push_back({places[sources_of(term)[0]], places[sources_of(term)[1]]});
  for (const std::uint64_t id : model_.features)
    sharers_.push_back(id == 0 || id > table.levels.size() ? Sharers() : of_terms[table.term_of(id)]);
  return of_terms;
}

std::string Explainer::name_of(std::size_t column) const {
  const std::size_t features = columns() - names_.size();
  return column < features ? std::to_string(model_.features[column]) : names_[column - features];
}

std::size_t Explainer::leading_output(const WindowMargins& found, std::size_t row) const {
  const std::span margins(&found.margins[row * model_.outputs()], model_.outputs());
  return static_cast<std::size_t>(std::ranges::max_element(margins) - margins.begin());
}

double Explainer::weight_at(std::size_t position, std::size_t output) const {
  return model_.scheme == Scheme::single ? model_.weights[position * model_.outputs() + output]
                                         : model_.weight(model_.features[position], output);
}

void Explainer::add_absent(std::span<const std::uint64_t> ids, std::size_t output, std::size_t count,
                           std::vector<Amount>& amounts) const {
  for (const std::size_t position : by_size_[output]) {
    if (std::ranges::binary_search(ids, model_.features[position])) continue;
    if (count-- == 0) return;
    amounts.push_back({position, -centres_[output][position]});
  }
}

void Explainer::list(const ParsedRows& rows, const WindowMargins& found, std::size_t row, std::size_t output,
                     std::size_t count, std::vector<Amount>& amounts) const {
  const bool is_table = model_.encoding != nullptr;
  const std::vector<double>& centres = centres_[output];
  const std::size_t begin = rows.offsets[row];
  const std::size_t end = rows.offsets[row + 1];
  amounts.resize(is_table ? columns() : 0);
  for (std::size_t column = 0; column < amounts.size(); ++column) amounts[column] = {column, 0 - centres[column]};
  for (std::size_t entry = begin; entry < end; ++entry) {
    const std::size_t position = found.columns[entry];
    if (position == model_.features.size() || columns() == 0) continue;
    const double part = rows.values[entry] * weight_at(position, output);
    if (is_table) {
      for (const std::uint32_t column : sharers_[position]) amounts[column].value += part / 2;
    } else {
      amounts.push_back({position, part - (centres.empty() ? 0 : centres[position])});
    }
  }
  add_absent({rows.ids.data() + begin, end - begin}, output, count, amounts);
  if (!offset_column_) return;
  Amount& of_offset = is_table ? amounts[*offset_column_] : amounts.emplace_back(Amount{*offset_column_, 0});
  of_offset.value += found.offset(row) - mean_offset_;
}

}  // namespace sparsefit
