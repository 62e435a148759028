#pragma once

#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/settings.hpp"

namespace sparsefit {

struct Range {
  double lowest = -INFINITY;
  double highest = INFINITY;
  bool excludes_lowest = false;
  bool excludes_highest = false;

  [[nodiscard]] bool contains(double value) const;
  /// "above 0", "from 0 to 1".
  [[nodiscard]] std::string describe() const;
};

/// Where an option is recorded.
enum class Kept : std::uint8_t {
  nowhere,    ///< a flag only
  in_config,  ///< also a config key
  in_report,  ///< also in the report's `config`
  in_model,   ///< also in the model's `training`
};

/// The input without which an option can have no effect. check_effects refuses it for any other.
enum class Needs : std::uint8_t {
  nothing,
  rows,    ///< data of any kind, and not just a model
  libsvm,  ///< libsvm data, as text or converted
  libsvm_text,
  table,         ///< as text or converted
  table_text,    ///< a table that is not converted
  table_column,  ///< that too, or a converted table that was made with this option
  new_encoding,  ///< a table that no conversion or prior has encoded, or one that was encoded as this option says
  text_column,   ///< that too, and a column of text
};

/// The one declaration of an option. Flags, config keys, the schema and the reference all come from it.
struct OptionSpec {
  /// Finds the option's value in some settings.
  template <class Value>
  using Place = Value* (*)(Settings&);
  using Field = std::variant<Place<bool>, Place<std::optional<bool>>, Place<double>, Place<std::optional<double>>,
                             Place<std::int64_t>, Place<std::optional<std::int64_t>>, Place<std::string>,
                             Place<std::vector<std::string>>, Place<std::vector<double>>>;

  std::string_view key;
  Field field;
  std::string_view value_name;  ///< shown in the help; some names also decide the forms taken, see below
  std::string_view group;
  std::string_view commands;  ///< separated by spaces
  Kept kept;
  Needs needs;
  std::string_view help;
  Range range = {};
  std::vector<std::string_view> choices = {};
  std::string_view solvers = {};  ///< the one that uses it, or after a minus the one that does not; empty if all do

  bool is_implied = false;  ///< its default goes unrecorded, so that fits without it write what older releases did

  template <class Value>
  [[nodiscard]] bool holds() const {
    return std::holds_alternative<Place<Value>>(field);
  }
  [[nodiscard]] bool is_whole() const { return holds<std::int64_t>() || holds<std::optional<std::int64_t>>(); }
  [[nodiscard]] bool is_switch() const { return value_name.empty(); }
  [[nodiscard]] bool is_list() const { return value_name == "DATA" || value_name == "COLUMN=LEVEL" || takes_commas(); }
  [[nodiscard]] bool is_path() const { return value_name == "FILE" || value_name == "DATA"; }
  [[nodiscard]] bool is_output() const {
    return key == "output" || key == "report" || key == "checkpoint" || key == "out_of_fold" ||
           key.starts_with("write_");
  }
  [[nodiscard]] bool takes_commas() const { return value_name == "LIST" || takes_names(); }
  [[nodiscard]] bool takes_names() const { return value_name == "NAMES"; }
  [[nodiscard]] bool takes_number_as_text() const {
    return value_name == "LABEL" || value_name == "SIZE" || value_name == "COLUMN" || value_name == "A-B" ||
           takes_names();
  }
  [[nodiscard]] bool takes_label_map() const { return value_name == "SPEC"; }
  [[nodiscard]] bool belongs_to(std::string_view command) const;
  [[nodiscard]] bool is_for_experiments() const {
    return key == "folds" || key == "fold_file" ||
           (belongs_to("train") && key != "checkpoint" && key != "resume" && key != "report");
  }
  [[nodiscard]] bool is_used_by(std::string_view solver) const;
  /// "--batch-size", "-C", or "--no-shuffle" for a switch that is on by default. Empty for positional data.
  [[nodiscard]] std::string flag() const;
  /// "-o" for "--output"; mostly empty.
  [[nodiscard]] std::string_view short_flag() const;
};

std::span<const OptionSpec> option_table();
/// Null if there is none.
const OptionSpec* find_option(std::string_view key);

/// The message with a flag for each option that it names.
std::string with_flags(std::string_view message);

}  // namespace sparsefit
