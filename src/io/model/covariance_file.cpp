#include "io/model/covariance_file.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "io/text/json.hpp"

namespace sparsefit {
namespace {

template <class T>
void append_list(std::string_view key, const std::vector<T>& values, bool has_floats, fmt::memory_buffer& text) {
  fmt::format_to(fmt::appender(text), ",\n  \"{}\": [", key);
  for (const T& value : values) {
    if (&value != values.data()) text.push_back(',');
    if (has_floats && std::isnormal(static_cast<float>(value))) {
      fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), static_cast<float>(value));
    } else {
      fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), value + 0);
    }
  }
  text.push_back(']');
}

bool is_consistent(const Covariance& own) {
  const std::size_t size = own.core.size();
  return own.freedom > 0 && own.centres.size() == size && own.root.size() == size * (size + 1) / 2 &&
         own.variances.size() == own.others.size() && own.coupling_ends.size() <= own.others.size() &&
         std::ranges::is_sorted(own.coupling_ends) && own.coupling_places.size() == own.couplings.size() &&
         own.couplings.size() == (own.coupling_ends.empty() ? 0 : own.coupling_ends.back()) &&
         std::ranges::all_of(own.coupling_places, [&](std::uint64_t place) { return place < size; });
}

}  // namespace

std::string covariance_to_text(const Covariance& covariance) {
  Json unseen = Json::array();
  for (const auto& [levels, variance] : covariance.unseen) unseen.push_back({levels.first, levels.last, variance});
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), R"({{"approximate": {}, "freedom": {}, "unseen": {})", covariance.is_approximate,
                 dump_json(covariance.freedom), dump_json(unseen));
  append_list("core", covariance.core, false, text);
  append_list("centres", covariance.centres, false, text);
  append_list("root", covariance.root, covariance.is_approximate, text);
  append_list("others", covariance.others, false, text);
  append_list("variances", covariance.variances, covariance.is_approximate, text);
  append_list("coupling_ends", covariance.coupling_ends, false, text);
  append_list("coupling_places", covariance.coupling_places, false, text);
  append_list("couplings", covariance.couplings, covariance.is_approximate, text);
  return fmt::to_string(text) + '}';
}

std::shared_ptr<const Covariance> covariance_from_json(const Json& fields) {
  const auto own = std::make_shared<Covariance>();
  const auto or_infinite = [](const Json& value) { return value.is_null() ? INFINITY : value.get<double>(); };
  try {
    fields.at("approximate").get_to(own->is_approximate);
    own->freedom = or_infinite(fields.at("freedom"));
    for (const Json& field : fields.at("unseen"))
      own->unseen.push_back({{field.at(0), field.at(1)}, or_infinite(field.at(2))});
    for (const auto& [key, list] : {std::pair("core", &own->core),
                                    {"others", &own->others},
                                    {"coupling_ends", &own->coupling_ends},
                                    {"coupling_places", &own->coupling_places}}) {
      for (const Json& number : fields.at(key)) {
        if (!number.is_number_unsigned()) return nullptr;
        list->push_back(number.get<std::uint64_t>());
      }
    }
    for (const auto& [key, list] : {std::pair("centres", &own->centres),
                                    {"root", &own->root},
                                    {"variances", &own->variances},
                                    {"couplings", &own->couplings}})
      fields.at(key).get_to(*list);
  } catch (const Json::exception&) {
    return nullptr;
  }
  return is_consistent(*own) ? own : nullptr;
}

}  // namespace sparsefit
