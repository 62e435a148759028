// The hashed term's levels are the buckets in use, which all other terms but numbers and dates share. Those terms find
// and write its features.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

class HashRules final : public TermRules {
 public:
  [[nodiscard]] bool is_valid(const Term& term) const override {
    for (std::size_t at = term.begin; at < term.end; ++at) {
      if (!parse_id(term.encoding.levels[at])) return false;
    }
    return term.encoding.hash_bits > 0;
  }
  void observe(const Term& /*term*/, const Batch& /*batch*/, Observations& /*found*/) const override {}
  void settle(const Term& /*term*/, Findings& findings) const override {
    // Several terms may have counted one row.
    for (Findings::Level& bucket : findings.levels) bucket.rows = std::min(bucket.rows, findings.rows);
    findings.drop_rare_levels();
  }
  Gaps encode(const Term& /*term*/, const Batch& /*batch*/, const LevelIndex& /*index*/,
              FeatureWriter& /*out*/) const override {
    return {};
  }
  [[nodiscard]] std::string name_of(const Term& /*term*/, std::string_view level) const override {
    return fmt::format("#{}", level);
  }
  [[nodiscard]] std::string describe(const Term& term) const override { return counted(term.size(), "bucket"); }
};

}  // namespace

const TermRules& hash_rules() {
  static const HashRules rules;
  return rules;
}

}  // namespace sparsefit
