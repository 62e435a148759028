#include "io/model/term_listing.hpp"

#include "terms/term.hpp"

namespace sparsefit {

Json terms_to_json(const Encoding& encoding, const TermEffects& effects, std::span<const LearntPenalty> penalties) {
  std::vector<Json> all;
  for (const Term& term : terms_of(encoding)) {
    all.push_back({{"name", term.title()}, {"kind", term.kind_name()}, {"importance", effects.importance[term.index]}});
    if (term.kind == TermKind::curve) all[owner_of(term)]["kind"] = term.kind_name();
  }
  // A term's penalty is that of its bends, or else of its line, or else of its first part.
  for (const LearntPenalty& own : penalties) {
    Json& fields = all[owner_of(Term(encoding, own.term))];
    if (own.part == "bends" || !fields.contains("penalty") || own.part == "line") fields["penalty"] = own.penalty;
    fields["edf"] = fields.value("edf", 0.0) + own.edf;
    fields["parts"][own.part] = own.penalty;
  }
  Json terms = Json::array();
  for (const std::size_t index : effects.ranking()) terms.push_back(std::move(all[index]));
  return terms;
}

}  // namespace sparsefit
