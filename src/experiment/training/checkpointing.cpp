#include "experiment/training/checkpointing.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/layers.hpp"
#include "io/stream/checksum.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

/// Limits and the tolerance may change on resuming. So may the epochs, unless the learning rate depends on them.
Json binding_options(const Settings& settings) {
  Json options = settings_to_json(settings, Kept::in_model);
  options["solver"] = settings.solver;
  options.erase("tol");
  if (settings.schedule == "constant") options.erase("epochs");
  // Stored checkpoints record the defaults of Huber's and the quantile loss as these numbers.
  if (!settings.penalty().is_direct()) options["C"] = settings.c;
  if (settings.delta == 1) options.erase("delta");
  return options;
}

/// By key, not as text: a later release may order the options differently, or have more of them.
std::vector<std::string> changed_options(Json then, const Settings& settings) {
  if (then.is_object() && then.value("delta", Json()) == 1) then.erase("delta");
  const Json now = binding_options(settings);
  const Json defaults = binding_options({});
  std::vector<std::string> changed;
  for (const auto& [key, value] : now.items()) {
    const bool is_new = then.is_object() && !then.contains(key) && defaults.value(key, Json()) == value;
    if (!is_new && (!then.contains(key) || then[key] != value)) changed.push_back(key);
  }
  for (const auto& option : then.items()) {
    if (!now.contains(option.key())) changed.push_back(option.key());
  }
  return changed;
}

/// No rules leave the seed as it is.
std::uint64_t checksum_rules(const FeatureRules& rules, std::uint64_t seed) {
  if (!rules.factors.empty()) seed = checksum(bytes_of(rules.factors), seed);
  if (!rules.limits.empty()) seed = checksum(bytes_of(rules.limits), seed);
  if (!rules.prior) return seed;
  seed = checksum(bytes_of(rules.prior->weights), checksum(bytes_of(rules.prior->features), seed));
  for (const auto& [positions, values] : rules.prior->sparse_weights)
    seed = checksum(bytes_of(values), checksum(bytes_of(positions), seed));
  return seed;
}

std::uint64_t checksum_everywhere(Cluster& cluster, const TrainingData& data) {
  std::uint64_t own = checksum_rules(data.rules, checksum_data(data.train, 0));
  if (data.validation) own = checksum_data(*data.validation, own);
  std::uint64_t all = 0;
  for (const std::string& part : cluster.gather(bytes_of(std::span(&own, 1)))) all = checksum(part, all);
  return all;
}

}  // namespace

void check_checkpoint_path(const Settings& settings) {
  if (settings.checkpoint.empty()) return;
  std::error_code error;
  if (std::filesystem::exists(settings.checkpoint, error) && !is_checkpoint(settings.checkpoint) &&
      std::filesystem::file_size(settings.checkpoint, error) != 0) {
    throw InputError(printable(settings.checkpoint) +
                     ": not a checkpoint, so it will not be overwritten. Choose another --checkpoint path.");
  }
  const OutputFile trial(settings.checkpoint);
}

FileCheckpoints::FileCheckpoints(const Context& context, const TrainingData& data,
                                 std::optional<std::size_t> parameters, const Settings& settings)
    : path_(settings.checkpoint),
      observer_(context.observer),
      cluster_(context.cluster),
      identity_{checksum_everywhere(cluster_, data), dump_json(binding_options(settings)), {}} {
  if (!settings.resume) {
    // Forgetting --resume must not cost the work so far. The state of another fit is simply replaced.
    failure_of([&] {
      const Checkpoint older = read_checkpoint(path_);
      keeps_older_ = older.data_checksum == identity_.data_checksum &&
                     changed_options(parse_json(older.options), settings).empty();
    });
    return;
  }
  if (cluster_.any(is_checkpoint(path_))) {
    resume(parameters, settings);
    const std::int64_t epoch = resumed()->epoch;
    observer_.note("resuming from " + printable(path_) + (epoch > 0 ? fmt::format(", after epoch {}", epoch) : ""));
  } else {
    observer_.note(fmt::format("there is no checkpoint at {} yet; starting from the beginning", printable(path_)));
  }
}

void FileCheckpoints::resume(std::optional<std::size_t> parameters, const Settings& settings) {
  Checkpoint found = read_checkpoint(path_);
  const auto refusal = [&](std::string_view cause) {
    return InputError(
        fmt::format("{}: the checkpoint is for {}. Repeat the first command, or leave out --resume to start again.",
                    printable(path_), cause));
  };
  if (const auto changed = changed_options(try_parse_json(found.options), settings); !changed.empty())
    throw refusal(fmt::format("other options ({})", listed(changed)));
  const Snapshot& state = found.state;
  const bool fits = !parameters || (state.weights.size() == parameters &&
                                    state.moments.size() == (settings.solver == "adam" ? 2 * *parameters : 0) &&
                                    (state.best_weights.empty() || state.best_weights.size() == parameters));
  if (found.data_checksum != identity_.data_checksum || !fits)
    throw refusal(cluster_.size() > 1 ? "other data or another number of ranks" : "other data");
  if (state.epoch > settings.epochs) throw refusal(fmt::format("other options (it has run {} epochs)", state.epoch));
  resumed_ = std::move(found.state);
}

bool FileCheckpoints::is_due() {
  return cluster_.any(cluster_.leads() && since_saving_.seconds() >= 10 * saving_seconds_);
}

void FileCheckpoints::save(Snapshot state) {
  if (!cluster_.leads()) return;
  const Stopwatch clock;
  try {
    OutputFile file(path_);
    write_checkpoint({identity_.data_checksum, identity_.options, std::move(state)}, file);
    if (keeps_older_) file.keep_older();
    file.commit();
    if (std::exchange(keeps_older_, false) && !file.older().empty())
      observer_.note(fmt::format("without --resume the fit starts again; its older checkpoint was kept as {}",
                                 printable(file.older())));
    if (std::exchange(is_failing_, false)) observer_.note("checkpoints are being written again");
  } catch (const InputError& error) {
    if (!std::exchange(is_failing_, true))
      observer_.warn(fmt::format("{} The fit goes on without a new checkpoint.", error.what()));
  }
  saving_seconds_ = clock.seconds();
  since_saving_ = {};
}

}  // namespace sparsefit
