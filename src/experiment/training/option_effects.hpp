#pragma once

#include "config/settings.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// What a command reads, as far as options depend on it.
struct InputKinds {
  bool has_rows = false;
  bool is_table = false;
  bool has_text = false;      ///< some file, or some validation file, is not converted
  bool is_converted = false;  ///< the first file is
  /// The table's encoding, if that is settled already, and the file that has it.
  std::shared_ptr<const Encoding> encoding = {};
  std::string encoded_by = {};
};

/// Of files that a model is made from. The prior may be null.
InputKinds kinds_to_learn(const std::vector<std::string>& paths, const Settings& settings, const Model* prior);
InputKinds kinds_to_score(const std::vector<std::string>& paths, const Model& model);

/// Throws UsageError for a given option that these inputs cannot obey; see Needs.
void check_effects(const Settings& settings, const InputKinds& inputs);

/// Whether a list of names, which may have been cut at the commas within a name, holds this one.
bool lists_column(const std::vector<std::string>& names, std::string_view column);

}  // namespace sparsefit
