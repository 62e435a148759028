#include "api/training/checkpointing.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/checksum.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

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

void check_checkpoint_path(const std::string& path) {
  if (path.empty()) return;
  std::error_code error;
  if (std::filesystem::exists(path, error) && !is_checkpoint(path) && std::filesystem::file_size(path, error) != 0) {
    throw InputError(printable(path) +
                     ": not a checkpoint, so it will not be overwritten. Choose another ‹checkpoint› path.");
  }
  const OutputFile trial(path);
}

FileCheckpoints::FileCheckpoints(const Context& context, const TrainingData& data, const FitOptions& options,
                                 std::optional<std::size_t> parameters, const CheckpointOptions& own)
    : path_(own.path),
      observer_(context.observer),
      cluster_(context.cluster),
      identity_{checksum_everywhere(cluster_, data), own.options, {}} {
  if (!own.resumes) {
    // Forgetting --resume must not cost the work so far. The state of another fit is simply replaced.
    failure_of([&] {
      const Checkpoint older = read_checkpoint(path_);
      keeps_older_ = older.data_checksum == identity_.data_checksum && own.changed_since(older.options).empty();
    });
    return;
  }
  if (cluster_.any(is_checkpoint(path_))) {
    resume(options, parameters, own);
    const std::int64_t epoch = resumed()->epoch;
    observer_.note("resuming from " + printable(path_) + (epoch > 0 ? fmt::format(", after epoch {}", epoch) : ""));
  } else {
    observer_.note(fmt::format("there is no checkpoint at {} yet; starting from the beginning", printable(path_)));
  }
}

void FileCheckpoints::resume(const FitOptions& options, std::optional<std::size_t> parameters,
                             const CheckpointOptions& own) {
  Checkpoint found = read_checkpoint(path_);
  const auto refusal = [&](std::string_view cause) {
    return InputError(
        fmt::format("{}: the checkpoint is for {}. Repeat the first command, or leave out ‹resume› to start again.",
                    printable(path_), cause));
  };
  if (const auto changed = own.changed_since(found.options); !changed.empty())
    throw refusal(fmt::format("other options ({})", listed(changed)));
  const Snapshot& state = found.state;
  const bool fits = !parameters || (state.weights.size() == parameters &&
                                    state.moments.size() == (options.solver == SolverId::adam ? 2 * *parameters : 0) &&
                                    (state.best_weights.empty() || state.best_weights.size() == parameters));
  if (found.data_checksum != identity_.data_checksum || !fits)
    throw refusal(cluster_.size() > 1 ? "other data or another number of ranks" : "other data");
  if (state.epoch > options.adam.epochs)
    throw refusal(fmt::format("other options (it has run {} epochs)", state.epoch));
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
      observer_.note(fmt::format("without ‹resume› the fit starts again; its older checkpoint was kept as {}",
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
