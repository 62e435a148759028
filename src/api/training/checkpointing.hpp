#pragma once

#include <optional>

#include "api/training/training.hpp"
#include "fit/driver/fit.hpp"
#include "io/model/checkpoint_file.hpp"

namespace sparsefit {

/// Refuses a --checkpoint path that cannot be written or that holds something else. Reads no data.
void check_checkpoint_path(const std::string& path);

/// Keeps a fit's state in the --checkpoint file, at a cost of at most a tenth of the time.
class FileCheckpoints final : public Checkpoints {
 public:
  /// On resuming, loads the file and refuses one for other data or options.
  FileCheckpoints(const Context& context, const TrainingData& data, const FitOptions& options,
                  std::optional<std::size_t> parameters, const CheckpointOptions& own);

  [[nodiscard]] const Snapshot* resumed() const override { return resumed_ ? &*resumed_ : nullptr; }
  bool is_due() override;
  /// A failed write earns a warning, and the fit goes on.
  void save(Snapshot state) override;

 private:
  void resume(const FitOptions& options, std::optional<std::size_t> parameters, const CheckpointOptions& own);

  std::string path_;
  Observer& observer_;
  Cluster& cluster_;
  bool keeps_older_ = false;
  bool is_failing_ = false;
  Checkpoint identity_;
  std::optional<Snapshot> resumed_;
  Stopwatch since_saving_;
  double saving_seconds_ = 0;
};

}  // namespace sparsefit
