#include "inference/restated/term_layout.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "model/effects.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

/// The column of the level that COLUMN=LEVEL names: by its spelling or, failing that, by its value.
std::optional<std::uint32_t> find_level(const Term& term, const TermColumns& field, const Dataset& data,
                                        std::string_view wanted) {
  const auto level_of = [&](std::uint32_t column) { return term.encoding.levels[data.features.ids[column] - 1]; };
  const std::string_view cycle = term.rules().field_of(level_of(field.columns[0])).value_or("");
  const std::string title = term.title() + (cycle.empty() ? "" : ':' + std::string(cycle.substr(1))) + '=';
  if (folded(wanted.substr(0, title.size())) != folded(title)) return std::nullopt;
  const std::string_view level = wanted.substr(std::min(title.size(), wanted.size()));
  const std::string value = folded(level);
  std::optional<std::uint32_t> found;
  for (const std::uint32_t column : field.columns) {
    const std::string_view own = level_of(column).substr(cycle.empty() ? 0 : cycle.size() + 1);
    if (own == level || term.encoding.name_of(data.features.ids[column]) == wanted) return column;
    if (!found && (same_label(own, level) || folded(own) == value)) found = column;
  }
  return found;
}

}  // namespace

TermLayout::TermLayout(const RestatedFit& fit, std::span<const std::string> bases)
    : fit_(fit),
      data_(fit.problem().data()),
      encoding_(fit.model().encoding.get()),
      groups_(encoding_ == nullptr ? 1 : encoding_->terms.size()),
      base_of_(fit.intercept() + 1, kNoColumn),
      is_redundant_(Buffer<std::uint8_t>::zeros(fit.intercept() + 1)),
      has_constant_(fit.problem().has_intercept()) {
  is_redundant_[fit.intercept()] = has_constant_ ? 0 : 1;
  for (std::size_t term = 0; term < groups_.size(); ++term) groups_[term].term = term;
  for (const std::uint32_t column : data_.features.columns_by_id.first(fit.first_function())) {
    is_redundant_[column] = is_constant(column) ? 1 : 0;
    if (data_.features.counts[column] > 0)  // a curve has emptied its number's
      groups_[encoding_ == nullptr ? 0 : encoding_->term_of(data_.features.ids[column])].columns.push_back(column);
  }
  const ShapeBlock& block = fit.shaped().block();
  for (std::size_t shape = 0; shape < block.shapes().size(); ++shape) {
    Group& group = groups_[owner_of(Term(*encoding_, fit.shaped().term_of(shape)))];
    group.shape = shape;
    for (std::size_t at = block.start_of(shape); at < block.start_of(shape + 1); ++at)
      group.columns.push_back(static_cast<std::uint32_t>(fit.first_function() + at));
  }
  std::erase_if(groups_, [](const Group& group) { return group.columns.empty(); });

  std::vector<bool> is_used(bases.size());
  for (const TermColumns& part : data_.matrix.terms()) {
    const Term term(*encoding_, part.term);
    if (part.is_field && !term.has_partner()) choose_base(part, bases, is_used);
    if (term.kind == TermKind::number && are_free(part.columns)) free_columns_[term.column] = {};
  }
  for (const TermColumns& part : data_.matrix.terms()) {
    if (encoding_->terms[part.term].kind == TermKind::cross && are_free(part.columns)) spare_cells_of_bases(part);
  }
  if (const auto unused = std::ranges::find(is_used, false); unused != is_used.end())
    throw UsageError(
        fmt::format("‹base›: {} is no level of a category that has a base, or its column has one already. Write "
                    "COLUMN=LEVEL as the summary names it.",
                    quote(bases[static_cast<std::size_t>(unused - is_used.begin())])));
}

bool TermLayout::is_constant(std::size_t column) const {
  return column < fit_.first_function() && fit_.problem().square(column) == 0;
}

bool TermLayout::are_free(std::span<const std::uint32_t> columns) const {
  return !fit_.is_lasso() && std::ranges::all_of(columns, [&](std::uint32_t column) {
    return fit_.is_free(column) && !fit_.limits(column).is_limited() && data_.features.counts[column] > 0;
  });
}

void TermLayout::choose_base(const TermColumns& field, std::span<const std::string> wanted,
                             std::vector<bool>& is_used) {
  const Term term(*encoding_, field.term);
  std::uint64_t entries = 0;
  for (const std::uint32_t column : field.columns) entries += data_.features.counts[column];
  const bool spans_constant = entries == data_.total_rows && are_free(field.columns);
  if (!fit_.problem().has_intercept() && !(spans_constant && std::exchange(has_constant_, true))) return;
  std::uint32_t base = *std::ranges::max_element(
      field.columns, {}, [&](std::uint32_t column) { return encoding_->counts[data_.features.ids[column] - 1]; });
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    const auto found = find_level(term, field, data_, wanted[at]);
    if (!found) continue;
    base = *found;
    is_used[at] = true;
    break;
  }
  for (const std::uint32_t column : field.columns) base_of_[column] = base;
  bases_.push_back(base);
  if (!spans_constant) return;
  is_redundant_[base] = 1;
  if (term.kind == TermKind::category) free_columns_[term.column] = encoding_->levels[data_.features.ids[base] - 1];
}

/// The two columns' own terms stand in for the cells in which either has its base level.
void TermLayout::spare_cells_of_bases(const TermColumns& cross) {
  const Term term(*encoding_, cross.term);
  if (!free_columns_.contains(term.column) || !free_columns_.contains(term.partner)) return;
  for (const std::uint32_t column : cross.columns) {
    const std::string_view cell = encoding_->levels[data_.features.ids[column] - 1];
    const std::size_t cut = cell.find('\0');
    const auto is_base = [&](std::size_t own, std::string_view level) {
      return encoding_->columns[own].role == Role::categorical && level == free_columns_.at(own);
    };
    if (is_base(term.column, cell.substr(0, cut)) || is_base(term.partner, cell.substr(cut + 1)))
      is_redundant_[column] = 1;
  }
}

}  // namespace sparsefit
