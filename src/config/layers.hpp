#pragma once

#include <string>

#include "config/json.hpp"
#include "config/option_table.hpp"

namespace sparsefit {

/// Settings are built in layers, each a JSON object of keys and values: defaults, then a config, then flags.
void apply_flags(const Json& flags, Settings& settings);

/// `origin` names the layer in messages. Relative paths are taken from the folder of `file`.
void apply_config(const Json& config, const std::string& file, const std::string& origin, Settings& settings);

/// The options kept at this level or more that the solver uses, as a config that repeats the run.
Json settings_to_json(const Settings& settings, Kept level);

/// What a model's `training` keeps of them.
inline std::string model_record(const Settings& settings) {
  return dump_json(settings_to_json(settings, Kept::in_model));
}

}  // namespace sparsefit
