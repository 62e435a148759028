#include "config/layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/option_marks.hpp"
#include "base/text.hpp"
#include "config/foreign_names.hpp"
#include "config/option_values.hpp"
#include "config/penalty_keys.hpp"

namespace sparsefit {
namespace {

namespace fs = std::filesystem;

/// A penalty in a layer replaces the whole penalty of the layers below.
void reset_penalty(const Json& layer, std::string_view origin, Settings& settings) {
  const bool by_strength = kPenaltyByStrength.is_in(layer);
  const bool direct = kDirectPenalty.is_in(layer);
  if (by_strength && direct) {
    throw UsageError(fmt::format("{}: the penalty is given in two ways. {}", origin, kUseOnePenaltySpelling));
  }
  if (!by_strength && !direct) return;
  settings.fitting.penalty = {};
  kPenaltyByStrength.erase_from(settings.given);
  kDirectPenalty.erase_from(settings.given);
}

[[noreturn]] void refuse_key(const std::string& key, const std::string& origin) {
  if (const OptionSpec* option = find_option(key)) {
    throw UsageError(
        fmt::format("{}: {} is not a config key. Pass {} on the command line.", origin, quote(key), option->flag()));
  }
  if (key == "grid" || key == "runs") {
    throw UsageError(fmt::format("{}: {} makes this an experiment. Pass it to `sparsefit run`.", origin, quote(key)));
  }
  std::vector<std::string_view> keys;
  for (const OptionSpec& option : option_table()) {
    if (option.kept != Kept::nowhere) keys.push_back(option.key);
  }
  const std::string advice = advice_on_unknown(key, keys, "'");
  throw UsageError(fmt::format(
      "{}: unknown key {}.{}", origin, quote(key),
      advice.empty() ? " Remove it; the keys are the flags of sparsefit train --help, with _ for -." : advice));
}

/// Applies `change` to a path, or to each path of a list, other than "-".
template <class Change>
Json map_paths(Json value, const Change& change) {
  for (Json& item : value) {
    if (item.is_string() && item != "-" && !item.get_ref<const std::string&>().empty()) {
      item = change(fs::path(item.get<std::string>())).string();
    }
  }
  return value;
}

}  // namespace

void apply_flags(const Json& flags, Settings& settings) {
  reset_penalty(flags, "the command line", settings);
  for (const auto& [key, value] : flags.items()) {
    const OptionSpec& option = *find_option(key);
    set_value(option, value, key == "data" ? "DATA" : marked(key), settings);
  }
}

void apply_config(const Json& config, const std::string& file, const std::string& origin, Settings& settings) {
  reset_penalty(config, origin, settings);
  const fs::path folder = names_a_stream(file) ? fs::path() : fs::path(file).parent_path();
  for (const auto& [key, value] : config.items()) {
    if (key == "$schema") continue;
    const OptionSpec* option = find_option(key);
    if (option == nullptr || option->kept == Kept::nowhere) refuse_key(key, origin);
    const Json placed =
        option->is_path() ? map_paths(value, [&](const fs::path& path) { return folder / path; }) : value;
    set_value(*option, placed, fmt::format("{}: \"{}\"", origin, key), settings);
  }
}

Json settings_to_json(const Settings& settings, Kept level) {
  Json config = Json::object();
  // For these losses the default C is scaled by the labels, so no one number repeats it.
  const bool has_scaled_c =
      settings.is_regression() && traits_of(settings.typed_loss()).is_piecewise && !settings.given.contains("C");
  for (const OptionSpec& option : option_table()) {
    const bool other_spelling =
        settings.fitting.penalty.is_direct() && std::ranges::count(kPenaltyByStrength.keys, option.key) > 0;
    if (option.kept < level || other_spelling || !option.is_used_by(settings.solver)) continue;
    if (option.key == "C" && has_scaled_c) continue;
    if (settings.learns_penalties() && std::ranges::count(kPenaltyByStrength.keys, option.key) > 0) continue;
    const Json value = value_of(option, settings);
    if (value.is_null() || (option.is_implied && value == value_of(option, {}))) continue;
    config[std::string(option.key)] =
        option.is_path() ? map_paths(value, [](const fs::path& path) { return fs::absolute(path); }) : value;
  }
  return config;
}

}  // namespace sparsefit
