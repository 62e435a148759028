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

/// One of a cross's columns, as its own term expresses it.
struct CrossSide {
  std::optional<Expression::Value> place, factor;
  std::optional<Term> source;
  std::optional<LevelSpellings> spellings;  ///< of a category

  /// False if the column has no term of its own.
  bool find(const Term& term, std::size_t column, const Expression& out) {
    const auto& terms = term.encoding.terms;
    const auto found = std::ranges::find(terms, column, &TableTerm::column);
    if (found == terms.end() || found->kind > TermKind::category) return false;
    source.emplace(term.encoding, static_cast<std::size_t>(found - terms.begin()));
    const Expression::Part* own = source->size() == 0 ? nullptr : out.part_with(source->begin + 1);
    if (own == nullptr) return false;
    place = own->place;
    factor = own->factor;
    if (place) spellings.emplace(*source, source->begin, source->end);
    return true;
  }
  [[nodiscard]] std::size_t places() const { return spellings ? spellings->places() : 1; }
  [[nodiscard]] std::vector<std::pair<std::size_t, std::string_view>> places_like(std::string_view cell) const {
    return spellings ? spellings->places_like(cell) : std::vector{std::pair(std::size_t{0}, cell)};
  }
};

/// The features by a.place × b.places() + b.place. A level may be met under other spellings of its two values.
std::map<std::size_t, std::uint64_t> crossed_ids(const Term& term, const CrossSide& a, const CrossSide& b) {
  const LevelIndex index(term.encoding);
  std::map<std::size_t, std::uint64_t> ids;
  for (std::size_t at = term.begin; at < term.end; ++at) {
    const auto [own, other] = parts_of(term.encoding.levels[at]);
    for (const auto& [row, first] : a.places_like(own)) {
      for (const auto& [column, second] : b.places_like(other)) {
        const std::uint32_t number = index.find(term, std::string(first) + '\0' + std::string(second));
        if (number != IdTable::kAbsent) ids.emplace(row * b.places() + column, number + std::uint64_t{1});
      }
    }
  }
  return ids;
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
    using enum NodeKind;
    CrossSide a;
    CrossSide b;
    if (!a.find(term, term.column, out) || !b.find(term, term.partner, out)) return false;
    Expression::Part part{a.place ? a.place : b.place, a.factor ? a.factor : b.factor, {}};
    if (a.factor && b.factor) part.factor = out.apply(multiply, {*a.factor, *b.factor});
    if (a.place && b.place)
      part.place = out.apply(add, {out.with(multiply, *a.place, static_cast<double>(b.places())), *b.place});
    std::vector<double> codes;
    for (const auto& [code, id] : crossed_ids(term, a, b)) {
      codes.push_back(static_cast<double>(code));
      part.ids.push_back(id);
    }
    if (codes.empty()) return false;
    if (part.place) {
      part.place = out.apply(find, {*part.place}, std::move(codes));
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
