#include "io/export/model_expression.hpp"

#include <fmt/format.h>

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "terms/term.hpp"

namespace sparsefit {

void refuse_format(std::string_view format, std::string_view cause) {
  throw InputError(fmt::format("{} cannot express {}", format, cause));
}

Expression express_table(const Encoding& encoding, std::string_view format) {
  Expression out;
  for (const Term& term : terms_of(encoding)) {
    if (term.kind == TermKind::hashed) continue;  // its features are those of the terms that are refused here
    const bool is_text = term.own().role == Role::text;
    if (term.is_hashed() && !is_text)
      refuse_format(format, fmt::format("the hashed levels of {}. Train without ‹hash_bits›.", quote(term.title())));
    if (!term.rules().express(term, out))
      refuse_format(format, fmt::format("the {} {}. Train without it, or use predict.",
                                        is_text ? "text column" : term.kind_name(), quote(term.title())));
  }
  if (const std::string& name = encoding.duties[kOffset]; !name.empty()) out.offset = out.read(NodeKind::number, name);
  if (const std::string& name = encoding.duties[kExposure]; !name.empty()) {
    const Expression::Value log = out.apply(NodeKind::log, {out.read(NodeKind::number, name)});
    out.offset = out.offset ? out.apply(NodeKind::add, {*out.offset, log}) : log;
  }
  return out;
}

Expression express_model(const Model& model, const std::function<std::string(std::uint64_t id)>& column_of,
                         std::string_view format) {
  Expression out = model.encoding ? express_table(*model.encoding, format) : Expression();
  std::set<std::string> names;
  for (std::size_t at = 0; !model.encoding && at < model.features.size(); ++at) {
    const std::string name = column_of(model.features[at]);
    if (!names.insert(name).second)
      refuse_format(format, fmt::format("two features with the name {}. Rename one.", quote(name)));
    const Expression::Value blank = out.add({.kind = NodeKind::blank, .column = name, .loose = {{"", 0}}});
    out.parts.push_back(
        {std::nullopt, out.apply(NodeKind::fill, {out.read(NodeKind::number, name), blank}), {model.features[at]}});
  }
  if (model.has_offsets && !out.offset) {
    std::string name = "offset";
    const auto has_name = [&](const Expression::Node& node) { return node.column == name; };
    while (std::ranges::any_of(out.nodes, has_name)) name.insert(0, 1, '_');
    out.offset = out.read(NodeKind::number, name);
  }
  return out;
}

}  // namespace sparsefit
