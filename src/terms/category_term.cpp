// A category has a level per value, under its commonest spelling.
#include <unordered_set>

#include "base/text.hpp"
#include "terms/expressions/level_spellings.hpp"
#include "terms/feature_writer.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {
namespace {

class CategoryRules final : public TermRules {
 public:
  [[nodiscard]] bool is_valid(const Term& term) const override { return term.own().role == Role::categorical; }

  void observe(const Term& term, const Batch& batch, Observations& found) const override {
    const BatchColumn& column = batch.columns[term.column];
    const CellParser parser = term.encoding.parser();
    const CellKey key(term, parser);
    const Buffer<std::uint32_t> rows = column.count_words();
    // A row has one level, so each code may stand in for its first row.
    for (std::size_t code = 0; code < rows.size(); ++code)
      found.add(term, key(column.words[code]), column.words[code], code, rows[code]);
  }

  void settle(const Term& term, Findings& findings) const override {
    findings.join_spellings(term);
    std::vector<std::string_view> rare;
    for (const Findings::Level& level : findings.levels) {
      if (findings.is_rare(level)) rare.push_back(level.text);
    }
    findings.drop_rare_levels();
    const CellParser parser = term.encoding.parser();
    std::unordered_set<std::string> values;
    for (std::size_t at = 0; !rare.empty() && at < findings.levels.size(); ++at)
      values.insert(value_of(term, findings.levels[at].text, parser));
    for (const std::string_view level : rare) {
      if (values.contains(value_of(term, level, parser))) findings.dropped.emplace_back(level);
    }
    findings.sort_levels();
  }

  Gaps encode(const Term& term, const Batch& batch, const LevelIndex& index, FeatureWriter& out) const override {
    const BatchColumn& column = batch.columns[term.column];
    const Buffer<std::uint32_t> numbers = index.find(term, column.words);
    const std::span entries = out.add_band();
    Gaps gaps;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::uint32_t number = numbers[column.codes[row]];
      entries[row] = {number, number == IdTable::kAbsent ? 0.0 : 1.0};
      gaps.unseen += number == IdTable::kAbsent ? 1 : 0;
    }
    bool is_all_missing = true;
    for (std::size_t code = 0; is_all_missing && code < numbers.size(); ++code)
      is_all_missing = index.parser().is_missing(column.words[code]);
    gaps.unknown_rows = gaps.unseen;
    gaps.missing_rows = is_all_missing ? batch.rows : 0;
    return gaps;
  }

  bool express(const Term& term, Expression& out) const override {
    const LevelSpellings spellings(term, term.begin, term.end);
    out.add_levels(out.add(spellings.match()), term.begin, term.end);
    out.parts.back().ids.resize(spellings.places(), Expression::Part::kNoFeature);
    return true;
  }

  [[nodiscard]] std::string name_of(const Term& term, std::string_view level) const override {
    return level_part(term.own(), level);
  }
  [[nodiscard]] std::string describe(const Term& term) const override {
    return term.is_hashed() ? "levels hashed" : counted(term.size(), "level");
  }
  [[nodiscard]] std::optional<std::string_view> field_of(std::string_view /*level*/) const override { return ""; }
  [[nodiscard]] bool matches_by_value() const override { return true; }
};

}  // namespace

const TermRules& category_rules() {
  static const CategoryRules rules;
  return rules;
}

}  // namespace sparsefit
