// A cross is the product of two numeric or categorical columns. A level has those of both, with a NUL between. A
// number's is empty.
#include "base/text.hpp"
#include "terms/expressions/level_spellings.hpp"
#include "terms/feature_writer.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {
namespace {

/// A date counts too, since it is refused only once the survey is sure of it.
bool is_numeric(const Term& term, std::size_t column) { return has_values(term.encoding.columns[column].role); }

/// Per row.
Levels crossed_levels(const Term& term, const Batch& batch) {
  Levels levels;
  std::string joined;
  const auto part = [&](std::size_t column, std::size_t row) {
    return is_numeric(term, column) ? std::string_view() : batch.columns[column].word_of(row);
  };
  for (std::size_t row = 0; row < batch.rows; ++row)
    levels.push_back(joined.assign(part(term.column, row)).append(1, '\0').append(part(term.partner, row)));
  return levels;
}

std::pair<std::string_view, std::string_view> parts_of(std::string_view level) {
  const std::size_t cut = level.find('\0');
  return {level.substr(0, cut), level.substr(cut + 1)};
}

/// Multiplies the part by one of the cross's columns. A row's place is a code with a digit per category, and `codes`
/// has that of each level. False if the column has no term of its own.
bool express_side(const Term& term, bool is_partner, Expression& out, Expression::Part& part,
                  std::vector<double>& codes) {
  using enum NodeKind;
  const std::size_t column = is_partner ? term.partner : term.column;
  const auto found = std::ranges::find(term.encoding.terms, column, &TableTerm::column);
  if (found == term.encoding.terms.end() ||
      found->kind != (is_numeric(term, column) ? TermKind::number : TermKind::category))
    return false;
  const Term source(term.encoding, static_cast<std::size_t>(found - term.encoding.terms.begin()));
  const Expression::Part* own = out.part_with(source.begin + 1);
  if (own == nullptr || source.size() == 0) return false;
  if (is_numeric(term, column)) {
    part.factor = part.factor ? out.apply(multiply, {*part.factor, *own->factor}) : own->factor;
    return true;
  }
  const auto base = static_cast<double>(source.size() + 1);
  part.place = part.place ? out.apply(add, {out.with(multiply, *part.place, base), *own->place}) : own->place;
  const LevelSpellings spellings(source, source.begin, source.end);
  for (std::size_t at = 0; at < term.size(); ++at) {
    const auto [first, second] = parts_of(term.encoding.levels[term.begin + at]);
    const std::optional<std::size_t> place = spellings.place_of(is_partner ? second : first);
    if (!place) return false;
    codes[at] = codes[at] * base + static_cast<double>(*place);
  }
  return true;
}

class CrossRules final : public TermRules {
 public:
  [[nodiscard]] bool is_valid(const Term& term) const override {
    return std::max(term.own().role, term.encoding.columns[term.partner].role) <= Role::categorical;
  }

  void observe(const Term& term, const Batch& batch, Observations& found) const override {
    const CellParser parser = term.encoding.parser();
    const CellKey key(term, parser);
    const Levels levels = crossed_levels(term, batch);
    for (std::size_t row = 0; row < batch.rows; ++row) found.add(term, key(levels[row]), levels[row], row);
  }

  void settle(const Term& term, Findings& findings) const override { category_rules().settle(term, findings); }

  Gaps encode(const Term& term, const Batch& batch, const LevelIndex& index, FeatureWriter& out) const override {
    const Buffer<std::uint32_t> numbers = index.find(term, crossed_levels(term, batch));
    const auto factor = [&](std::size_t column, std::size_t row) {
      if (!is_numeric(term, column)) return 1.0;
      const double value = batch.columns[column].values[row];
      return std::isnan(value) ? term.encoding.columns[column].mean : value;
    };
    const std::span entries = out.add_band();
    Gaps gaps;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const bool is_known = numbers[row] != IdTable::kAbsent;
      entries[row] = {numbers[row], is_known ? factor(term.column, row) * factor(term.partner, row) : 0};
      gaps.unseen += is_known ? 0 : 1;
      if (std::isinf(entries[row].value))
        throw RowFault{batch.lines[row], "the cross " + quote(term.title()) + " overflows. Rescale its columns."};
    }
    return gaps;
  }

  bool express(const Term& term, Expression& out) const override {
    if (term.size() == 0) return true;
    Expression::Part part;
    std::vector<double> codes(term.size());
    if (!express_side(term, false, out, part, codes) || !express_side(term, true, out, part, codes)) return false;
    std::map<double, std::uint64_t> ids;
    for (std::size_t at = 0; at < codes.size(); ++at) ids.emplace(codes[at], term.begin + at + 1);
    codes.clear();
    for (const auto& [code, id] : ids) {
      codes.push_back(code);
      part.ids.push_back(id);
    }
    if (part.place) {
      part.place = out.apply(NodeKind::find, {*part.place}, std::move(codes));
      part.ids.push_back(Expression::Part::kNoFeature);
    }
    out.parts.push_back(std::move(part));
    return true;
  }

  [[nodiscard]] std::string name_of(const Term& term, std::string_view level) const override {
    const auto [own, other] = parts_of(level);
    return level_part(term.own(), own) + '*' + level_part(term.encoding.columns[term.partner], other);
  }
  [[nodiscard]] std::string describe(const Term& term) const override { return category_rules().describe(term); }
  [[nodiscard]] std::size_t count_with_units(const Term& term) const override {
    return is_numeric(term, term.column) || is_numeric(term, term.partner) ? term.size() : 0;
  }
  [[nodiscard]] std::optional<std::string_view> field_of(std::string_view /*level*/) const override { return ""; }
  [[nodiscard]] bool matches_by_value() const override { return true; }
  [[nodiscard]] std::string respell(const Term& term, std::string_view level, const Respelling& change) const override {
    const auto [own, other] = parts_of(level);
    return change(own, term.own()) + '\0' + change(other, term.encoding.columns[term.partner]);
  }
};

}  // namespace

const TermRules& cross_rules() {
  static const CrossRules rules;
  return rules;
}

}  // namespace sparsefit
